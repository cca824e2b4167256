// Package format turns a save's bytes into a tree, says whether they prove the save complete, and edits
// the text formats in place. Formats are recognised by content, never by name. Nothing in a save is ever run.
package format

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"

	"savescope/engine/layer"
	"savescope/engine/tree"
)

// Document is an opened save.
type Document struct {
	Verdict
	Payload []byte
	Tree    *tree.Node // nil when it cannot be decoded; Cause then says why, unless the format is unknown

	stack   layer.Stack
	format  *format
	members []Document // of an archive
}

// Check judges a file without building its tree, and without stretching a slow key.
func Check(data []byte, opts layer.Options) Verdict { return glance(data, opts).Verdict }

func glance(data []byte, opts layer.Options) Document {
	opts.ProofOnly = true
	return (&opener{opts: opts}).open(data)
}

// Open unwraps and decodes a file.
func Open(data []byte, opts layer.Options) Document {
	return (&opener{opts: opts, build: true, room: maxNodes}).open(data)
}

// Pick gives what Open and then tree.Find would, without building the parts of a JSON save that lie off
// the field's way. With no value and no error, the file has no tree, and Open says why.
func Pick(data []byte, opts layer.Options, path string) (*tree.Node, error) {
	field, err := tree.ParseField(path)
	if err != nil {
		return nil, err
	}
	doc := (&opener{opts: opts, build: true, room: maxNodes, skim: newSkim(path)}).open(data)
	if doc.Tree == nil {
		return nil, nil
	}
	trail, err := doc.Tree.Find(field)
	if err != nil {
		return nil, err
	}
	value := doc.Tree.At(trail)
	if doc.Format == "json" {
		err = unfold(value, len(trail))
	}
	return value, err
}

// opener opens one file and, if that is an archive, its members, all within the same limits.
type opener struct {
	opts     layer.Options
	build    bool
	room     int // for nodes
	archives int // how many are open
	skim     *skim
}

func (o *opener) open(data []byte) Document {
	o.opts.Recognise = Recognise
	stack := layer.Unwrap(data, o.opts)
	doc := Document{Payload: stack.Payload, stack: stack, Verdict: Verdict{
		Layers: stack.Layers, Format: Binary, Wrapped: stack.Err != nil, suspect: stack.Suspect,
		Blank: len(bytes.TrimLeft(data, "\x00")) == 0, Start: hex.EncodeToString(data[:min(len(data), StartLen)]),
	}}
	switch {
	case errors.As(stack.Err, new(*layer.BrokenError)):
		doc.Proof, doc.Cause = Broken, stack.Err.Error()
	case stack.Err != nil:
		doc.Cause, doc.Locked = stack.Err.Error(), errors.Is(stack.Err, layer.ErrNoPassword) || errors.Is(stack.Err, layer.ErrWrongPassword)
	case stack.Members != nil:
		o.openArchive(&doc)
	default:
		o.decode(&doc)
	}
	if stack.LooksEncrypted && doc.format == nil {
		doc.Cause, doc.Locked = "it may be encrypted, and no password at hand opens it", true
	}
	if stack.Proved && doc.Proof != Broken {
		doc.Proof = Whole // the game meant these bytes, whatever we make of them
	}
	return doc
}

// newBuilder returns nil if no tree is wanted.
func (o *opener) newBuilder() *builder {
	if !o.build {
		return nil
	}
	return &builder{room: o.room}
}

// takeTree gives the document the tree that was built, or the reason why there is none.
func (o *opener) takeTree(doc *Document, b *builder) {
	root, err := b.root()
	if err != nil && doc.Cause == "" {
		doc.Cause = err.Error()
	} else if root != nil {
		doc.Tree, o.room = root, b.room
	}
}

// read skims only a whole JSON payload that is not in an archive: any other's tree has keys of our own above it.
func (o *opener) read(f *format, payload []byte, b *builder) (reading, bool) {
	if o.skim != nil && o.archives == 0 && f.name == "json" {
		if r, claimed := skimJSON(payload, b, o.skim); !claimed || r.proof == Whole {
			return r, claimed
		}
		*b = builder{room: o.room}
	}
	return f.read(payload, b)
}

// Recognise reports whether a payload is surely of some format, though perhaps cut short.
func Recognise(payload []byte) bool {
	return slices.ContainsFunc(formats, func(f format) bool {
		r, claimed := f.read(payload, nil)
		return claimed && r.proof != Unparsed
	})
}
