package marshal

import (
	"slices"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

type field = graph.Field[*value]

// view shows objects as a tree.
type view struct {
	b      *decode.Builder
	layout *graph.Layout[*value]
}

func newView(b *decode.Builder, size int) *view {
	v := &view{b: b}
	v.layout = graph.NewLayout(b, v, size)
	return v
}

// add adds a stream's tree to the builder.
func (v *view) add(root *value, oneOfMany bool) {
	place := v.layout.Begin(root, oneOfMany)
	if root.object != nil {
		root.object.shown = place
	}
	v.layout.Finish()
}

// isBare reports whether a string, an array or a hash has nothing to show but its content.
func (o *object) isBare() bool {
	return len(o.modifiers) == 0 && len(o.ownExtras()) == 0 && o.fallback == nil
}

// isScalar reports whether an object shows as one value. An edit replaces such an object, and never changes it.
func (o *object) isScalar() bool {
	return o.kind == kindSymbol || o.kind == kindFloat || o.kind == kindBignum || o.kind == kindString && o.isBare()
}

// isWhole reports whether a value is an object, and not a part of one.
func (v *value) isWhole() bool { return v.object != nil && v.kind == 0 }

func isSmallScalar(v *value) bool {
	return v.object == nil || v.object.isScalar() && len(v.object.data) <= graph.SmallString
}

// IsSmall implements graph.Format.
func (v *view) IsSmall(val *value) bool {
	if isSmallScalar(val) {
		return true
	}
	o := val.object
	isLarge := func(item *value) bool { return !isSmallScalar(item) }
	return o.kind == kindArray && o.isBare() && len(o.items) <= graph.SmallObject &&
		!slices.ContainsFunc(o.items, isLarge)
}

// Show implements graph.Format.
func (v *view) Show(parent *graph.Place, i int, val *value) {
	node, o := &parent.Node.Children[i], val.object
	v.mark(node, val)
	switch {
	case !val.isWhole(), isSmallScalar(val):
		v.Expand(val, parent.Child(i))
	case o.shown == nil:
		o.shown = v.layout.Enqueue(val, parent, i)
	case o.isScalar() && v.layout.Repeats(len(o.data)):
		v.Expand(val, parent.Child(i))
	default:
		v.layout.Refer(node, o.shown)
	}
}

func (v *view) mark(node *tree.Node, val *value) {
	identity := 0
	if val.isWhole() && !val.object.isScalar() {
		identity = val.object.at
	}
	v.layout.Mark(node, val, identity)
}

// Expand implements graph.Format.
func (v *view) Expand(val *value, at *graph.Place) {
	v.mark(at.Node, val)
	o := val.object
	switch {
	case o == nil:
		at.Node.Kind, at.Node.Text = val.immediate()
	case val.kind == partCells:
		v.cells(o, at)
	case val.kind == partContent, val.isWhole() && (o.isScalar() || o.isCollection() && o.isBare()):
		v.content(o, at)
	case val.isWhole():
		v.instance(o, at)
	default:
		at.Node.Kind, at.Node.Text = tree.Number, val.dumpedNumber()
	}
	if o == nil || at.Node.Text != o.data {
		v.b.Budget().Spend(len(at.Node.Text))
	}
	v.span(at.Node, val)
}

// span is for single values only, since what is shown inside an object may be stored anywhere.
func (v *view) span(node *tree.Node, val *value) {
	if !node.Branch() && val.to > 0 {
		v.b.Recorder().Set(node, decode.Span{From: val.from, To: val.to})
	}
}

func (v *value) immediate() (tree.Kind, string) {
	switch v.kind {
	case kindTrue, kindFalse:
		return tree.Bool, strconv.FormatBool(v.kind == kindTrue)
	case kindFixnum:
		return tree.Number, strconv.FormatInt(v.number, 10)
	}
	return tree.Null, "null"
}

func (o *object) isHash() bool { return o.kind == kindHash || o.kind == kindHashWithDefault }

func (o *object) isCollection() bool { return o.kind == kindArray || o.isHash() }

func (v *view) content(o *object, at *graph.Place) {
	node := at.Node
	switch o.kind {
	case kindArray:
		v.layout.List(at, o.items)
	case kindHash, kindHashWithDefault:
		v.layout.Table(at, o.keys, o.items)
	case kindBignum:
		node.Kind, node.Text = o.bignum()
	case kindFloat:
		node.Kind, node.Text = o.float()
	case kindDump:
		node.Kind, node.Text = tree.Bytes, o.data
	default:
		node.Kind, node.Text = o.text()
	}
}

func (v *view) cells(table *object, at *graph.Place) {
	count := table.int32At(tableCountAt)
	if !v.layout.Branch(at.Node, tree.List, count) {
		return
	}
	for i := 0; i < count && v.b.Budget().SpendScratch(valueCost); i++ {
		v.Show(at, i, table.part(partInt16, tableHeader+2*i))
	}
}

var builtInClasses = map[byte]string{
	kindString: "String", kindRegexp: "Regexp", kindArray: "Array", kindHash: "Hash", kindHashWithDefault: "Hash",
	kindClass: "Class", kindModule: "Module", kindClassOrModule: "Module",
}

// className is what shows as the $type.
func (o *object) className() string {
	if o.class != nil && o.class.data != "" {
		return o.class.data
	}
	if last := len(o.modifiers) - 1; last >= 0 && o.modifiers[last].kind == kindDerivedClass {
		return o.modifiers[last].name.data
	}
	return builtInClasses[o.kind]
}

// leadingFields are those that come between an object's $type and its variables.
func (o *object) leadingFields(b *decode.Builder) (fields []field) {
	for _, m := range o.modifiers {
		if m.kind == kindExtended {
			fields = graph.Append(b, fields, field{Name: "$extends", Value: &value{object: m.name}})
		}
	}
	switch o.kind {
	case kindObject, kindStruct:
	case kindDump:
		fields = append(fields, o.dumpFields()...)
	case kindMarshalDump, kindData:
		for _, item := range o.items {
			fields = append(fields, field{Name: "$data", Value: item})
		}
	default:
		fields = append(fields, field{Name: "$value", Value: o.part(partContent, 0)})
	}
	if o.fallback != nil {
		fields = append(fields, field{Name: "$default", Value: o.fallback})
	}
	return fields
}

func (v *view) instance(o *object, at *graph.Place) {
	fields := o.leadingFields(v.b)
	for _, variables := range [][]variable{o.fields, o.ownExtras()} {
		for _, each := range variables {
			fields = graph.Append(v.b, fields, field{Name: each.fieldName(), Value: each.value})
		}
	}
	v.layout.Instance(at, o.className(), fields)
}

func (v variable) fieldName() string { return strings.TrimPrefix(v.name.data, "@") }
