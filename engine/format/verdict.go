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
	Unparsed              // it has a format's signature but stops parsing, which alone proves nothing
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
}

// BrokenAs says why the file is broken if it is still meant to be of this Kind, though it does not show that by itself.
func (v Verdict) BrokenAs(kind string) string {
	switch {
	case v.Proof == Unparsed && v.Kind() == kind:
		return v.Cause
	case v.Proof != Whole && v.suspect != nil && strings.HasPrefix(kind, kindOf(v.suspect.Layers, "")):
		return v.suspect.Cause
	}
	return ""
}

// Kind names the layers and the format, as in "gzip › json".
func (v Verdict) Kind() string { return kindOf(v.Layers, v.Format) }

func kindOf(layers []string, format string) string {
	return strings.Join(append(slices.Clip(layers), format), " › ")
}

// decode takes the first format that claims the payload, unless it stops parsing and a later one does not.
func (o *opener) decode(doc *Document) {
	for i := range formats {
		b := o.newBuilder()
		r, claimed := o.read(&formats[i], doc.Payload, b)
		if !claimed || doc.format != nil && r.proof == Unparsed {
			continue
		}
		doc.format, doc.Format, doc.Proof, doc.Cause, doc.Tree = &formats[i], formats[i].name, r.proof, r.cause, nil
		o.takeTree(doc, b)
		if r.proof != Unparsed {
			return
		}
	}
}
