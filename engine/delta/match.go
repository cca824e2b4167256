package delta

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
)

const (
	keyLen = 16 // bytes hashed for each entry of the index
	// A copy has to pay for its operation, and for breaking up inserts that compress well together.
	// One that carries on near the previous copy costs less than one from far away.
	minNearCopy = 12
	minFarCopy  = 32
	nearby      = 256
)

// index finds where a run of bytes occurs in the base.
type index struct {
	table []uint32 // offset in the base, plus 1
	shift int
}

// newIndex enters every 16th offset of a large base. It enters more of a small base, where that costs little time, and
// every 64th of a base past 4 MiB, whose index would otherwise outgrow the processor's cache.
func newIndex(base []byte) index {
	stride := min(16, 1+len(base)>>15) << min(2, bits.Len(uint(len(base)>>21)))
	size := bits.Len(uint(len(base)/stride)) + 1
	ix := index{make([]uint32, 1<<size), 64 - size}
	for i := 0; i+keyLen <= len(base); i += stride {
		ix.table[ix.hash(base[i:])] = uint32(i + 1)
	}
	return ix
}

func (ix index) hash(b []byte) uint64 {
	const odd1, odd2 = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F
	low, high := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])
	return (low*odd1 + bits.RotateLeft64(high*odd2, 29)) * odd1 >> ix.shift
}

// match is a run that the target has at offset at, and the base at offset from.
type match struct{ at, from, length int }

// operations yields inserts and copies that make target out of base.
func operations(base, target []byte) iter.Seq[operation] {
	return func(yield func(operation) bool) {
		ix := newIndex(base)
		done, end := 0, 0 // how much of the target is covered; where the last copy ended in the base
		for at := 0; at+minNearCopy <= len(target); {
			best := extend(base, target, done, at, end+at-done) // an overwrite that kept its length
			if at+keyLen <= len(target) {
				m := extend(base, target, done, at, int(ix.table[ix.hash(target[at:])])-1)
				if m.length > best.length && (m.length >= minFarCopy || max(m.from-end, end-m.from) < nearby) {
					best = m
				}
			}
			if best.length < minNearCopy {
				// Hurry through what has nothing in common. An odd step still meets the index's offsets.
				at += 1 + min((at-done)>>10, 32)*2
				continue
			}
			if !yield(operation{target[done:best.at], int64(best.from), int64(best.length)}) {
				return
			}
			done, end = best.at+best.length, best.from+best.length
			at = done
		}
		if done < len(target) {
			yield(operation{target[done:], int64(end), 0})
		}
	}
}

// extend grows a match both ways from target[at] and base[from], but not back past target[floor].
func extend(base, target []byte, floor, at, from int) match {
	if from < 0 || from+8 > len(base) ||
		binary.LittleEndian.Uint64(base[from:]) != binary.LittleEndian.Uint64(target[at:]) {
		return match{}
	}
	length := commonPrefix(base[from:], target[at:])
	for at > floor && from > 0 && base[from-1] == target[at-1] {
		at, from, length = at-1, from-1, length+1
	}
	return match{at, from, length}
}

func commonPrefix(a, b []byte) int {
	const block = 128
	n, limit := 0, min(len(a), len(b))
	for n+block <= limit && bytes.Equal(a[n:n+block], b[n:n+block]) {
		n += block
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// Resembles guesses from a few samples whether a tenth or more of the target is in the base. It takes a fraction of a
// Diff's time.
func Resembles(base, target []byte) bool {
	const samples, enough = 32, 2
	found := 0
	for i := 0; i < samples && found < enough; i++ {
		sample := target[len(target)/(2*samples)*(2*i+1):]
		if bytes.Contains(base, sample[:min(len(sample), keyLen)]) {
			found++
		}
	}
	return found == enough
}
