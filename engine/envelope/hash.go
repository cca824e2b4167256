package envelope

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
)

// Hash is a SHA-256. The zero Hash means "none", and is written as an empty string.
type Hash [sha256.Size]byte

// Sum returns the SHA-256 of a file.
func Sum(data []byte) Hash { return sha256.Sum256(data) }

// PayloadSum is Sum, except that empty input has the zero Hash, as in Crystal Save's protocol.
func PayloadSum(data []byte) Hash {
	if len(data) == 0 {
		return Hash{}
	}
	return Sum(data)
}

// IsZero reports whether h is no hash.
func (h Hash) IsZero() bool { return h == Hash{} }

// Xor combines two hashes. Combining many gives the same in any order.
func (h Hash) Xor(other Hash) Hash {
	subtle.XORBytes(h[:], h[:], other[:])
	return h
}

// String returns lower-case hex.
func (h Hash) String() string {
	if h.IsZero() {
		return ""
	}
	return hex.EncodeToString(h[:])
}

// Short returns the first six characters of String.
func (h Hash) Short() string { return fmt.Sprintf("%.6s", h.String()) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	*h = Hash{}
	if len(text) != 0 && len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("a SHA-256 has 64 hex digits, not %d", len(text))
	}
	_, err := hex.Decode(h[:], text)
	return err
}
