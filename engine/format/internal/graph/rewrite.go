package graph

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/memory"
	"savescope/engine/tree"
)

// Model is a payload's objects, which an edit changes in memory and then writes out. A patch would not do, since a
// payload defines an object, a name or a class where it first has it, and only refers to it after that.
type Model[V any] interface {
	// Load reads a payload. The first is the one that is edited, and the others give values to a merge.
	Load(payload []byte, b *decode.Builder) (*Sites[V], error)
	// Set gives other content to the value that a node shows.
	Set(at V, old *tree.Node, value New[V]) error
	// Children changes the children of the object or list that a node shows.
	Children(at V, node *tree.Node, change Children[V]) error
	// Write returns the streams of the first payload, and apart from them the bytes that follow.
	Write() (streams, rest []byte, err error)
}

// New is a value that is to be written, or a child that is to be added.
type New[V any] struct {
	edit.Addition
	// Stored is the value as a save has it, in a merge. It is nil for one that the user typed.
	Stored *Site[V]
}

// Children is all that is removed from one object or list, and added to it.
type Children[V any] struct {
	Remove []int
	Add    []New[V]
}

// Splice returns a list after a change. added has one element for each of change.Add. The list's first element is
// the child at first, after those that the reader made up.
func Splice[V, E any](list []E, first int, change Children[V], added []E) ([]E, error) {
	removed := make([]bool, len(list))
	for _, i := range change.Remove {
		if i < first || i-first >= len(list) {
			return nil, fmt.Errorf("%w, so it cannot be removed", edit.ErrNotStored)
		}
		removed[i-first] = true
	}
	spliced, next := make([]E, 0, len(list)+len(added)), 0
	for i, element := range list {
		for ; next < len(added) && change.Add[next].Before <= first+i; next++ {
			spliced = append(spliced, added[next])
		}
		if !removed[i] {
			spliced = append(spliced, element)
		}
	}
	return append(spliced, added[next:]...), nil
}

var (
	errIsRef  = errors.New("it only refers to an object; name that object where its $ref says that it is")
	errIsPair = errors.New("it is an entry of a table; name its key or its value")
	errMadeUp = errors.New("it says how the save is built, and is not one of its values")
)

// modelCost allows for a Model's copy of the payload, its strings, and the payload that it writes.
var modelCost = decode.Cost{Copies: 5, Stacks: 1}

// rewriting is one edit or merge.
type rewriting[V any] struct {
	model  Model[V]
	ours   *Sites[V]
	sites  map[*edit.Source]*Sites[V]
	stored map[*tree.Node]*tree.Node // for each value of a merge, the same node in the tree of its Sites
	rest   *tree.Node                // the bytes that are to follow the streams; nil to keep them
}

// Editor returns the editor of a format, which makes a new Model for each edit.
func Editor[V any](newModel func() Model[V]) edit.Editor {
	rewrite := func(claim *memory.Claim, src *edit.Source, changes []edit.Change) ([]byte, []edit.Change, error) {
		first := changes[0]
		from := first.Value.From
		if from != nil && first.Op == edit.Set && len(first.At) == 0 && first.Value.Node == from.Root {
			return from.Payload, nil, nil
		}
		r := rewriting[V]{model: newModel()}
		if err := r.load(claim, src, changes); err != nil {
			return nil, nil, err
		}
		payload, err := r.rewrite(changes)
		// A merge has no echoes. If the other save has a change in only one place, it has two objects there.
		if len(changes) > 1 || from != nil {
			return payload, nil, err
		}
		return payload, r.ours.echoes(first), err
	}
	return edit.Editor{RewriteGraph: rewrite}
}

func (r *rewriting[V]) rewrite(changes []edit.Change) ([]byte, error) {
	changes = slices.DeleteFunc(slices.Clone(changes), r.takeRest)
	if err := r.checkSharing(changes); err != nil {
		return nil, err
	}
	for _, c := range changes {
		if err := r.set(c); err != nil {
			return nil, &edit.PlaceError{At: c.At, Err: err}
		}
	}
	for _, g := range r.group(changes) {
		if err := r.children(g); err != nil {
			return nil, &edit.PlaceError{At: g.at, Err: err}
		}
	}
	streams, rest, err := r.model.Write()
	if r.rest != nil {
		rest = []byte(r.rest.Text)
	}
	return append(streams, rest...), err
}

// trailing returns the bytes after the streams if a node shows them, and else nil.
func trailing(n *tree.Node) *tree.Node {
	if len(n.Children) == 1 && n.Key == "" {
		n = &n.Children[0]
	}
	if n.Key == trailingKey && n.Kind == tree.Bytes {
		return n
	}
	return nil
}

// takeRest notes a change to the bytes after the streams, and reports whether it is one.
func (r *rewriting[V]) takeRest(c edit.Change) bool {
	old := trailing(r.ours.root.At(c.At))
	switch {
	case c.Op == edit.Remove && old != nil:
		r.rest = &tree.Node{}
	case c.Op == edit.Set && old != nil && c.Value.Node.Kind == tree.Bytes:
		r.rest = c.Value.Node
	case c.Op == edit.Add && len(c.At) == 0 && trailing(c.Value.Node) != nil:
		r.rest = trailing(c.Value.Node)
	default:
		return false
	}
	return true
}

func (r *rewriting[V]) load(claim *memory.Claim, src *edit.Source, changes []edit.Change) (err error) {
	r.sites, r.stored = map[*edit.Source]*Sites[V]{}, map[*tree.Node]*tree.Node{}
	sources := []*edit.Source{src}
	for _, c := range changes {
		if c.Value.From == nil {
			continue
		}
		r.stored[c.Value.Node] = nil
		if !slices.Contains(sources, c.Value.From) {
			sources = append(sources, c.Value.From)
		}
	}
	for _, each := range sources {
		b := decode.NewBuilder(claim)
		b.Budget().Expect(modelCost, len(each.Payload))
		if r.sites[each], err = r.model.Load(each.Payload, b); err != nil {
			return err
		}
		if !r.match(each.Root, r.sites[each].root) {
			return errors.New("it reads differently a second time")
		}
	}
	r.ours = r.sites[src]
	return nil
}

// match finds the values of a merge in a second tree of their payload. It returns false if that has another shape.
func (r *rewriting[V]) match(first, second *tree.Node) bool {
	if _, wanted := r.stored[first]; wanted {
		r.stored[first] = second
	}
	if len(first.Children) != len(second.Children) {
		return false
	}
	for i := range first.Children {
		if !r.match(&first.Children[i], &second.Children[i]) {
			return false
		}
	}
	return true
}

// checkSharing refuses to take away an object that another field refers to, and to copy one from the other save
// without all that it is shared with there.
func (r *rewriting[V]) checkSharing(changes []edit.Change) error {
	var dropped []*tree.Node
	copied, trails := map[*edit.Source][]*tree.Node{}, map[*tree.Node]tree.Trail{}
	for _, c := range changes {
		old := r.ours.root.At(c.At)
		if c.Op == edit.Remove || c.Op == edit.Set && old.Branch() {
			dropped, trails[old] = append(dropped, old), c.At
		}
		if from := c.Value.From; from != nil && (c.Op == edit.Add || c.Value.Node.Branch()) {
			stored := r.stored[c.Value.Node]
			copied[from], trails[stored] = append(copied[from], stored), c.At
		}
	}
	if c := r.ours.findCrossing(dropped, true); c != nil {
		const format = "%s refers to an object in it, which the game would then still load; remove that first"
		return &edit.PlaceError{At: trails[c.part], Err: fmt.Errorf(format, c.outside)}
	}
	for from, parts := range copied {
		if c := r.sites[from].findCrossing(parts, false); c != nil {
			const format = "the new value shares an object with %s, and a copy of it would be another object"
			return &edit.PlaceError{At: trails[c.part], Err: fmt.Errorf(format, c.outside)}
		}
	}
	return nil
}

func (r *rewriting[V]) newValue(c edit.Change) New[V] {
	value := New[V]{Addition: c.Addition}
	if stored := r.stored[c.Value.Node]; stored != nil && stored.SpanID != 0 {
		value.Stored = new(r.sites[c.Value.From].of(stored))
	}
	return value
}

func (r *rewriting[V]) site(n *tree.Node) (Site[V], error) {
	site, ok := r.ours.of(n), n.SpanID != 0
	switch {
	case n.Key == refKey && !ok:
		return site, errors.New("a reference cannot be made to lead to another object")
	case !ok:
		return site, errMadeUp
	case site.isPair:
		return site, errIsPair
	}
	return site, nil
}

func (r *rewriting[V]) set(c edit.Change) error {
	if c.Op != edit.Set {
		return nil
	}
	old := r.ours.root.At(c.At)
	site, err := r.site(old)
	if err != nil {
		return err
	}
	return r.model.Set(site.Value, old, r.newValue(c))
}

// group is the changes to the children of one node.
type group[V any] struct {
	at tree.Trail
	Children[V]
}

// group returns the deepest first, so that no value has moved when its turn comes. An object that the tree shows
// twice is changed once.
func (r *rewriting[V]) group(changes []edit.Change) (groups []*group[V]) {
	byNode, byObject := map[*tree.Node]*group[V]{}, map[int]*tree.Node{}
	for _, c := range changes {
		at := c.At
		if c.Op == edit.Remove {
			at = at[:len(at)-1]
		}
		node := r.ours.root.At(at)
		object := r.ours.of(node).object
		if first := byObject[object]; c.Op == edit.Set || object != 0 && first != nil && first != node {
			continue
		}
		if byNode[node] == nil {
			byNode[node], byObject[object] = &group[V]{at: at}, node
			groups = append(groups, byNode[node])
		}
		if g := byNode[node]; c.Op == edit.Add {
			g.Add = append(g.Add, r.newValue(c))
		} else {
			g.Remove = append(g.Remove, c.At[len(at)])
		}
	}
	slices.SortStableFunc(groups, func(a, b *group[V]) int { return len(b.at) - len(a.at) })
	return groups
}

func (r *rewriting[V]) children(g *group[V]) error {
	node := r.ours.root.At(g.at)
	site, err := r.site(node)
	switch {
	case err != nil && len(g.at) == 0:
		return errors.New("its parts are streams that the game reads one after another, so their number is fixed")
	case err != nil:
		return err
	case isRef(node):
		return errIsRef
	}
	slices.SortStableFunc(g.Add, func(a, b New[V]) int { return a.Before - b.Before })
	return r.model.Children(site.Value, node, g.Children)
}

// Additions returns the change that gives an empty object or list the children of a value.
func Additions[V any](value edit.Value) (change Children[V]) {
	for i := range value.Node.Children {
		addition := edit.Addition{Key: value.Node.Children[i].Key, Value: value.Child(i)}
		change.Add = append(change.Add, New[V]{Addition: addition})
	}
	return change
}

// Entry returns the key and the value of a new entry of the table that a node shows.
func Entry(table *tree.Node, a edit.Addition) (key, value edit.Value, err error) {
	if table.Kind == tree.Object {
		return edit.Typed(a.Key, nil), a.Value, nil
	}
	k, v := a.Value.Node.Child("key"), a.Value.Node.Child("value")
	if k == nil || v == nil || len(a.Value.Node.Children) != 2 {
		return key, value, fmt.Errorf(`its entries are like {"key": 1, "value": 2}, and %s is not`, a.Value)
	}
	return edit.Value{Node: k}, edit.Value{Node: v}, nil
}
