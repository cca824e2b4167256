package jsonfmt

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// reference is a number by which a serializer names an object or a type, where it writes that only once.
type reference struct {
	isType bool
	id     string
}

func (r reference) String() string {
	if r.isType {
		return "the type " + r.id
	}
	return "the object " + r.id
}

// defines returns what a member introduces: Odin's and Newtonsoft's "$id", RPG Maker's "@c", or Odin's "3|Vector2".
func defines(n *tree.Node) (reference, bool) {
	if n.Key == "$type" {
		id, _, numbered := strings.Cut(n.Text, "|")
		return reference{true, id}, numbered
	}
	return reference{false, n.Text}, n.Key == "$id" || n.Key == "@c"
}

// uses returns what a value refers to.
func uses(n *tree.Node) (reference, bool) {
	if n.Key == "$type" {
		return reference{true, n.Text}, n.Kind == tree.Number
	}
	id, isOdins := strings.CutPrefix(n.Text, "$iref:")
	return reference{false, id}, isOdins || n.Key == "$ref" || n.Key == "@r"
}

func hasReferences(n *tree.Node) bool {
	_, isUse := uses(n)
	_, isDefinition := defines(n)
	for i := range n.Children {
		if hasReferences(&n.Children[i]) {
			return true
		}
	}
	return isUse || isDefinition
}

// place is the hash of a path, or of a type's name. It is 0 for nothing.
type place uint64

var placeSeed = maphash.MakeSeed()

func (p place) child(step string) place {
	type path struct {
		parent place
		step   string
	}
	return place(maphash.Comparable(placeSeed, path{p, step}))
}

// link is a value that refers to another.
type link struct {
	reference
	from, to place
}

// links is how a game would follow the references of a save.
type links struct {
	all   []link
	twice []reference // Newtonsoft's ids that are used again, which it fails on; the other serializers take the latest
}

// scope is one JSON document. Each line of JSON Lines, and each string that holds JSON, counts its objects anew.
type scope struct {
	known map[reference]place
	last  []link // RPG Maker's, which it follows only when it has read everything
}

func (w writer) linksOf(root *tree.Node) (l links) {
	if !w.lines {
		l.document(root, 0)
		return l
	}
	step := root.ChildSteps()
	for i := range root.Children {
		l.document(&root.Children[i], place(0).child(step(i)))
	}
	return l
}

func (l *links) document(root *tree.Node, at place) {
	s := scope{known: map[reference]place{}}
	l.children(root, at, &s)
	for _, use := range s.last {
		use.to = s.known[use.reference]
		l.all = append(l.all, use)
	}
}

func (l *links) children(parent *tree.Node, at place, s *scope) {
	step := parent.ChildSteps()
	for i := range parent.Children {
		switch n := &parent.Children[i]; {
		case n.Embedded:
			l.document(n, at.child(step(i)))
		case n.Branch():
			l.children(n, at.child(step(i)), s)
		case hasReferences(n):
			l.leaf(n, at.child(step(i)), s)
		}
	}
}

func (l *links) leaf(n *tree.Node, at place, s *scope) {
	r, isDefinition := defines(n)
	switch use, _ := uses(n); {
	case isDefinition && r.isType:
		s.known[r] = place(0).child(strings.TrimPrefix(n.Text, r.id))
	case isDefinition:
		if s.known[r] != 0 && n.Kind == tree.String {
			l.twice = append(l.twice, r)
		}
		s.known[r] = at
	case n.Key == "@r":
		s.last = append(s.last, link{reference: use, from: at})
	default:
		l.all = append(l.all, link{use, at, s.known[use]})
	}
}

func (l links) dangling() (all []reference) {
	for _, use := range l.all {
		if use.to == 0 {
			all = append(all, use.reference)
		}
	}
	return all
}

// gained returns a reference that a list has more often than it had.
func gained(before, after []reference) (reference, bool) {
	count := map[reference]int{}
	for _, r := range before {
		count[r]++
	}
	for _, r := range after {
		if count[r] == 0 {
			return r, true
		}
		count[r]--
	}
	return reference{}, false
}

// checkReferences refuses a change after which a game could not follow the references, or would find other objects.
func (w writer) checkReferences(src *edit.Source, changes []edit.Change, after *tree.Node) error {
	first := changes[0]
	setsOneValue := first.Op == edit.Set && first.Value.ByUser && !src.Root.At(first.At).Branch()
	if setsOneValue && !first.Value.Node.Branch() || !hasReferences(after) { // whoever names an id means it
		return nil
	}
	was, now := w.linksOf(src.Root), w.linksOf(after)
	merged := slices.IndexFunc(changes, func(c edit.Change) bool { return c.Value.From != nil })
	if merged >= 0 {
		theirs := w.linksOf(changes[merged].Value.From.Root)
		was = links{slices.Concat(was.all, theirs.all), slices.Concat(was.twice, theirs.twice)}
	}
	if r, ok := gained(was.dangling(), now.dangling()); ok {
		return fmt.Errorf("the save would then lack %s, to which another value refers", r)
	}
	if r, ok := gained(was.twice, now.twice); ok {
		return fmt.Errorf("two objects would then have the $id %s, which the game could not load", r.id)
	}
	if merged < 0 {
		return nil
	}
	meant := map[[2]place]bool{}
	for _, use := range was.all {
		meant[[2]place{use.from, use.to}] = true
	}
	for _, use := range now.all {
		if use.to != 0 && !meant[[2]place{use.from, use.to}] {
			return fmt.Errorf("the sides have numbered their objects differently, so a reference to %s could lead to "+
				"the wrong one", use.reference)
		}
	}
	return nil
}
