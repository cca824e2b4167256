package tree

import "slices"

const (
	// maxEdits bounds the search for an alignment, whose memory grows with its square.
	maxEdits = 1024
	// stepsEach bounds its time, for each element. Only a list that repeats itself, or has little left of itself, needs
	// more.
	stepsEach = 64
)

// align returns pairs of equal elements, in order, such that few changes explain the rest.
func align(a, b []uint64) []pair {
	pairs, ok := shortestEdit(a, b)
	if !ok && len(a)+len(b) <= largestIndex {
		pairs = uniqueAnchors(a, b)
	}
	if len(a) != len(b) {
		return pairs
	}
	// In a list of fixed length, such as flags or counts, values change in place; do not explain that as shifting.
	inPlace := make([]pair, 0, len(a)+1) // its caller adds one
	for i := range a {
		if a[i] == b[i] {
			inPlace = append(inPlace, pair{i, i})
		}
	}
	if len(a)-len(inPlace) <= cost(pairs, len(a), len(b)) {
		return inPlace
	}
	return pairs
}

// cost is how many elements an alignment reports as added, removed or changed.
func cost(pairs []pair, lenA, lenB int) (n int) {
	from := pair{-1, -1}
	for _, p := range pairs {
		n += max(p.before-from.before, p.after-from.after) - 1
		from = p
	}
	return n + max(lenA-from.before, lenB-from.after) - 1
}

// shortestEdit is Myers' algorithm: round d holds, for each diagonal, how far into a it gets with d edits.
func shortestEdit(a, b []uint64) ([]pair, bool) {
	var rounds [][]int
	// start returns where in a diagonal i of round d begins, and the diagonal of round d-1 that it came from.
	start := func(d, i int) (x, from int) {
		switch {
		case d == 0:
			return 0, 0
		case i == 0, i < d && rounds[d-1][i-1] < rounds[d-1][i]:
			return rounds[d-1][i], i
		}
		return rounds[d-1][i-1] + 1, i - 1
	}
	for d, steps := 0, stepsEach*(len(a)+len(b)); d < maxEdits && steps >= 0; d++ {
		rounds = append(rounds, make([]int, d+1))
		for i := range d + 1 {
			x, _ := start(d, i)
			k, began := 2*i-d, x
			for x < len(a) && x-k < len(b) && a[x] == b[x-k] {
				x++
			}
			steps -= 1 + x - began
			rounds[d][i] = x
			if x != len(a) || x-k != len(b) {
				continue
			}
			pairs := make([]pair, 0, min(len(a), len(b))+1)
			for ; d >= 0; d-- {
				first, from := start(d, i)
				for x := rounds[d][i] - 1; x >= first; x-- {
					pairs = append(pairs, pair{x, x - (2*i - d)})
				}
				i = from
			}
			slices.Reverse(pairs)
			return pairs, true
		}
	}
	return nil, false
}

// uniqueAnchors pairs the elements that occur once on each side, which is quick however much has changed.
func uniqueAnchors(a, b []uint64) []pair {
	type seen struct{ inA, inB, at int }
	counts := map[uint64]seen{}
	for i, h := range a {
		counts[h] = seen{counts[h].inA + 1, 0, i}
	}
	for _, h := range b {
		s := counts[h]
		s.inB++
		counts[h] = s
	}
	var pairs []pair
	for j, h := range b {
		if s := counts[h]; s.inA == 1 && s.inB == 1 {
			pairs = append(pairs, pair{s.at, j})
		}
	}
	return inOrder(pairs)
}
