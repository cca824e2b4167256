package sqlitefile

import "bytes"

// Equivalent reports whether two files are equal, or are the same database apart from what is in its free pages.
// SQLite does not journal a free page, so a transaction that is rolled back leaves its bytes there.
func Equivalent(a, b []byte) bool {
	h, ok := ReadHeader(a)
	if !ok || len(a) != len(b) || len(a)%h.PageSize != 0 {
		return bytes.Equal(a, b)
	}
	free := h.freeLeaves(a)
	for n := uint32(1); int(n) < len(free); n++ {
		if !free[n] && !bytes.Equal(page(a, h.PageSize, n), page(b, h.PageSize, n)) {
			return false
		}
	}
	return true
}

// freeLeaves marks, by number, the pages whose content means nothing. The trunk pages that list them are not marked.
func (h Header) freeLeaves(db []byte) []bool {
	const leavesAt = 8
	free := make([]bool, len(db)/h.PageSize+1)
	next := h.firstTrunk
	for range free { // A damaged list may loop.
		trunk := page(db, h.PageSize, next)
		if trunk == nil || int64(number(trunk, 4)) > int64(h.PageSize-leavesAt)/4 {
			break
		}
		for i := range int(number(trunk, 4)) {
			if leaf := number(trunk, leavesAt+4*i); leaf > 1 && int64(leaf) < int64(len(free)) {
				free[leaf] = true
			}
		}
		next = number(trunk, 0)
	}
	return free
}
