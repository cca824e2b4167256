package decode

import (
	"slices"

	"savescope/engine/tree"
)

// Skimmer reads one version of a save after another, and builds only what a tree.Reach needs.
type Skimmer interface {
	// Skim builds the tree of a payload that is whole. It returns false for any other, which is for the Reader.
	Skim(payload []byte, b *Builder) bool
}

// CloseAlone is Close for a value that may outlive its tree. Its children share no allocation with other values.
func (b *Builder) CloseAlone(kind tree.Kind, mark int) {
	if !b.Budget().building() {
		b.Close(kind, mark)
		return
	}
	if children := b.stack[mark:]; b.budget.AllowsBlock(len(children) * NodeSize) {
		b.stack = b.stack[:mark]
		b.Add(tree.Node{Kind: kind, Children: slices.Clone(children)})
	}
}

// Refund takes back what Spend was called for, and has become garbage.
func (b *Budget) Refund(size int) {
	if b.building() {
		b.credit += size
	}
}

// UseStack gives an empty Builder the stack of an earlier one, whose Root has been taken.
func (b *Builder) UseStack(stack []tree.Node) {
	if b.Budget().building() && b.budget.SpendScratch(cap(stack)*NodeSize) {
		b.stack = stack[:0]
	}
}
