package defold

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
)

// hashPrefix starts the text of a hash. The file does not have the name that it was made from.
const hashPrefix = "hash:"

func spellHash(hash uint64) string { return fmt.Sprintf("%s%016x", hashPrefix, hash) }

// parseHash undoes spellHash.
func parseHash(text string) (hash uint64, ok bool) {
	digits, marked := strings.CutPrefix(text, hashPrefix)
	hash, err := strconv.ParseUint(digits, 16, 64)
	return hash, marked && len(digits) == 16 && err == nil
}

// hashOf returns what hash(name) is in a game's script. It is the engine's own form of MurmurHash2A, with 64 bits.
func hashOf(name string) uint64 {
	const factor, shift = 0xc6a4a7935bd1e995, 47
	var hash uint64
	mix := func(word uint64) {
		word *= factor
		word ^= word >> shift
		hash = hash*factor ^ word*factor
	}
	padded := append([]byte(name), make([]byte, 8-len(name)%8)...)
	for at := 0; at < len(padded); at += 8 {
		mix(binary.LittleEndian.Uint64(padded[at:]))
	}
	mix(uint64(len(name)))
	hash ^= hash >> shift
	hash *= factor
	return hash ^ hash>>shift
}
