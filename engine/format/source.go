package format

import (
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/layer"
	"savescope/engine/layer/textenc"
	"savescope/engine/memory"
)

// source reads a document again, with all that an editor needs. Given the ways to what is changed, it shares what it
// can of the document's tree, and has no spans there.
func (d *Document) source(ways decode.Ways) (*edit.Source, error) {
	if ways != nil && d.format.editor.RewriteGraph != nil && !d.Tree.HasEmbedded() { // it reads the payload itself
		reading, _ := d.format.read(d.Payload, nil)
		return &edit.Source{Payload: d.Payload, Data: d.Payload, Root: d.Tree, Reading: reading}, nil
	}
	src, err := d.reread(d.Payload, func(b *decode.Builder) {
		b.RecordLayouts()
		if ways != nil && d.Cause == "" && d.Tree.SpanID == 0 {
			b.Follow(d.Tree, ways)
		}
	})
	if err != nil {
		return nil, err
	}
	if src.Root == nil {
		return nil, errors.New("it cannot be read a second time")
	}
	if d.format.editor.Text {
		src.Data = textenc.Text(d.Payload)
	}
	return src, nil
}

// reread reads a payload in the document's format, within the same limits. The Root is nil if it is not of that format,
// and else counts against the process's memory for as long as it is in use.
func (d *Document) reread(payload []byte, prepare func(*decode.Builder)) (src *edit.Source, err error) {
	d.limits.Within(payload, func(opts layer.Options) {
		o := opener{opts: opts}
		b := decode.NewBuilder(opts.Claim())
		prepare(b)
		reading, claimed := o.read(d.format, payload, b)
		src = &edit.Source{Payload: payload, Data: payload, Spans: b.Recorder(), Reading: reading}
		err = o.unread
		if claimed {
			src.Root, err = b.Root()
			b.Budget().Release(src.Root != nil)
			memory.Keep(opts.Claim(), src.Root, int64(b.Budget().Taken()))
		}
	})
	return src, err
}

// apply runs the format's editor, within the same limits.
func (d *Document) apply(src *edit.Source, changes []edit.Change) (result edit.Result, err error) {
	d.limits.Within(d.Payload, func(opts layer.Options) {
		result, err = d.format.editor.ApplyWithin(opts.Claim(), src, changes)
	})
	return result, err
}
