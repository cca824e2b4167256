package quictransport

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// ID is a node's fingerprint: the first 160 bits of the SHA-256 of its public key.
type ID [20]byte

const (
	idCheckLen = 4  // characters that catch a typo
	idLen      = 36 // characters in all
	idGroupLen = 6
)

// lookalikes reads the digits that Base32 lacks as the letters that they resemble.
var lookalikes = strings.NewReplacer("0", "O", "1", "I", "8", "B")

func idOf(key ed25519.PublicKey) ID {
	sum := sha256.Sum256(key)
	return ID(sum[:len(ID{})])
}

// String writes the id in Base32, with check characters, in groups.
func (id ID) String() string {
	check := sha256.Sum256(id[:])
	plain := base32.StdEncoding.EncodeToString(id[:]) + base32.StdEncoding.EncodeToString(check[:])[:idCheckLen]
	var groups []string
	for group := range slices.Chunk([]byte(plain), idGroupLen) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, "-")
}

// ParseID reads an id in any letter case, with or without its separators, and with 0, 1 or 8 typed for O, I or B.
func ParseID(text string) (id ID, err error) {
	plain := lookalikes.Replace(strings.ToUpper(strings.Map(dropSeparator, text)))
	const hint = `"savescope id DIR" on the other machine prints it`
	if n := len([]rune(plain)); n != idLen {
		return id, fmt.Errorf("%q is not a node id, which has %d letters and digits, not %d; %s", text, idLen, n, hint)
	}
	decoded, err := base32.StdEncoding.DecodeString(plain[:idLen-idCheckLen])
	copy(id[:], decoded)
	if err != nil || strings.Map(dropSeparator, id.String()) != plain {
		return ID{}, fmt.Errorf("the node id %q is mistyped: its check characters do not match; %s", text, hint)
	}
	return id, nil
}

func dropSeparator(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return -1
}

// Peer is a node to trust and, if it has an address, to dial.
type Peer struct {
	ID      ID
	Address string
}

// ParsePeer reads ID or ID@HOST:PORT.
func ParsePeer(text string) (peer Peer, err error) {
	id, address, dials := strings.Cut(text, "@")
	if peer.ID, err = ParseID(id); err != nil || !dials {
		return peer, err
	}
	peer.Address = strings.TrimSpace(address)
	if host, port, err := splitAddress(peer.Address); err != nil || host == "" || port == 0 {
		return peer, fmt.Errorf("%q is not an address to dial; "+
			"write the peer as ID@HOST:PORT, as in ID@deck.local:47474", address)
	}
	return peer, nil
}

// String is the inverse of ParsePeer.
func (p Peer) String() string { return strings.TrimSuffix(p.ID.String()+"@"+p.Address, "@") }

func splitAddress(address string) (host string, port uint64, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err == nil {
		port, err = strconv.ParseUint(digits, 10, 16)
	}
	return host, port, err
}
