package replica

import (
	"crypto/sha256"

	"savescope/engine/envelope"
)

// byPrecedence orders concurrent versions the same way on every node, the winner last. That is the newest, but a blank
// file loses to any other: a node that has lost its history cannot tell that a crash emptied it, and offers it as good.
func byPrecedence(a, b Version) int {
	switch aBlank, bBlank := a.blank(), b.blank(); {
	case aBlank == bBlank:
		return byAge(a, b)
	case aBlank:
		return -1
	}
	return 1
}

func whyItLoses(theirs, ours Version) string {
	if byAge(theirs, ours) > 0 {
		return "it is empty or all zeros; kept in history"
	}
	return "ours is newer; kept in history"
}

// blank reports whether the content is empty or all zeros. It goes by the size and the hash, which every node has of
// every version, so that all nodes agree.
func (v Version) blank() bool {
	sum, zeros := sha256.New(), make([]byte, 32<<10)
	for left := v.Size; left > 0; left -= int64(len(zeros)) {
		sum.Write(zeros[:min(left, int64(len(zeros)))])
	}
	return envelope.Hash(sum.Sum(nil)) == v.Hash
}
