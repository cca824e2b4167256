package format

import (
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/layer"
)

// Proof is what a file's own bytes say about whether it is complete. The formats' readers give it.
type Proof = decode.Proof

// The proofs.
const (
	Opaque   = decode.Opaque   // nothing
	Whole    = decode.Whole    // it parses to its end, or a checksum holds
	Broken   = decode.Broken   // a format that is surely there ends early or fails its checksum
	Unparsed = decode.Unparsed // it has a format's signature but stops parsing, which is our gap and no damage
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

// MayBeCut reports whether the file is broken, or its format has run out of bytes.
func (v Verdict) MayBeCut() bool { return v.Proof == Broken || v.early }

// StatesLength reports whether the file is a text after its length.
func (v Verdict) StatesLength() bool { return len(v.Layers) > 0 && v.Layers[0] == layer.LengthName }

// IsJSON reports whether the format is made of JSON objects or lists: one, or one on each line.
func (v Verdict) IsJSON() bool {
	text := rowNamed(v.Format).text
	return text != nil && text.json
}

// Lenient reports whether the format takes nearly any lines of text, so that to be read as it proves little.
func (v Verdict) Lenient() bool { return rowNamed(v.Format).lenient() }

// NestsBody reports whether the format can be edited and, if other bytes follow a document, shows that document as
// the first child of the tree.
func (v Verdict) NestsBody() bool { return rowNamed(v.Format).nestsBody }

// Kind names the layers and the format, as in "gzip › json".
func (v Verdict) Kind() string { return kindOf(v.Layers, v.Format) }

func kindOf(layers []string, format string) string {
	return strings.Join(append(slices.Clip(layers), format), " › ")
}
