package gvas

import (
	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// readBytes reads an array of bytes. Games often serialize an actor or a struct into one, with the same tags as the
// save has and no header. That is added as its properties.
func readBytes(r *reader) {
	countAt := r.At
	data := r.Take(int64(r.i32()))
	if r.b == nil {
		return
	}
	inside := *r
	inside.Data, inside.At = r.Data[:r.At], r.At-len(data)
	if !inside.seekProperties() {
		r.b.Text(tree.Bytes, data)
		r.b.SpanAs(countAt, r.At, formBytes)
		return
	}
	var inner decode.Range
	inside.nest(tree.Object, func() {
		inner = inside.properties()
		if !inside.atObjectEnd() {
			inside.rest("$trailing", inside.At)
		}
	})
	r.tagged(inner)
	r.b.Length(size32(countAt), r.At-len(data), r.At)
}

// seekProperties reports whether a whole list of properties starts at the cursor, and moves to the first.
func (r *reader) seekProperties() bool {
	if r.Err != nil || r.depth+1 >= tree.MaxDepth {
		return false
	}
	object := *r
	object.objectExtensions()
	for _, start := range []int{r.At, object.At} { // a struct has no extensions
		trial := *r
		trial.b, trial.At, trial.tags = nil, start, 0
		trial.properties()
		if trial.Err == nil && (trial.tags > 0 || trial.atObjectEnd()) {
			r.At = start
			return true
		}
	}
	return false
}

// atObjectEnd reports whether nothing is left after a None, or only the flag that says that an object has no GUID.
func (r *reader) atObjectEnd() bool { return r.Left() == 0 || r.Left() == 4 && allZeros(r.Data[r.At:]) }
