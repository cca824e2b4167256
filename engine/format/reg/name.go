package reg

import (
	"strconv"
	"strings"

	"savescope/engine/internal/ascii"
)

const hashMark = "_h"

// hashedName returns the name under which Unity stores a key. The registry ignores case, and the hash does not.
func hashedName(key string) string {
	hash := uint32(5381)
	for i := range len(key) {
		hash = hash*33 ^ uint32(int8(key[i]))
	}
	return key + hashMark + strconv.FormatUint(uint64(hash), 10)
}

// prefName takes Unity's hash off a name, and reports whether it had one. The hash of a name that is not ASCII is
// not checked, since the export may have changed the name's bytes.
func prefName(name string) (string, bool) {
	at := strings.LastIndex(name, hashMark)
	if at < 0 {
		return name, false
	}
	key := name[:at]
	_, err := strconv.ParseUint(name[at+len(hashMark):], 10, 32)
	if err == nil && (hashedName(key) == name || !ascii.Only(key)) {
		return key, true
	}
	return name, false
}
