// Package format turns a save's bytes into a tree, says whether they prove the save complete, and edits and merges
// the formats that can be written. Formats are recognised by content, never by name. Nothing in a save is ever run.
//
// Each format is a package below this one, and one row in table.go. The code here serves them all, and may not test
// which format it has: what a format can do is a field of its row.
package format

import (
	"savescope/engine/format/internal/decode"
	"savescope/engine/layer"
	"savescope/engine/memory"
	"savescope/engine/tree"
)

// Document is an opened save.
type Document struct {
	Verdict
	Payload []byte
	Tree    *tree.Node // nil when it cannot be decoded; Cause then says why, unless the format is unknown
	// Refusal is set when a limit has kept the file, or a member of it, from being decoded. That is never damage.
	Refusal *memory.Refusal

	stack   layer.Stack
	format  *row
	members []Document // of an archive
	spans   *decode.Recorder
	limits  layer.Options // what it was opened with, to read it again for an edit

	bytesInUse *lifetime
}

// Check judges a file without building its tree, and without stretching a slow key.
func Check(data []byte, opts layer.Options) Verdict { return check(data, opts).Verdict }

func check(data []byte, opts layer.Options) (doc Document) {
	opts.ProofOnly = true
	opts.Within(data, func(opts layer.Options) { doc = (&opener{opts: opts}).open(data) })
	return doc
}

// Open unwraps and decodes a file. It may wait for its turn at the process's memory, and the Document and its
// Tree count against that for as long as they are in use.
func Open(data []byte, opts layer.Options) Document { return openWith(opener{}, data, opts) }

// Salvage returns the tree of all that comes before the place where a file is cut, or nil. That is for a person to
// look at: it looks like the tree of a whole save, and is none.
func Salvage(data []byte, opts layer.Options) *tree.Node {
	opts.Salvage = true
	return Open(data, opts).Tree
}

// openWith starts each attempt from a copy of an opener that says how the tree is to be built.
func openWith(how opener, data []byte, opts layer.Options) (doc Document) {
	how.limits = opts
	opts.Within(data, func(opts layer.Options) {
		claim := opts.Claim()
		inUse := claim.Taken()
		o := how
		o.opts, o.build, o.noTree = opts, true, claim.Take(int64(len(data)))
		doc = o.open(data)
		doc.bytesInUse = new(lifetime)
		memory.Keep(claim, doc.Tree, o.treeSize)
		memory.Keep(claim, doc.bytesInUse, claim.Taken()-inUse)
	})
	return doc
}

// ContentSize returns the size of the payload or, for an archive, of its members' payloads together.
func (d *Document) ContentSize() (size int64) {
	if d.members == nil {
		return int64(len(d.Payload))
	}
	for i := range d.members {
		size += d.members[i].ContentSize()
	}
	return size
}

// lifetime is an object that is in use for as long as its Document is.
type lifetime [16]byte

// Recognise reports whether a payload is surely of some format, though perhaps cut short.
func Recognise(payload []byte) bool { return (&opener{}).recognise(payload) }
