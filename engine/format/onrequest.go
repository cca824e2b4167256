package format

import (
	"slices"

	"savescope/engine/format/protofmt"
	"savescope/engine/layer"
)

// onRequest are the formats that are never guessed. One is tried only if layer.Options.Format names it.
var onRequest = []row{
	{name: "protobuf", read: protofmt.Read, cost: copyingStrings, editor: protofmt.Editor},
}

// OnRequest lists the formats that have to be asked for.
func OnRequest() (names []string) {
	for _, f := range onRequest {
		names = append(names, f.name)
	}
	return names
}

// requested returns the index of the format that was asked for, or -1.
func (o *opener) requested() int {
	return slices.IndexFunc(onRequest, func(f row) bool { return f.name == o.opts.Format })
}

// candidates returns the formats to try on a payload. An archive may have other files beside those that were meant.
func (o *opener) candidates(payload []byte) []row {
	i := o.requested()
	if i < 0 || o.archives > 0 && !onRequest[i].readsWhole(payload) {
		return formats
	}
	return onRequest[i : i+1]
}

func (f *row) readsWhole(payload []byte) bool {
	r, claimed := f.read(payload, nil)
	return claimed && !r.Stops()
}

// unwrap takes the layers off. What looks like one may be the start of a requested format, or a field at its end.
func (o *opener) unwrap(data []byte) layer.Stack {
	stack := layer.Unwrap(data, o.opts)
	i := o.requested()
	if i >= 0 && onRequest[i].readsWhole(data) && (stack.Err != nil || !onRequest[i].readsWhole(stack.Payload)) {
		return layer.Stack{Payload: data}
	}
	return stack
}
