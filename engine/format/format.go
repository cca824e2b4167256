// Package format turns a save's bytes into a tree, says whether they prove the save complete, and edits
// the text formats in place. Formats are recognised by content, never by name. Nothing in a save is ever run.
package format

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"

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
	format  *format
	members []Document // of an archive

	bytesInUse *lifetime
}

// Check judges a file without building its tree, and without stretching a slow key.
func Check(data []byte, opts layer.Options) Verdict { return glance(data, opts).Verdict }

func glance(data []byte, opts layer.Options) (doc Document) {
	opts.ProofOnly = true
	opts.Within(data, func(opts layer.Options) { doc = (&opener{opts: opts}).open(data) })
	return doc
}

// Open unwraps and decodes a file. It may wait for its turn at the process's memory, and the Document and its
// Tree count against that for as long as they are in use.
func Open(data []byte, opts layer.Options) (doc Document) {
	opts.Within(data, func(opts layer.Options) {
		claim := opts.Claim()
		held := claim.Held()
		o := opener{opts: opts, build: true, noTree: claim.Take(int64(len(data)))}
		doc = o.open(data)
		doc.bytesInUse = new(lifetime)
		memory.Keep(claim, doc.Tree, o.treeSize)
		memory.Keep(claim, doc.bytesInUse, claim.Held()-held)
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

// Names lists the formats, as Verdict.Format names them.
func Names() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// opener opens one file and, if that is an archive, its members, all within the same limits.
type opener struct {
	opts     layer.Options // from Within
	build    bool
	archives int // how many are open
	skim     *skim

	treeSize int64   // the memory of the trees that it has built
	noTree   error   // why it cannot build any
	misfits  []error // why members of archives have got no tree
	unread   error   // why the decoders could not be tried on the latest payload
}

func (o *opener) open(data []byte) Document {
	o.opts.Recognise = (&opener{opts: o.opts}).recognise
	stack := layer.Unwrap(data, o.opts)
	doc := Document{Payload: stack.Payload, stack: stack, Verdict: Verdict{
		Layers: stack.Layers, Format: Binary, Wrapped: stack.Err != nil, suspect: stack.Suspect,
		Blank: len(bytes.TrimLeft(data, "\x00")) == 0, Start: hex.EncodeToString(data[:min(len(data), StartLen)]),
	}}
	switch {
	case errors.As(stack.Err, new(*layer.BrokenError)):
		doc.Proof, doc.Cause = Broken, stack.Err.Error()
	case stack.Err != nil:
		doc.refuse(stack.Err)
		doc.Locked = errors.Is(stack.Err, layer.ErrNoPassword) || errors.Is(stack.Err, layer.ErrWrongPassword)
	case stack.Members != nil:
		o.openArchive(&doc)
	case len(o.misfits) >= mostMisfits && len(doc.Payload) > smallMember:
		doc.refuse(o.misfits[0])
	default:
		o.decode(&doc)
		if doc.format == nil && o.unread != nil {
			doc.refuse(o.unread)
		}
	}
	if stack.LooksEncrypted && doc.format == nil && doc.Refusal == nil {
		doc.Cause, doc.Locked = "it may be encrypted, and no password at hand opens it", true
	}
	if stack.Proved && doc.Proof != Broken {
		doc.Proof = Whole // the game meant these bytes, whatever we make of them
	}
	return doc
}

// refuse notes why some of a document is not decoded.
func (d *Document) refuse(why error) {
	d.Refusal, _ = errors.AsType[*memory.Refusal](why)
	if d.Cause == "" {
		d.Cause = why.Error()
	} else if d.Proof != Broken {
		d.Cause += ", and " + why.Error()
	}
}

// newBuilder returns nil if no tree is wanted.
func (o *opener) newBuilder() *builder {
	if !o.build {
		return nil
	}
	b := newBudgeted(o.opts.Claim())
	if o.noTree != nil {
		b.giveUp(o.noTree)
	}
	return b
}

// takeTree gives the document the tree that was built, or the reason why there is none.
func (o *opener) takeTree(doc *Document, b *builder) {
	root, err := b.root()
	b.release(root != nil)
	doc.Refusal = nil
	if err != nil {
		doc.refuse(err)
	} else if root != nil {
		doc.Tree = root
		o.treeSize += int64(b.taken)
	}
}

// read tries one decoder on a payload.
func (o *opener) read(f *format, payload []byte, b *builder) (reading, bool) {
	claim, scratch := o.opts.Claim(), transcoding(payload)
	if o.unread = claim.Take(scratch); o.unread != nil {
		return reading{}, false
	}
	defer claim.Drop(scratch)
	if b == nil {
		return f.read(payload, nil)
	}
	b.expect(appetiteOf(f.name), len(payload))
	if len(payload) > largePayload || b.room < 0 {
		r, claimed := f.read(payload, nil)
		if !claimed || !b.spendAhead(r, len(payload)) {
			return r, claimed
		}
	}
	b.forecastBy(func(counter *builder) { o.readInto(f, payload, counter) }, len(payload)+int(scratch))
	r, claimed := o.readInto(f, payload, b)
	if !claimed {
		b.release(false)
	}
	return r, claimed
}

// readInto skims only a whole JSON payload that is not in an archive: any other's tree has keys of our own above it.
func (o *opener) readInto(f *format, payload []byte, b *builder) (reading, bool) {
	if o.skim != nil && o.archives == 0 && f.name == "json" {
		if r, claimed := skimJSON(payload, b, o.skim); !claimed || r.proof == Whole {
			return r, claimed
		}
		b.drop(0)
		b.expect(appetiteOf(f.name), len(payload))
	}
	return f.read(payload, b)
}

// Recognise reports whether a payload is surely of some format, though perhaps cut short.
func Recognise(payload []byte) bool { return (&opener{}).recognise(payload) }

func (o *opener) recognise(payload []byte) bool {
	return slices.ContainsFunc(formats, func(f format) bool {
		r, claimed := o.read(&f, payload, nil)
		return claimed && r.proof != Unparsed
	})
}
