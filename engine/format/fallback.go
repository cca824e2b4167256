package format

import (
	"slices"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/lines"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// textLayers are the guessed layers that clear text bears out, though it is of no format.
var textLayers = []string{"base64", "deflate", "lz-string", "aes"}

// fallBack gives a tree to a text that no format has claimed. It changes nothing of the document's proof.
func (o *opener) fallBack(doc *Document) {
	unknown := doc.Format == Binary && !doc.Wrapped && doc.Refusal == nil && doc.stack.Members == nil
	if !o.build || !unknown || o.requested() >= 0 && o.archives == 0 {
		return
	}
	if len(doc.Layers) == 0 {
		o.unwrapText(doc)
	}
	for i := range fallbacks {
		b := o.newBuilder()
		if _, claimed := o.read(&fallbacks[i], doc.Payload, b); !claimed && o.unread == nil {
			continue
		}
		doc.format, doc.Format, doc.text = &fallbacks[i], fallbacks[i].name, true
		if o.unread != nil { // it starts as this format does, and is too large to be tried
			doc.refuse(o.unread)
			return
		}
		o.setTree(doc, b)
		o.openNested(doc)
		return
	}
}

// unwrapText takes off the layers that have clear text under them.
func (o *opener) unwrapText(doc *Document) {
	opts, inUse := o.opts, o.opts.Claim().Taken()
	opts.Recognise = lines.IsClearText
	stack := layer.Unwrap(doc.Payload, opts)
	isOther := func(name string) bool { return !slices.Contains(textLayers, name) }
	if stack.Err != nil || len(stack.Layers) == 0 || slices.ContainsFunc(stack.Layers, isOther) {
		opts.Claim().DropTo(inUse)
		return
	}
	doc.stack, doc.Payload, doc.Layers = stack, stack.Payload, stack.Layers
	doc.Cause, doc.Locked = "", false
}

// IsLines reports whether the tree is only the lines of a text.
func (d *Document) IsLines() bool {
	return d.Tree != nil && len(d.Tree.Children) == 1 && d.Tree.Children[0].IsLines()
}

// Fields returns the tree, or nil if that is only lines. Those have no names by which to judge what a change means.
func (d *Document) Fields() *tree.Node {
	if d.IsLines() {
		return nil
	}
	return d.Tree
}

// AsLines returns a text that its format stops in, with its lines for a tree. That is for a person to look at: it
// keeps its verdict, and cannot be edited or merged. It returns false for any other document, and for a damaged one.
func (d *Document) AsLines() (shown Document, ok bool) {
	if d.Tree != nil || d.Proof == Broken || d.Refusal != nil || d.Wrapped || d.format == nil {
		return Document{}, false
	}
	text := openWith(opener{onlyLines: true}, d.Payload, d.limits)
	shown = *d
	shown.Tree, shown.ended = text.Tree, false
	shown.format = &row{name: d.Format, editor: edit.Editor{Refusal: "it cannot be edited: " + d.Cause}}
	return shown, text.Tree != nil
}

// openLines is open for a payload that is to be read as lines, whatever it is.
func (o *opener) openLines(payload []byte) (doc Document) {
	b := o.newBuilder()
	if _, claimed := o.read(&fallbacks[len(fallbacks)-1], payload, b); claimed {
		o.setTree(&doc, b)
	}
	return doc
}
