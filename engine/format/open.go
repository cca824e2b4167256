package format

import (
	"bytes"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/layer"
	"savescope/engine/layer/textenc"
	"savescope/engine/memory"
)

// opener opens one file and, if that is an archive, its members, all within the same limits.
type opener struct {
	opts     layer.Options // from Within
	limits   layer.Options // as they were before Within
	build    bool
	archives int  // how many are open, and how many nested documents
	misses   int  // how many values have looked like nested documents, and were none
	spans    bool // they are recorded beside the tree

	onlyLines bool // the data is a payload, of which only the lines are wanted

	notAs string // a format that is not to be tried

	skimmer *Skimmer // nil if the whole tree is wanted

	treeSize int64   // the memory of the trees that it has built
	noTree   error   // why it cannot build any
	tooLarge []error // why the trees of some members of archives did not fit
	crowded  error   // why a nested document that might fit another time is left closed
	unread   error   // why the decoders could not be tried on the latest payload
}

func (o *opener) open(data []byte) Document {
	if o.onlyLines {
		return o.openLines(data)
	}
	judge := &opener{opts: o.opts}
	o.opts.Recognise, o.opts.Finished = judge.recognise, judge.finished
	stack := o.unwrap(data)
	doc := Document{Payload: stack.Payload, stack: stack, limits: o.limits, Verdict: Verdict{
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
	case len(o.tooLarge) >= mostTooLarge && len(doc.Payload) > smallMember:
		doc.refuse(o.tooLarge[0])
	default:
		o.decode(&doc)
		o.openNested(&doc)
		if doc.format == nil && o.unread != nil {
			doc.refuse(o.unread)
		}
	}
	if stack.LooksEncrypted && doc.format == nil && doc.Refusal == nil {
		doc.Cause, doc.Locked = "it may be encrypted, and no password at hand opens it", true
	}
	o.fallBack(&doc)
	if stack.Proved && doc.Proof != Broken {
		doc.Proof = Whole // the game meant these bytes, whatever we make of them
	}
	return doc
}

// decode gives the document its format, its tree, and the proof that the payload bears.
func (o *opener) decode(doc *Document) {
	r := o.chooseFormat(doc)
	doc.early, doc.ended = r.Early, r.Ended
	doc.text = doc.format != nil && doc.format.text != nil
	switch {
	case doc.Proof == Whole && slices.Contains(doc.Layers, layer.LengthName):
		doc.Proof = Opaque // the length is the proof, if it is one; with bytes after the text, more may be to come
	case doc.Proof == Unparsed && doc.text && !r.Ended:
		if cause := doc.format.text.zeroed(doc.Payload); cause != "" {
			doc.Proof, doc.Cause = Broken, cause
		}
	case doc.Proof == Unparsed && !doc.text, doc.format == nil:
		if text := doc.findCutText(); text != nil && o.opts.Salvage {
			doc.Payload = text
			o.chooseFormat(doc)
		}
	}
}

// chooseFormat gives the document the first format that claims the payload, unless that one stops parsing and a
// later one does not.
func (o *opener) chooseFormat(doc *Document) (chosen decode.Reading) {
	formats := o.candidates(doc.Payload)
	for i := range formats {
		if formats[i].name == o.notAs {
			continue
		}
		b := o.newBuilder()
		r, claimed := o.read(&formats[i], doc.Payload, b)
		if o.unread != nil {
			break
		}
		if !claimed || doc.format != nil && r.Proof == Unparsed {
			continue
		}
		chosen = r
		doc.format, doc.Format = &formats[i], formats[i].name
		doc.Proof, doc.Cause, doc.Tree = r.Proof, r.Cause, nil
		o.setTree(doc, b)
		if r.Proof != Unparsed {
			break
		}
	}
	return chosen
}

// newBuilder returns nil if no tree is wanted.
func (o *opener) newBuilder() *decode.Builder {
	if !o.build {
		return nil
	}
	b := decode.NewBuilder(o.opts.Claim())
	if o.opts.Salvage {
		b.Salvage()
	}
	if o.spans {
		b.RecordSpans()
	}
	if o.noTree != nil {
		b.Budget().GiveUp(o.noTree)
	}
	return b
}

// setTree gives the document the tree that was built, or the reason why there is none.
func (o *opener) setTree(doc *Document, b *decode.Builder) {
	root, err := b.Root()
	b.Budget().Release(root != nil)
	doc.Refusal = nil
	if err != nil {
		doc.refuse(err)
	} else if root != nil {
		doc.Tree, doc.spans = root, b.Recorder()
		o.treeSize += int64(b.Budget().Taken())
	}
}

// read tries one decoder on a payload.
func (o *opener) read(f *row, payload []byte, b *decode.Builder) (decode.Reading, bool) {
	claim, scratch := o.opts.Claim(), textenc.DecodingCost(payload)
	if f.working != nil {
		scratch += f.working(payload)
	}
	o.unread = claim.Take(scratch)
	if o.unread != nil {
		return decode.Reading{}, false
	}
	defer claim.Drop(scratch)
	if b == nil {
		return f.read(payload, nil)
	}
	b.Budget().Expect(f.cost, len(payload))
	if len(payload) > decode.LargePayload || b.Budget().Room() < 0 {
		r, claimed := f.read(payload, nil)
		if !claimed || !b.Budget().SpendAhead(r, len(payload)) {
			return r, claimed
		}
	}
	count := func(counter *decode.Builder) { o.readInto(f, payload, counter) }
	b.Budget().ForecastBy(count, len(payload)+int(scratch))
	r, claimed := o.readInto(f, payload, b)
	if !claimed {
		b.Budget().Release(false)
	}
	return r, claimed
}

// readInto builds the tree. It skims only a whole payload that is not in an archive: the tree of any other has keys
// of our own above it.
func (o *opener) readInto(f *row, payload []byte, b *decode.Builder) (decode.Reading, bool) {
	if o.archives == 0 && o.skimmer.skim(f, payload, b) {
		return decode.Reading{Proof: Whole}, true
	}
	return f.read(payload, b)
}

func (o *opener) recognise(payload []byte) bool {
	formats := o.candidates(payload)
	for i := range formats {
		if r, claimed := o.read(&formats[i], payload, nil); claimed && r.Proof != Unparsed {
			return true
		}
	}
	return false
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

// surelyDocument matches a start that a plain text hardly has after its first letter or two.
var surelyDocument = regexp.MustCompile(`^(?:(?:\[\s*)*[\[{]\s*"|<\?xml|return ?\{)`)

// findCutText calls a payload broken if it is a length, and then less than that of a text which surely ends early.
// It returns that text, or nil.
func (d *Document) findCutText() []byte {
	for _, p := range layer.Prefixes(d.Payload) {
		if p.Stated <= len(p.Rest) || p.MayBeChance() && !surelyDocument.Match(p.Rest) {
			continue
		}
		for _, f := range formats {
			if f.text == nil {
				continue
			}
			if r, claimed := f.read(p.Rest, nil); claimed && r.Proof == Broken {
				d.Layers = append(slices.Clip(d.Layers), layer.LengthName)
				d.format, d.Format, d.Tree = nil, f.name, nil
				d.Proof, d.Cause = Broken, endsBeforeItsLength(p)
				return p.Rest
			}
		}
	}
	return nil
}
