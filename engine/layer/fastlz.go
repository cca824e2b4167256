package layer

import (
	"errors"
	"slices"
)

// FastLZ is a run of literals and matches, each led by a byte whose top three bits are 0 for literals.
// In the first, which is always literals, they hold the level instead.
const (
	fastLZRun      = 32   // the most literals in a run
	fastLZLong     = 7    // the length that further bytes add to
	fastLZFar      = 8191 // at level 2, the distance that two more bytes add to
	fastLZMaxRatio = 255
)

var errFastLZ = errors.New("it is not FastLZ")

// expandFastLZ fills out, exactly, from a block of level 1 or 2.
func expandFastLZ(out, in []byte) error {
	if len(in) == 0 || in[0]>>5 > 1 {
		return errFastLZ
	}
	level2, size, at := in[0]>>5 == 1, 0, 0
	next := func() int { // reading past the end leaves at > len(in)
		at++
		if at > len(in) {
			return 0
		}
		return int(in[at-1])
	}
	for lead := next() % fastLZRun; at <= len(in); lead = next() {
		if lead < fastLZRun {
			if lead >= len(in)-at || lead >= len(out)-size {
				return errFastLZ
			}
			size, at = size+copy(out[size:], in[at:at+lead+1]), at+lead+1
			continue
		}
		length := lead >> 5
		for more := length == fastLZLong; more && length <= len(out); {
			b := next()
			length, more = length+b, level2 && b == 0xff
		}
		distance := lead%fastLZRun<<8 | next()
		if level2 && distance == fastLZFar {
			distance += next()<<8 | next()
		}
		length += 2
		if at > len(in) || distance >= size || length > len(out)-size {
			return errFastLZ
		}
		repeat(out[:size+length], size-distance-1, size)
		size += length
	}
	if size != len(out) {
		return errFastLZ
	}
	return nil
}

// repeat fills out from an offset on with what starts at an earlier one. The two may overlap.
func repeat(out []byte, from, to int) {
	for to < len(out) {
		to += copy(out[to:], out[from:to])
	}
}

// storeFastLZ writes only literals, which every reader takes. The game compresses again when it next saves.
func storeFastLZ(data []byte) []byte {
	var out []byte
	for run := range slices.Chunk(data, fastLZRun) {
		out = append(append(out, byte(len(run)-1)), run...)
	}
	return out
}
