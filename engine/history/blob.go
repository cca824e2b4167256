package history

import (
	"savescope/engine/envelope"
)

const (
	maxChain  = 32        // deltas between keyframes, which bounds the work to bring a version back
	maxInline = 128 << 10 // a larger blob is a file of its own, written outside the index's one writer
)

// maxSize is larger than any setting allows, so a blob that claims more is damaged.
const maxSize = 2 << 30

// blob is stored content: a zstd keyframe, or a copy/insert delta against Base.
type blob struct {
	link
	Bytes []byte `cbor:"4,keyasint,omitempty"`
}

// link is all of a blob but its bytes.
type link struct {
	Size  int64         `cbor:"1,keyasint"`
	Base  envelope.Hash `cbor:"2,keyasint,omitzero"`
	Depth int           `cbor:"3,keyasint,omitempty"` // at least the deltas since the keyframe
	// File names the file that holds the bytes, if they are not in the index. A file never changes.
	File     envelope.Hash `cbor:"5,keyasint,omitzero"`
	FileSize int64         `cbor:"6,keyasint,omitempty"`
	Tail     int64         `cbor:"7,keyasint,omitempty"` // how much of the file is its description
	Hint     hint          `cbor:"8,keyasint,omitzero"`
}

// hint repeats a few fields of the entry with which a content was stored, in case that entry is lost. The first release
// stored none.
type hint struct {
	Number int    `cbor:"1,keyasint,omitempty"`
	Role   Role   `cbor:"2,keyasint,omitempty"`
	Damage string `cbor:"3,keyasint,omitempty"`
	Time   int64  `cbor:"4,keyasint,omitempty"`
}

func hintOf(e Entry) hint { return hint{e.Number, e.Role, e.Version.Damage, e.Time} }

func (b blob) length() int { return len(b.Bytes) + int(b.FileSize) }
