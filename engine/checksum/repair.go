package checksum

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/format"
	"savescope/engine/format/outline"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// origin is a level as it was in a save that the changed one was made from.
type origin struct {
	doc    *format.Document
	at     tree.Trail
	fields []field
}

func newOrigin(doc *format.Document, at tree.Trail) *origin {
	return &origin{doc: doc, at: at, fields: findFields(doc.Tree, at)}
}

// counterpart returns the field as it was there.
func (o *origin) counterpart(f field) (field, bool) {
	i := slices.IndexFunc(o.fields, func(g field) bool { return g.id == f.id && slices.Equal(g.trail, f.trail) })
	if i < 0 {
		i = slices.IndexFunc(o.fields, func(g field) bool { return g.id == f.id })
	}
	if i < 0 {
		return field{}, false
	}
	return o.fields[i], true
}

// repair brings the checksum fields of a changed payload into line, from the innermost level outwards.
type repair struct {
	doc    *format.Document // with no layers
	layers layer.Options
	edited tree.Trail      // of the value that was set, if one was
	known  map[string]bool // the paths of the fields that are checksums
	proved map[string]bool // and of those that are right now
	report Report
}

func newRepair(payload []byte, layers layer.Options) (*repair, error) {
	r := &repair{layers: layers, known: map[string]bool{}, proved: map[string]bool{}}
	return r, r.open(payload)
}

func (r *repair) open(payload []byte) error {
	r.doc = new(format.Open(payload, r.layers))
	if r.doc.Refusal != nil {
		return r.doc.Refusal
	}
	if r.doc.Tree == nil || len(r.doc.Layers) > 0 {
		return fmt.Errorf("with that change its content would be taken for %s",
			strings.TrimSuffix(r.doc.Kind()+": "+r.doc.Cause, ": "))
	}
	return nil
}

// merged repairs each level that has parts of both sides. Any other comes whole from one side, with its checksums.
func (r *repair) merged(plan tree.Merged, at tree.Trail, sides [2]*origin) error {
	if plan.Parts == nil {
		return nil
	}
	merged := newPlaces(r.doc.Tree.At(at))
	for i, part := range plan.Parts {
		if part.Parts == nil {
			continue
		}
		var inner [2]*origin
		for side, o := range sides {
			inner[side] = newOrigin(o.doc, append(slices.Clip(o.at), part.Index[side]))
		}
		place := merged.of(inner[tree.Ours].doc.Tree.At(inner[tree.Ours].at), i)
		if place < 0 {
			continue
		}
		if err := r.merged(part.Merged, append(slices.Clip(at), place), inner); err != nil {
			return err
		}
	}
	return r.level(at, sides[:])
}

// places are the children of a merged parent. A format may keep members in an order of its own.
type places struct {
	parent *tree.Node
	byKey  map[string]int // the first member with each key
}

func newPlaces(parent *tree.Node) places {
	p := places{parent, map[string]int{}}
	for i := len(parent.Children) - 1; i >= 0; i-- {
		p.byKey[parent.Children[i].Key] = i
	}
	return p
}

// of finds a child of ours, or returns -1.
func (p places) of(child *tree.Node, planned int) int {
	found := planned < len(p.parent.Children)
	if p.parent.Kind == tree.Object {
		planned, found = p.byKey[child.Key]
	}
	if !found || p.parent.Children[planned].Kind != child.Kind {
		return -1
	}
	return planned
}

// job is a field of the changed level, and how it was reproduced in an origin.
type job struct {
	field
	path string
	reproduction
}

// reproduction is the ways in which a checksum follows from a level that has it.
type reproduction struct {
	from    level
	sum     tree.Trail // where it is in that level
	recipes []recipe
}

// level repairs the checksums of one object or list.
func (r *repair) level(at tree.Trail, origins []*origin) error {
	jobs, setsChecksum := r.jobs(at, origins)
	for _, j := range jobs {
		if err := r.lengths(at, j); err != nil {
			return err
		}
	}
	// A checksum of the whole level covers those of its members.
	slices.SortStableFunc(jobs, func(a, b job) int { return b.member() - a.member() })
	for _, j := range jobs {
		done, err := r.recompute(at, j)
		switch {
		case err != nil:
			return err
		case done: // it may have looked unverified from a level further in
			r.proved[j.path] = true
			r.report.Unverified = slices.DeleteFunc(r.report.Unverified, func(p string) bool { return p == j.path })
		case !setsChecksum:
			r.report.unverified(j.path)
		}
	}
	return nil
}

// jobs returns the checksums of a level that the change may have spoiled, and whether the change is to one of them.
func (r *repair) jobs(at tree.Trail, origins []*origin) (jobs []job, setsChecksum bool) {
	for _, f := range findFields(r.doc.Tree, at) {
		trail := slices.Concat(at, f.trail)
		shared := min(len(trail), len(r.edited))
		if r.edited != nil && slices.Equal(trail[:shared], r.edited[:shared]) {
			setsChecksum = setsChecksum || f.suspect && len(trail) == shared
			continue // the user gave it
		}
		alike, undisturbed := r.compare(f, at, origins)
		if alike > 1 { // two sides that differ have the same value, so it does not depend on what they changed
			continue
		}
		j := job{field: f, path: r.doc.Tree.PathOf(trail)}
		if r.proved[j.path] || undisturbed && r.edited != nil {
			continue
		}
		j.reproduction = r.reproduceIn(origins, f)
		if len(j.recipes) == 0 && (!f.suspect || r.fitsFurtherIn(at, f)) {
			continue
		}
		r.known[j.path] = true
		if !undisturbed {
			jobs = append(jobs, j)
		}
	}
	return jobs, setsChecksum
}

// fitsFurtherIn reports whether a field is the checksum of no more than the header or record that it is in.
func (r *repair) fitsFurtherIn(at tree.Trail, f field) bool {
	for steps := 1; steps < len(f.trail); steps++ {
		inner := f
		inner.trail = f.trail[steps:]
		l, err := openLevel(r.doc, slices.Concat(at, f.trail[:steps]), r.layers)
		if err == nil && len(l.recipes(inner)) > 0 {
			return true
		}
	}
	return false
}

func (j job) member() int {
	if len(j.recipes) == 0 {
		return wholeLevel
	}
	return j.recipes[0].member
}

// compare counts the origins in which a field has the same value. It is undisturbed if what it covers is the same
// in one of those too.
func (r *repair) compare(f field, at tree.Trail, origins []*origin) (alike int, undisturbed bool) {
	for _, o := range origins {
		if g, ok := o.counterpart(f); !ok || g.text != f.text {
			continue
		}
		alike++
		before, after := o.doc.Tree.At(o.at), r.doc.Tree.At(at)
		if f.over != "" {
			before, after = before.Child(f.over), after.Child(f.over)
		}
		undisturbed = undisturbed || before != nil && after != nil && identical(before, after)
	}
	return alike, undisturbed
}

func identical(a, b *tree.Node) bool {
	alike := func(x, y tree.Node) bool { return x.Key == y.Key && identical(&x, &y) }
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Children, b.Children, alike)
}

// reproduceIn returns the recipes from the first origin that has any. One whose text cannot be laid out has none.
func (r *repair) reproduceIn(origins []*origin, f field) reproduction {
	for _, o := range origins {
		g, ok := o.counterpart(f)
		if !ok {
			continue
		}
		if l, err := openLevel(o.doc, o.at, r.layers); err == nil {
			if recipes := l.recipes(g); len(recipes) > 0 {
				return reproduction{l, g.trail, recipes}
			}
		}
	}
	return reproduction{}
}

// recompute gives a field its new value. It returns false if there is no recipe, or the recipes now disagree.
func (r *repair) recompute(at tree.Trail, j job) (bool, error) {
	if len(j.recipes) == 0 {
		return false, nil
	}
	now, err := openLevel(r.doc, at, r.layers)
	if err != nil {
		return false, err
	}
	var value string
	for _, recipe := range j.recipes {
		data, ok := now.bytesAfter(j, recipe.subject)
		if !ok || value != "" && recipe.apply(data) != value {
			return false, nil
		}
		value = recipe.apply(data)
	}
	if value == j.text {
		return true, nil
	}
	return true, r.write(slices.Concat(at, j.trail), value, j.recipes[0].algorithm.Name)
}

// write gives a field the value that an algorithm has found for it.
func (r *repair) write(at tree.Trail, value, algorithm string) error {
	payload, err := r.doc.Set(at, value)
	if unsigned, notOne := strconv.ParseUint(value, 10, 32); err != nil && notOne == nil {
		payload, err = r.doc.Set(at, strconv.Itoa(int(int32(unsigned)))) // its type is signed
	}
	if err != nil {
		return err
	}
	r.report.Recomputed = append(r.report.Recomputed, Recomputed{r.doc.Tree.PathOf(at), algorithm})
	return r.open(payload)
}

// bytesAfter returns the bytes that a subject of a job's origin has in the changed level.
func (l level) bytesAfter(j job, s subject) ([]byte, bool) {
	s, ok := moved(s, j.from, l)
	if !ok {
		return nil, false
	}
	return l.bytesOf(s, j.trail)
}

// moved returns a subject for another version of its level, in which its member may have another place.
func moved(s subject, from, to level) (subject, bool) {
	if s.member == wholeLevel || from.Node.Kind == tree.List {
		return s, s.member < len(to.members)
	}
	key := from.members[s.member].Node.Key
	s.member = slices.IndexFunc(to.members, func(p outline.Piece) bool { return p.Node.Key == key })
	return s, s.member >= 0
}
