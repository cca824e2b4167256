package graph

import (
	"testing"

	"savescope/engine/format/internal/decode"
	"savescope/engine/memory"
)

func TestAListStopsGrowingOnceItsNodesCannotBeOneBlock(t *testing.T) {
	const limit = 1 << 20
	var list []byte
	memory.Run(limit, memory.Optional, func(claim *memory.Claim) {
		b := decode.NewBuilder(claim)
		list = nil
		for b.Budget().Room() >= 0 {
			list = Append(b, list, 0)
		}
	})
	// A block of an eighth of the limit is always allowed, and the list may have doubled once more than fits.
	if nodes := len(list) * decode.NodeSize; nodes < limit/8 || nodes > 2*limit {
		t.Errorf("the list grew to %d values, whose nodes take %d bytes; the limit is %d", len(list), nodes, limit)
	}
}
