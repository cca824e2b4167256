package decode

import "savescope/engine/tree"

// Guide leads a reader through a payload whose tree is known already, so that it builds only the branches that an
// edit needs and takes the others from that tree. With the zero Guide, it builds everything.
type Guide struct {
	known *tree.Node
	ways  Ways
}

// Ways are the branches that are to be built, by their index in their parent.
type Ways map[int]Ways

// Add adds the way to a value, and that value.
func (w Ways) Add(trail tree.Trail) {
	for _, i := range trail {
		if w[i] == nil {
			w[i] = Ways{}
		}
		w = w[i]
	}
}

// Follow offers the reader a Guide. The known tree may have no spans.
func (b *Builder) Follow(known *tree.Node, ways Ways) { b.guide = Guide{known, ways} }

// Guide returns the Guide to the root.
func (b *Builder) Guide() Guide {
	if b == nil {
		return Guide{}
	}
	return b.guide
}

// Child returns the Guide to a child.
func (g Guide) Child(i int) Guide {
	if g.known == nil || i >= len(g.known.Children) {
		return Guide{}
	}
	return Guide{&g.known.Children[i], g.ways[i]}
}

// Shared returns the value, if the reader is to step over it. One with a nested document in it is not stored as the
// known tree shows it, and has to be read.
func (g Guide) Shared() (tree.Node, bool) {
	if g.known == nil || g.ways != nil || g.known.HasEmbedded() {
		return tree.Node{}, false
	}
	return tree.Node{Kind: g.known.Kind, Children: g.known.Children}, true
}
