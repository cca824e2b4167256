package graph

import (
	"unsafe"

	"savescope/engine/format/internal/decode"
)

// Append adds values to a parser's list, and pays for the room. If the builder cannot have the memory, the list stays
// as it is. It doubles, since the many smaller steps of append leave gaps that no later block fits.
//
// The list's nodes are going to be one block, so it stops growing once that block would be refused. To go on would
// spread the heap for a tree that is never built.
func Append[V any](b *decode.Builder, list []V, values ...V) []V {
	if len(list)+len(values) > cap(list) {
		size := len(list) + max(len(values), len(list))
		cost := size * int(unsafe.Sizeof(values[0]))
		if !b.Budget().AllowsBlock(max(cost, len(list)*decode.NodeSize)) || !b.Budget().SpendScratch(cost) {
			return list
		}
		list = append(make([]V, 0, size), list...)
	}
	return append(list, values...)
}
