package jsonfmt

import (
	"bytes"

	"savescope/engine/tree"
)

// seen is a value that has been read. It is shared by all the versions in which it has the same bytes.
type seen struct {
	size   int
	need   tree.Need
	cost   int       // the memory of its node and of this record, with all that is in them
	node   tree.Node // with no key
	inside []placed  // its objects, lists and long strings, if it is large
	inRuns bool      // as in guide
}

// placed is a value at some offset from the start of its parent.
type placed struct {
	from int
	*seen
}

func (p placed) end() int { return p.from + p.size }

// guide is what an object or a list had in it in the version before.
type guide struct {
	src    []byte // of that object or list
	values []placed
	next   int
	// inRuns says that it is a list, and that nothing between its values is needed. Several can then be taken at once.
	inRuns bool
}

// same returns the value that a text starts with if it was seen at about this place, and any that can be taken with it.
func (g *guide) same(text []byte, need tree.Need) []placed {
	for _, i := range [...]int{g.next, g.next + 1, g.next - 1} { // One may have been removed, or put in.
		if i < 0 || i >= len(g.values) {
			continue
		}
		if v := g.values[i]; v.need == need && bytes.HasPrefix(text, g.src[v.from:v.from+v.size]) {
			g.next = i + 1
			if g.inRuns {
				g.passRun(text[v.size:])
			}
			return g.values[i:g.next]
		}
	}
	return nil
}

// enter returns the guide for the next value, which has changed.
func (g *guide) enter() guide {
	g.next++
	if g.next > len(g.values) {
		return guide{}
	}
	v := g.values[g.next-1]
	return guide{src: g.src[v.from:v.end()], values: v.inside, inRuns: v.inRuns}
}

// passRun moves past the next values, as far as a text has the same bytes. The text starts where the last value ended.
func (g *guide) passRun(text []byte) {
	const step = 128
	rest := g.values[g.next:]
	if len(rest) == 0 {
		return
	}
	from := g.values[g.next-1].end()
	old := g.src[from:rest[len(rest)-1].end()]
	same := 0
	for same+step <= min(len(old), len(text)) && bytes.Equal(old[same:same+step], text[same:same+step]) {
		same += step
	}
	for g.next < len(g.values) && g.values[g.next].end() <= from+same {
		g.next++
	}
}
