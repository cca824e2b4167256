package format

import (
	"slices"
	"strings"

	"savescope/engine/layer"
)

// Proof is what a file's own bytes say about whether it is complete.
type Proof uint8

// The proofs.
const (
	Opaque   Proof = iota // nothing
	Whole                 // it parses to its end, or a checksum holds
	Broken                // a format that is surely there ends early or fails its checksum
	Unparsed              // it has a format's signature but stops parsing, which is our gap and no damage
)

// Binary is the name of the format of a payload that no decoder recognises.
const Binary = "binary"

// StartLen is enough of a file to hold any signature.
const StartLen = 16

// Verdict is what a file is, and whether it is complete.
type Verdict struct {
	Layers  []string
	Format  string
	Proof   Proof
	Cause   string // why it is Broken or Unparsed, or why some of it is not decoded
	Wrapped bool   // the last of Layers stayed on
	Locked  bool   // a password might open it
	Blank   bool   // it is empty or all zeros
	Start   string // its first StartLen bytes, in hex
	suspect *layer.Suspect
	early   bool // its format ran out of bytes
	ended   bool // its format came to its end, and other bytes follow
	text    bool // its format is a text
}

// BrokenAs says why the file is broken if it is still meant to be of the last good version's Kind, though it does not
// show that by itself. Unless that version was proved whole, our decoder may end early in all of this game's saves.
func (v Verdict) BrokenAs(kind string, proved bool) string {
	switch {
	case proved && v.Proof == Unparsed && v.early && v.Kind() == kind:
		return v.Cause
	case v.Proof != Whole && v.suspect != nil && strings.HasPrefix(kind, kindOf(v.suspect.Layers, "")):
		return v.suspect.Cause
	}
	return ""
}

// StatesLength reports whether the file is a text after its length.
func (v Verdict) StatesLength() bool { return len(v.Layers) > 0 && v.Layers[0] == layer.LengthName }

// Kind names the layers and the format, as in "gzip › json".
func (v Verdict) Kind() string { return kindOf(v.Layers, v.Format) }

func kindOf(layers []string, format string) string {
	return strings.Join(append(slices.Clip(layers), format), " › ")
}

// decode gives the document its format, its tree, and the proof that the payload bears.
func (o *opener) decode(doc *Document) {
	r := o.claim(doc)
	doc.early, doc.ended = r.early, r.ended
	doc.text = doc.format != nil && doc.format.text != nil
	switch {
	case doc.Proof == Whole && slices.Contains(doc.Layers, layer.LengthName):
		doc.Proof = Opaque // the length is the proof, if it is one; with bytes after the text, more may be to come
	case doc.Proof == Unparsed && doc.text && !r.ended:
		if cause := doc.format.text.zeroed(doc.Payload); cause != "" {
			doc.Proof, doc.Cause = Broken, cause
		}
	case doc.Proof == Unparsed && !doc.text, doc.format == nil:
		doc.findCutText()
	}
}

// claim takes the first format that claims the payload, unless it stops parsing and a later one does not.
func (o *opener) claim(doc *Document) (taken reading) {
	for i := range formats {
		b := o.newBuilder()
		r, claimed := o.read(&formats[i], doc.Payload, b)
		if !claimed || doc.format != nil && r.proof == Unparsed {
			continue
		}
		taken = r
		doc.format, doc.Format, doc.Proof, doc.Cause, doc.Tree = &formats[i], formats[i].name, r.proof, r.cause, nil
		o.takeTree(doc, b)
		if r.proof != Unparsed {
			break
		}
	}
	return taken
}

// findCutText calls a payload broken if it is a length, and then less than that of a text which surely ends early.
func (d *Document) findCutText() {
	for _, p := range layer.Prefixes(d.Payload) {
		if p.Stated <= len(p.Rest) {
			continue
		}
		for _, f := range formats {
			if f.text == nil {
				continue
			}
			if r, claimed := f.read(p.Rest, nil); claimed && r.proof == Broken {
				d.Layers = append(slices.Clip(d.Layers), layer.LengthName)
				d.format, d.Format, d.Tree = nil, f.name, nil
				d.Proof, d.Cause = Broken, endsBeforeItsLength(p)
				return
			}
		}
	}
}
