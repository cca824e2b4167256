package nrbf

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// Editor writes the streams again, so that a string or a class is still defined before its first use.
var Editor = graph.Editor(func() graph.Model[graphValue] { return &model{} })

type (
	newValue = graph.New[graphValue]
	children = graph.Children[graphValue]
)

// model is the streams of a payload that is being edited.
type model struct {
	maker
	streams    []*storedStream
	rest       []byte
	duplicates int // among keys, before the edit
	replaced   []replacement
}

// Load implements graph.Model.
func (m *model) Load(payload []byte, b *decode.Builder) (*graph.Sites[graphValue], error) {
	start := len(m.data)
	m.data = append(m.data, payload...)
	p, t := newParser(m.data, start, b), newTreeMaker(b, m.data, len(payload))
	p.stored = &storedStream{}
	t.layout.KeepSites()
	readStreams(p, t)
	if _, err := b.Root(); err != nil {
		return nil, err
	}
	switch {
	case p.Err != nil && p.untyped:
		return nil, fmt.Errorf("it cannot be edited, since %w", errUntyped)
	case p.Err != nil:
		return nil, fmt.Errorf("it cannot be edited, since %w at byte %d", p.Err, p.At-start)
	}
	for _, s := range t.streams {
		if s.err != nil {
			return nil, fmt.Errorf("it cannot be edited, since %w", s.err)
		}
		m.known = append(m.known, s.all...)
	}
	if start == 0 {
		m.streams, m.rest = t.streams, payload[p.At:]
		m.duplicates = m.countDuplicates(m.streams)
	}
	return t.layout.Sites()
}

// Write implements graph.Model.
func (m *model) Write() (streams, rest []byte, err error) {
	for _, s := range m.streams {
		if streams, err = appendStream(streams, &m.graphData, s, m.replaced); err != nil {
			return nil, nil, err
		}
	}
	if m.countDuplicates(m.streams) > m.duplicates {
		return nil, nil, errors.New("a set or a dictionary would then have the same key twice, and may not load")
	}
	return streams, m.rest, nil
}

// Set implements graph.Model. A string or an enum is replaced, so that other fields that had it keep their value.
func (m *model) Set(at graphValue, old *tree.Node, v newValue) error {
	if at.owner == nil {
		return edit.ErrNotStored
	}
	isBlock := at.object != nil && !at.object.isScalar() && !old.Branch() // of bytes or of characters
	if isBlock && (v.Stored == nil || v.Value.Node.Kind == old.Kind) {
		return m.setBlock(m.changeable(at), v.Value)
	}
	made, err := m.makeNew(v, at.owner.declared(int(at.index)), at)
	if err != nil {
		return err
	}
	if made.object != nil && at.object != nil {
		m.replaced = append(m.replaced, replacement{at.object, made.object})
	}
	m.put(at.owner, int(at.index), made)
	return nil
}

// changeable returns a value's object, after giving it an array of its own in place of an empty one.
func (m *model) changeable(at graphValue) *graphObject {
	if o := at.object; !o.isFlatArray() || o.count > 0 {
		return o
	}
	at.object = newArray(at.object.stored.arrayForm)
	m.put(at.owner, int(at.index), at)
	return at.object
}

// Children implements graph.Model.
func (m *model) Children(at graphValue, node *tree.Node, change children) error {
	o := at.object
	if o == nil {
		return edit.ErrNotStored
	}
	c, ok := m.contents(o)
	showsClass := o.class != nil && len(node.Children) > 0 && node.Children[0].Text == o.class.name
	switch {
	case !ok && o.class != nil, showsClass && node.Children[0].Key == graph.TypeKey:
		return fmt.Errorf("the class %s has the members that the game's code gives it, and no others", o.class.name)
	case !c.items.isFlatArray():
		return errors.New("it is an array of several dimensions, whose rows must all have the same length")
	case c.size > len(node.Children):
		return errors.New("it has more nulls than savescope spells out")
	case o.class == nil && at.owner.class != nil && at.owner.member("_size").primitive != 0:
		return errors.New("it is the inside of a collection, whose size is counted elsewhere")
	}
	return m.changeCollection(m.changeable(at), c, node, change)
}

// put replaces a member or an element.
func (d *graphData) put(o *graphObject, index int, v graphValue) {
	switch {
	case sizes[o.primitive] > 0:
		copy(d.data[o.at+index*int(sizes[o.primitive]):], d.primitives(o.primitive, v.n, 1))
	case o.primitive != 0:
		old := d.primitives(o.primitive, o.at, o.count)
		from, to := len(d.primitives(o.primitive, o.at, index)), len(d.primitives(o.primitive, o.at, index+1))
		o.at = d.keep(slices.Concat(old[:from], d.primitives(o.primitive, v.n, 1), old[to:]))
	case o.class == nil && len(o.values) == o.count:
		o.values[index] = v
	default:
		o.values = replaceInRuns(o.values, index, v)
	}
}

// replaceInRuns splits the run of nulls that the index lies in, if it does.
func replaceInRuns(values []graphValue, index int, v graphValue) []graphValue {
	i := 0
	for ; index >= values[i].width(); i++ {
		index -= values[i].width()
	}
	parts := []graphValue{{n: index}, v, {n: values[i].width() - index - 1}}
	parts = slices.DeleteFunc(parts, func(part graphValue) bool { return part.width() == 0 })
	return slices.Replace(values, i, i+1, parts...)
}

// keep adds the bytes of new primitives, and returns their offset.
func (d *graphData) keep(data []byte) int {
	d.data = append(d.data, data...)
	return len(d.data) - len(data)
}

// setMember does nothing if the class has no such member.
func (d *graphData) setMember(o *graphObject, name string, v graphValue) {
	if i := slices.Index(o.class.members, name); i >= 0 {
		d.put(o, i, v)
	}
}
