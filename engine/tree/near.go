package tree

import (
	"slices"
	"strings"
)

// mostCandidates bounds the names that are compared with a mistyped one.
const mostCandidates = 5000

// Near is the field of a save that is most like one that was typed. Its Path is "" if the save has none.
type Near struct {
	Path     string `json:"path"`
	Distance int    `json:"distance"` // less is nearer
}

func (n *Near) consider(path string, away int) {
	if n.Path == "" || away < n.Distance {
		*n = Near{path, away}
	}
}

// NearestName returns the name that is most like a typed one.
func NearestName(typed string, names []string) string {
	var near Near
	for _, name := range names[:min(len(names), mostCandidates)] {
		near.consider(name, distance(typed, name))
	}
	return near.Path
}

// NearField reports whether a field, which may have wildcards, matches anything in a save. If it does not, it returns
// the nearest that does.
func (n *Node) NearField(path string) (near Near, found bool) {
	if field, err := ParseField(path); err == nil {
		Compare(nil, n, field, func(m Match) { found = found || m.New != nil })
	}
	if found {
		return Near{}, true
	}
	return n.nearest(path, true), false
}

// NearPattern is NearField for one of Patterns, which match the paths that Diff gives.
func (n *Node) NearPattern(pattern string) (near Near, found bool) {
	if n.hasPath("", NewPatterns(pattern)) {
		return Near{}, true
	}
	return n.nearest(pattern, false), false
}

func (n *Node) hasPath(path string, patterns Patterns) bool {
	if patterns.Match(path) {
		return true
	}
	if len(n.Children) == 0 || n.IsVector() {
		return false
	}
	stepOf := n.ChildSteps()
	for i := range n.Children {
		if n.Children[i].hasPath(Join(path, stepOf(i)), patterns) {
			return true
		}
	}
	return false
}

// nearest first finds the nearest path with [*] for every element. If the typed one names its elements, it then finds
// the nearest of those.
func (n *Node) nearest(typed string, intoVectors bool) Near {
	o := outline{intoVectors: intoVectors, seen: map[string]bool{}}
	o.add("", n)
	var near Near
	general := AnyElement(typed)
	for _, path := range o.paths {
		near.consider(path, pathDistance(general, path))
	}
	field, err := ParseField(near.Path)
	if general == typed || err != nil || !slices.ContainsFunc(field.steps, isWild) {
		return near
	}
	var exact Near
	tried := 0
	Compare(nil, n, field, func(m Match) {
		if m.New != nil && tried < mostCandidates {
			tried++
			exact.consider(m.Path, pathDistance(typed, m.Path))
		}
	})
	if exact.Path == "" {
		return near
	}
	return exact
}

// outline lists a save's paths once each, with [*] for every element and with no wrappers.
type outline struct {
	intoVectors bool
	paths       []string
	seen        map[string]bool
}

func (o *outline) add(path string, n *Node) {
	if path != "" && !o.seen[path] {
		o.paths, o.seen[path] = append(o.paths, path), true
	}
	if inner := n.wrapped(); inner >= 0 && path != "" {
		o.add(path, &n.Children[inner])
		return
	}
	if n.IsVector() && !o.intoVectors {
		return
	}
	for i := 0; i < len(n.Children) && len(o.paths) < mostCandidates; i++ {
		child := &n.Children[i]
		if n.Kind == List {
			o.add(Join(path, "[*]"), child)
		} else {
			o.add(MemberPath(path, child.Key), child)
		}
	}
}

// pathDistance compares both the starts and the ends of two paths, since distance reads only so far. A path whose
// first steps were left out is near too, and so is one with a [*] too few or too many.
func pathDistance(typed, path string) int {
	bare := func(text string) string { return strings.TrimPrefix(strings.ReplaceAll(text, "[*]", ""), ".") }
	near := spellingDistance(typed, path)
	if bare(typed) == typed && bare(path) == path {
		return near
	}
	return min(near, spellingDistance(bare(typed), bare(path))+1)
}

func spellingDistance(typed, path string) int {
	typed = strings.TrimPrefix(typed, "*.")
	end := func(text string) string { return text[max(0, len(text)-longestCompared):] }
	whole := distance(typed, path) + distance(end(typed), end(path))
	steps := strings.Split(path, ".")
	last := strings.Join(steps[max(0, len(steps)-1-strings.Count(typed, ".")):], ".")
	return min(whole, distance(typed, last)+distance(end(typed), end(last))+1)
}
