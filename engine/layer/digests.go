package layer

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"hash"
	"hash/crc32"
	"slices"
)

// renewDigests finds each common digest of some old content in a header, and writes that of the new content over it.
// It returns where each starts and ends.
func renewDigests(header, old, content []byte) (places [][2]int) {
	if len(header) == 0 {
		return nil
	}
	for _, h := range []hash.Hash{crc32.NewIEEE(), md5.New(), sha1.New(), sha256.New()} {
		was, now := digest(h, old), digest(h, content)
		if h.Size() == crc32.Size && !bytes.Contains(header, was) { // it is a number, in either byte order
			slices.Reverse(was)
			slices.Reverse(now)
		}
		if at := bytes.Index(header, was); at >= 0 {
			copy(header[at:], now)
			places = append(places, [2]int{at, at + len(now)})
		}
	}
	return places
}

func digest(h hash.Hash, data []byte) []byte {
	h.Reset()
	h.Write(data)
	return h.Sum(nil)
}
