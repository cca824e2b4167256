package query

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/query/condition"
	"savescope/engine/tree"
)

const (
	mostValues = 100_000 // of one version, and as many matches
	shownWidth = 60
)

// gatherer makes a Result, which shares no memory with the tree.
type gatherer struct {
	jsonLimit int
	result    api.Result
	err       error
}

func (g *gatherer) match(path string, n *tree.Node) {
	g.add(&g.result.Matches, api.Value{Path: path}, n)
}

// evidence adds a field that has made a condition hold.
func (g *gatherer) evidence(v condition.Value) {
	g.add(&g.result.Matches, api.Value{Path: v.Path, Together: v.Together}, v.Node)
	if v.Was == nil || g.result.Cut {
		return
	}
	last := &g.result.Matches[len(g.result.Matches)-1]
	last.Previous = g.jsonOf(v.Was)
	if v.Node == nil {
		last.Shown = "absent, was " + v.Was.Summary(shownWidth)
	} else {
		last.Shown += " (was " + v.Was.Summary(shownWidth) + ")"
	}
}

func (g *gatherer) add(to *[]api.Value, v api.Value, n *tree.Node) {
	if len(*to) == mostValues {
		g.result.Cut = true
		return
	}
	v.Path, v.Absent = strings.Clone(v.Path), n == nil
	if n != nil {
		g.describe(&v, n)
	}
	*to = append(*to, v)
}

func (g *gatherer) describe(v *api.Value, n *tree.Node) {
	v.Shown = n.Summary(shownWidth)
	if n.Kind == tree.List {
		v.Length = new(len(n.Children))
		v.Shown = english.Plural(len(n.Children), "item", "") + "  " + v.Shown
	}
	if number, ok := n.Float(); ok && !math.IsNaN(number) && !math.IsInf(number, 0) {
		v.Number = &number
	}
	v.JSON = g.jsonOf(n)
}

// jsonOf returns "" for a value that is too long.
func (g *gatherer) jsonOf(n *tree.Node) string {
	if g.jsonLimit == 0 {
		return ""
	}
	text, err := inspect.JSON(n, g.jsonLimit)
	if err == nil {
		return text
	}
	if !errors.Is(err, inspect.ErrTooLong) {
		g.err = errors.Join(g.err, err)
	}
	return ""
}
