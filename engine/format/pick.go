package format

import (
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/layer"
	"savescope/engine/memory"
	"savescope/engine/tree"
)

// largestCopied is the size up to which a picked value is copied, so that it does not keep its save in memory.
const largestCopied = 256 << 10

// Pick gives what Open and then tree.Find would, without building the parts of a save that lie off the field's
// way, if its format can do that. With no value and no error, the file has no tree, and Open says why.
func Pick(data []byte, opts layer.Options, path string) (value *tree.Node, err error) {
	field, err := tree.ParseField(path)
	if err != nil {
		return nil, err
	}
	opts.Within(data, func(opts layer.Options) {
		value, err = (&opener{opts: opts, build: true, picking: true, path: path}).pick(data, field)
	})
	return value, err
}

func (o *opener) pick(data []byte, field tree.Field) (*tree.Node, error) {
	claim := o.opts.Claim()
	inUse := claim.Taken()
	doc := o.open(data)
	if doc.Tree == nil {
		return nil, nil
	}
	trail, err := doc.Tree.Find(field)
	if err != nil {
		return nil, err
	}
	value := new(*doc.Tree.At(trail))
	switch small := roomAfter(value, largestCopied) >= 0; {
	case small && o.skimmed:
		detach(value)
		return value, doc.format.skim.unfold(value, len(trail))
	case small:
		detach(value)
	case o.skimmed: // what is folded in it could be any number of values, so it is built within the budget
		claim.DropTo(inUse)
		return (&opener{opts: o.opts, build: true}).pick(data, field)
	default:
		memory.Keep(claim, value, claim.Taken()-inUse)
	}
	return value, nil
}

// roomAfter takes a value's size off some room, and stops once that is below 0.
func roomAfter(n *tree.Node, room int) int {
	room -= decode.NodeSize + len(n.Key) + len(n.Text)
	for i := 0; i < len(n.Children) && room >= 0; i++ {
		room = roomAfter(&n.Children[i], room)
	}
	return room
}

// detach makes a value share no memory with its tree.
func detach(n *tree.Node) {
	n.Key, n.Text, n.Children = strings.Clone(n.Key), strings.Clone(n.Text), slices.Clone(n.Children)
	for i := range n.Children {
		detach(&n.Children[i])
	}
}
