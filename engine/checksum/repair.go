package checksum

import (
	"errors"
	"slices"

	"savescope/engine/format"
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
		return errors.New("the save would not read back")
	}
	return nil
}

// merged repairs each level that has parts of both sides. Any other comes whole from one side, with its checksums.
func (r *repair) merged(plan tree.Merged, at tree.Trail, sides [2]*origin) error {
	if plan.Parts == nil {
		return nil
	}
	for i, part := range plan.Parts {
		if part.Parts == nil {
			continue
		}
		var inner [2]*origin
		for side, o := range sides {
			inner[side] = newOrigin(o.doc, append(slices.Clip(o.at), part.Index[side]))
		}
		if err := r.merged(part.Merged, append(slices.Clip(at), i), inner); err != nil {
			return err
		}
	}
	return r.level(at, sides[:])
}

// job is a field of the changed level, and how it was reproduced in an origin.
type job struct {
	field
	path    string
	from    level
	recipes []recipe
}

// level repairs the checksums of one object or list.
func (r *repair) level(at tree.Trail, origins []*origin) error {
	jobs, setsChecksum := r.jobs(at, origins)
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
		case !setsChecksum && !slices.Contains(r.report.Unverified, j.path):
			r.report.Unverified = append(r.report.Unverified, j.path)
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
		j.from, j.recipes = reproduceIn(origins, f)
		if !f.suspect && len(j.recipes) == 0 {
			continue
		}
		r.known[j.path] = true
		if !undisturbed {
			jobs = append(jobs, j)
		}
	}
	return jobs, setsChecksum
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
func reproduceIn(origins []*origin, f field) (level, []recipe) {
	for _, o := range origins {
		g, ok := o.counterpart(f)
		if !ok {
			continue
		}
		if l, err := openLevel(o.doc, o.at); err == nil {
			if recipes := l.recipes(g); len(recipes) > 0 {
				return l, recipes
			}
		}
	}
	return level{}, nil
}

// recompute gives a field its new value. It returns false if there is no recipe, or the recipes now disagree.
func (r *repair) recompute(at tree.Trail, j job) (bool, error) {
	if len(j.recipes) == 0 {
		return false, nil
	}
	now, err := openLevel(r.doc, at)
	if err != nil {
		return false, err
	}
	var value string
	for _, recipe := range j.recipes {
		s, ok := moved(recipe.subject, j.from, now)
		if !ok {
			return false, nil
		}
		data, ok := now.bytesOf(s, j.trail)
		if !ok || value != "" && recipe.apply(data) != value {
			return false, nil
		}
		value = recipe.apply(data)
	}
	if value == j.text {
		return true, nil
	}
	payload, err := r.doc.Set(slices.Concat(at, j.trail), value)
	if err != nil {
		return false, err
	}
	r.report.Recomputed = append(r.report.Recomputed, Recomputed{j.path, j.recipes[0].algorithm.name})
	return true, r.open(payload)
}

// moved returns a subject for another version of its level, in which its member may have another place.
func moved(s subject, from, to level) (subject, bool) {
	if s.member == wholeLevel || from.Node.Kind == tree.List {
		return s, s.member < len(to.members)
	}
	key := from.members[s.member].Node.Key
	s.member = slices.IndexFunc(to.members, func(p format.Piece) bool { return p.Node.Key == key })
	return s, s.member >= 0
}
