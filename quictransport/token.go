package quictransport

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// MaxAddresses is the most that a Token holds.
const MaxAddresses = 8

const (
	tokenPrefix   = "SAVESCOPE"
	tokenVersion  = 1
	tokenCheckLen = 4
	maxTokenText  = 16 << 10
	maxTokenName  = 256
	maxAddressLen = 262     // the longest host name, and a port
	lastExpiry    = 1 << 37 // in the year 6325
)

var tokenEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// Secret is what admits the holder of a Token.
type Secret [16]byte

// NewSecret returns a random one.
func NewSecret() (s Secret) {
	_, _ = rand.Read(s[:]) // documented never to fail
	return s
}

// Token is an invite: all that a node needs to find another, recognise it and be let in.
type Token struct {
	ID        ID
	Name      string
	Addresses []string
	Secret    Secret
	Expires   time.Time // to the second, and only for show: the inviter's clock decides
	Mode      string    // that the joiner takes: both, send or receive
	Collects  bool      // the inviter is a collector
}

type tokenBody struct {
	_         struct{} `cbor:",toarray"`
	ID        ID
	Secret    Secret
	Expires   int64
	Mode      string
	Collects  bool
	Name      string
	Addresses []string
}

// Encode writes the token as one word of letters and digits.
func (t Token) Encode() (string, error) {
	if err := t.check(); err != nil {
		return "", err
	}
	body, err := cbor.Marshal(tokenBody{
		ID: t.ID, Secret: t.Secret, Expires: t.Expires.Unix(), Mode: t.Mode,
		Collects: t.Collects, Name: t.Name, Addresses: t.Addresses,
	})
	return seal(append([]byte{tokenVersion}, body...)), err
}

func seal(content []byte) string {
	sum := sha256.Sum256(content)
	return strings.ToLower(tokenPrefix + tokenEncoding.EncodeToString(slices.Concat(content, sum[:tokenCheckLen])))
}

// Why a text is not a token. None repeats the text, which may be nearly a secret.
var (
	errNotToken = errors.New(`that is not an invite, which is one long word that starts with "savescope"; ` +
		`"savescope invite DIR" on the other machine prints one`)
	errTokenTypo = errors.New("the invite is mistyped or cut short: its checksum does not match; " +
		"copy the whole of it again")
	errTokenVersion = errors.New("the invite was made by a newer savescope; update this one")
)

// ParseToken reads a token in any letter case, and skips whatever is not a letter or a digit.
func ParseToken(text string) (Token, error) {
	if len(text) > maxTokenText {
		return Token{}, errNotToken
	}
	plain, ok := strings.CutPrefix(strings.ToUpper(strings.Map(dropSeparator, text)), tokenPrefix)
	if !ok {
		return Token{}, errNotToken
	}
	plain = lookalikes.Replace(plain)
	sealed, err := tokenEncoding.DecodeString(plain)
	// The decoder overlooks spare bits and characters at the end, where a typo may be.
	if err != nil || len(sealed) <= tokenCheckLen || tokenEncoding.EncodeToString(sealed) != plain {
		return Token{}, errTokenTypo
	}
	content := sealed[:len(sealed)-tokenCheckLen]
	if sum := sha256.Sum256(content); !bytes.HasSuffix(sealed, sum[:tokenCheckLen]) {
		return Token{}, errTokenTypo
	} else if content[0] != tokenVersion {
		return Token{}, errTokenVersion
	}
	var b tokenBody
	err = cbor.Unmarshal(content[1:], &b)
	t := Token{
		ID: b.ID, Name: b.Name, Addresses: b.Addresses, Secret: b.Secret,
		Expires: time.Unix(b.Expires, 0), Mode: b.Mode, Collects: b.Collects,
	}
	if err == nil {
		err = t.check()
	}
	if err != nil {
		return Token{}, fmt.Errorf("the invite cannot be used: %w; ask for a new one", err)
	}
	return t, nil
}

func (t Token) check() error {
	switch {
	case len(t.Addresses) == 0 || len(t.Addresses) > MaxAddresses:
		return fmt.Errorf("an invite holds from 1 to %d addresses, not %d", MaxAddresses, len(t.Addresses))
	case !slices.Contains([]string{"both", "send", "receive"}, t.Mode):
		return fmt.Errorf("%.20q is not a mode to join in", t.Mode)
	case len(t.Name) > maxTokenName:
		return errors.New("the inviter's name is too long")
	case t.Expires.Unix() < 0 || t.Expires.Unix() > lastExpiry:
		return errors.New("the expiry is out of range")
	}
	for _, address := range t.Addresses {
		if err := CheckAddress(address); err != nil {
			return err
		}
	}
	return nil
}

// CheckAddress says what is wrong with an address for a Token.
func CheckAddress(address string) error {
	host, port, err := splitAddress(address)
	odd := func(r rune) bool { return dropSeparator(r) < 0 && !strings.ContainsRune(".-_:%", r) }
	if err != nil || host == "" || port == 0 || len(address) > maxAddressLen || strings.ContainsFunc(host, odd) {
		return fmt.Errorf("%.80q is not an address to dial; give HOST:PORT, as in deck.local:47474", address)
	}
	return nil
}
