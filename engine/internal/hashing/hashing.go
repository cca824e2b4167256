// Package hashing has the algorithms that games use for a checksum with no key.
package hashing

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"hash/adler32"
	"hash/crc32"
)

// Algorithm is one way to make a digest.
type Algorithm struct {
	Name string // as it is reported
	Size int    // of a digest, in bytes
	new  func() hash.Hash
}

// The algorithms. A digest of 32 bits is big-endian.
var (
	CRC32   = Algorithm{"CRC-32", crc32.Size, func() hash.Hash { return crc32.NewIEEE() }}
	Adler32 = Algorithm{"Adler-32", adler32.Size, func() hash.Hash { return adler32.New() }}
	MD5     = Algorithm{"MD5", md5.Size, md5.New}
	SHA1    = Algorithm{"SHA-1", sha1.Size, sha1.New}
	SHA256  = Algorithm{"SHA-256", sha256.Size, sha256.New}
	SHA384  = Algorithm{"SHA-384", sha512.Size384, sha512.New384}
	SHA512  = Algorithm{"SHA-512", sha512.Size, sha512.New}
)

// Sum returns the digest of some bytes.
func (a Algorithm) Sum(data []byte) []byte {
	h := a.new()
	h.Write(data)
	return h.Sum(nil)
}
