package gvas

import "savescope/engine/format/internal/decode"

// The forms in which a value is stored. A branch that has none, such as a vector, has fixed members.
const (
	formBool uint8 = iota + 1
	formFlag       // a bool that is one bit of its tag
	formInt8
	formInt16
	formInt32
	formInt64
	formUint8
	formUint16
	formUint32
	formUint64
	formFloat
	formDouble
	formDate
	formDuration
	formGUID
	formEngine // a version, as three numbers
	formUnset  // an optional that has no value

	formString
	formName
	formEnum // a name that cannot be empty
	formUTF8
	formNoText    // an FText that has no string, from its history on
	formAssetPath // a package and an asset
	formShortPath // a soft path of two strings
	formLongPath  // a soft path of three
	formBytes     // after their count
	formRaw       // bytes that we cannot read

	formProperties
	formArray // these five have a span that starts with their count
	formSet
	formMap
	formNames
	formList // of anything else whose type no tag gives
)

// sizes are those of the forms that have a fixed one.
var sizes = [...]int{
	formBool: 1, formFlag: 1, formInt8: 1, formInt16: 2, formInt32: 4, formInt64: 8,
	formUint8: 1, formUint16: 2, formUint32: 4, formUint64: 8, formFloat: 4, formDouble: 8,
	formDate: 8, formDuration: 8, formGUID: 16, formEngine: 6, formUnset: 4,
}

func floatForm(bits int) uint8 {
	if bits == 32 {
		return formFloat
	}
	return formDouble
}

func size32(at int) decode.Number { return decode.Number{At: at, Width: 4} }

// Each of these says where the value is that was added last, and that ends at the cursor.

// span is for a value of a fixed size.
func (r *reader) span(form uint8) { r.b.SpanAs(r.At-sizes[form], r.At, form) }

// member is for a property, an element or an entry of a map. Its Note is where its tag or key ends.
func (r *reader) member(start, valueAt int) {
	r.b.Member(start, r.At)
	r.b.Note(valueAt)
}

// tagged is for a branch that holds properties. It takes the zero Range for ones that stop parsing.
func (r *reader) tagged(inner decode.Range) {
	if r.b.Editing() && inner != (decode.Range{}) {
		r.b.SpanAs(inner.From, inner.To, formProperties)
		r.b.Inner(inner.From, inner.To)
	}
}

// counted is for a branch that stores how many children it has.
func (r *reader) counted(form uint8, countAt, first int) {
	if r.b.Editing() {
		r.b.SpanAs(countAt, r.At, form)
		r.b.Inner(first, r.At)
	}
}
