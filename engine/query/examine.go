package query

import (
	"strings"

	"savescope/engine/api"
	"savescope/engine/query/condition"
	"savescope/engine/tree"
)

// examiner says what one tree holds of what a query asks. It is safe for concurrent use.
type examiner struct {
	query  api.Query
	fields []tree.Field
	wild   []bool               // by field
	where  *condition.Condition // nil if there is none
}

func newExaminer(q api.Query) (_ *examiner, err error) {
	e := &examiner{query: q}
	for _, path := range q.Fields {
		field, err := tree.ParseField(path)
		if err != nil {
			return nil, err
		}
		e.fields = append(e.fields, field)
		e.wild = append(e.wild, tree.HasWildcard(path))
	}
	if q.Where != "" {
		e.where, err = condition.Parse(q.Where)
	}
	return e, err
}

// paths returns the fields of Fields, and then those of Where.
func (e *examiner) paths() []string {
	paths := append([]string{}, e.query.Fields...)
	if e.where != nil {
		for _, field := range e.where.Fields() {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

func (e *examiner) fieldCount() int { return len(e.paths()) }

// reach says which parts of a tree are needed.
func (e *examiner) reach() *tree.Reach {
	if e.query.Text != "" || e.query.Changed != "" || len(e.query.Nearest) > 0 {
		return tree.NewReach(".")
	}
	return tree.NewReach(e.paths()...)
}

// compares reports whether the version before is needed.
func (e *examiner) compares() bool {
	return len(e.fields) > 0 || e.query.Changed != "" || e.where != nil && e.where.UsesPrevious()
}

// examine looks into one version, and notes in found the fields that it has. previous may be nil.
func (e *examiner) examine(root, previous *tree.Node, found []bool) api.Result {
	g := gatherer{jsonLimit: e.query.JSONLimit}
	if e.where != nil {
		result, err := e.where.Eval(root, previous)
		if err != nil {
			return api.Result{Unreadable: err.Error(), Untested: true}
		}
		noteFound(found[len(e.fields):], result.Found)
		if !result.Holds {
			return e.passOver(root, found)
		}
		for _, v := range result.Values {
			g.evidence(v)
		}
		g.result.Cut = result.Cut
	}
	if e.query.Text != "" {
		findText(root, e.query.Text, g.match)
	}
	if e.query.Changed != "" && previous != nil {
		findChanges(previous, root, e.query.Changed, g.match)
	}
	if len(g.result.Matches) == 0 && e.query.Text+e.query.Changed != "" {
		return e.passOver(root, found)
	}
	for i := range e.fields {
		found[i] = e.gatherField(&g, i, root, previous) || found[i]
	}
	for _, path := range e.query.Nearest {
		g.result.Nearest = append(g.result.Nearest, nearest(root, path))
	}
	if g.err != nil {
		return api.Result{Unreadable: g.err.Error()}
	}
	return g.result
}

// passOver is the result of a version that does not match. That still shows which fields are not mistyped.
func (e *examiner) passOver(root *tree.Node, found []bool) api.Result {
	for i, field := range e.fields {
		if !found[i] {
			tree.Compare(nil, root, field, func(m tree.Match) { found[i] = found[i] || m.New != nil })
		}
	}
	return api.Result{Passed: true}
}

// gatherField adds the values of one field, and reports whether the version has any.
func (e *examiner) gatherField(g *gatherer, i int, root, previous *tree.Node) (found bool) {
	compare := tree.Compare
	if e.query.OnlyChanges {
		compare = tree.CompareChanged
	}
	compare(previous, root, e.fields[i], func(m tree.Match) {
		found = found || m.New != nil
		changed := differ(m.Old, m.New)
		if e.wild[i] && !changed && (m.New == nil || e.query.OnlyChanges) {
			return
		}
		if !e.wild[i] {
			m.Path = e.query.Fields[i]
		}
		v := api.Value{Field: i, Path: m.Path, Changed: changed}
		if m.Ambiguous != nil {
			v.Shown = "the save " + m.Ambiguous.Error()
		}
		g.add(&g.result.Values, v, m.New)
	})
	return found
}

func differ(before, after *tree.Node) bool {
	switch {
	case before == nil || after == nil:
		return before != after
	case !before.Branch() && before.Kind == after.Kind && before.Text == after.Text:
		return false
	}
	changes, _ := tree.DiffUpTo(before, after, 1)
	return len(changes) > 0
}

func nearest(root *tree.Node, path string) api.Nearest {
	near, exists := root.NearField(path)
	n := api.Nearest{Exists: exists, Path: strings.Clone(near.Path), Distance: near.Distance}
	if field, err := tree.ParseField(path); err == nil && !tree.HasWildcard(path) {
		if _, err := root.Find(field); err != nil {
			n.Why = err.Error()
		}
	}
	return n
}
