package layer

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
)

// paradoxLine starts a compressed save of Crusader Kings III, Victoria 3 or Imperator: SAV, a version, a kind, a random
// number, and the length of the metadata that comes between this line and the zip.
var paradoxLine = regexp.MustCompile(`^SAV[\da-f]{2}0[2-5][\da-f]{8}([\da-f]{8})(?:[\da-f]{8})?\r?\n`)

// unwrapParadox takes off what comes before the zip. The metadata is a copy for the game's menu, and stays as it is.
func unwrapParadox(data []byte, _ Options) (unwrapped, error) {
	const longestLine = 33
	match := paradoxLine.FindSubmatch(data[:min(len(data), longestLine)])
	if match == nil {
		return unwrapped{}, errOther
	}
	metadata, err := strconv.ParseUint(string(match[1]), 16, 32)
	if err != nil || metadata > uint64(len(data)-len(match[0])) {
		return unwrapped{}, errOther
	}
	start := len(match[0]) + int(metadata)
	head, archive := data[:start], data[start:]
	// A zip whose offsets count from the start of the file would look cut without its head.
	_, whole := zipEnd(archive)
	if !bytes.HasPrefix(archive, []byte(zipMagic)) || !whole && bytes.Contains(archive, []byte(zipEndMagic)) {
		return unwrapped{}, errOther
	}
	wrap := func(archive []byte) ([]byte, error) { return slices.Concat(head, archive), nil }
	return unwrapped{payload: archive, borrowed: true, wrap: wrap}, nil
}
