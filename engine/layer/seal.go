package layer

import (
	"crypto/aes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// A sealed file is the pipeline's own: a header, a body, an HMAC of both, and a CRC of all three.
// The CRC needs no key, so anyone can tell damage from a wrong password. docs/embedding.md has the layout.
const (
	sealMagic   = "\x89SCOPE\r\n"
	sealVersion = 1
	sealHeader  = 56
	sealTrailer = sha256.Size + crc32.Size

	sealRounds           = 600_000
	minRounds, maxRounds = 1_000, 5_000_000
)

// Sealing is what a sealed file's header says of its body.
type Sealing uint8

// The flags of a Sealing.
const (
	Encrypted Sealing = 1 << iota
	Gzipped           // by whoever sealed it, as opposed to being a gzip file to begin with
)

type header struct {
	Magic   [len(sealMagic)]byte
	Version uint8
	Sealing Sealing
	_       [2]byte
	Rounds  uint32
	Salt    [16]byte
	IV      [aes.BlockSize]byte
	Length  uint64 // of the body
}

// ErrNewer means that a file is whole, but was written by a later release.
var ErrNewer = errors.New("a later release wrote it")

// IsSealed reports whether data is surely a sealed file, though perhaps one that is cut inside its
// magic or has one byte of it changed. Those must be found damaged, not taken for bare bytes.
func IsSealed(data []byte) bool {
	if len(data) < len(sealMagic) {
		return len(data) >= len(sealMagic)/2 && string(data) == sealMagic[:len(data)]
	}
	wrong := 0
	for i := range len(sealMagic) {
		if data[i] != sealMagic[i] {
			wrong++
		}
	}
	return wrong <= 1
}

// Seal authenticates a body and, if the Sealing says so, encrypts it under a new IV.
func (p *Password) Seal(body []byte, sealing Sealing) ([]byte, error) {
	return p.seal(body, header{Sealing: sealing, Rounds: sealRounds, Salt: p.salt})
}

func (p *Password) seal(body []byte, h header) ([]byte, error) {
	if h.Sealing&Encrypted != 0 {
		_, _ = rand.Read(h.IV[:]) // documented never to fail
	}
	return p.sealUnder(body, h)
}

// sealUnder uses the header's IV.
func (p *Password) sealUnder(body []byte, h header) ([]byte, error) {
	keys, err := p.stretched(stretch{h.Salt, h.Rounds})
	if err != nil {
		return nil, err
	}
	file := make([]byte, sealHeader, sealHeader+len(body)+aes.BlockSize+sealTrailer)
	if h.Sealing&Encrypted == 0 {
		file = append(file, body...)
	} else if file, err = encryptCBC(file, keys.cipher, h.IV[:], body); err != nil {
		return nil, err
	}
	h.Magic, h.Version, h.Length = [len(sealMagic)]byte([]byte(sealMagic)), sealVersion, uint64(len(file)-sealHeader)
	if _, err := binary.Encode(file, binary.BigEndian, h); err != nil {
		return nil, err
	}
	file = append(file, authenticate(keys.mac, file)...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file)), nil
}

// Unseal returns the body of a sealed file. It decrypts nothing until the HMAC holds. p may be nil.
func (p *Password) Unseal(file []byte) ([]byte, Sealing, error) {
	h, err := readHeader(file)
	if err != nil {
		return nil, 0, err
	}
	body, err := p.unseal(file, h)
	return body, h.Sealing, err
}

// readHeader checks all that needs no key. Every later version keeps the length and the CRC where they are.
func readHeader(file []byte) (h header, err error) {
	if _, err := binary.Decode(file, binary.BigEndian, &h); err != nil || len(file) < sealHeader+sealTrailer {
		return h, &BrokenError{fmt.Sprintf("the sealed file ends early at byte %d", len(file))}
	}
	if h.Version == sealVersion && (h.Rounds < minRounds || h.Rounds > maxRounds) {
		const cause = "the sealed file asks for %d rounds, where %d to %d are allowed"
		return h, &BrokenError{fmt.Sprintf(cause, h.Rounds, minRounds, maxRounds)}
	}
	end := len(file) - crc32.Size
	switch body := uint64(len(file) - sealHeader - sealTrailer); {
	case body < h.Length:
		return h, &BrokenError{fmt.Sprintf("the sealed file ends early at byte %d", len(file))}
	case body > h.Length, string(h.Magic[:]) != sealMagic,
		crc32.ChecksumIEEE(file[:end]) != binary.BigEndian.Uint32(file[end:]):
		return h, &BrokenError{"the sealed file fails its checksum"}
	case h.Version != sealVersion, h.Sealing&^(Encrypted|Gzipped) != 0:
		return h, fmt.Errorf("%w (sealed format %d, flags %#x); upgrade", ErrNewer, h.Version, h.Sealing)
	}
	return h, nil
}

func (p *Password) unseal(file []byte, h header) ([]byte, error) {
	signed := file[:len(file)-sealTrailer]
	if p == nil && h.Sealing&Encrypted == 0 {
		return signed[sealHeader:], nil
	} else if p == nil {
		return nil, ErrNoPassword
	}
	keys, err := p.stretched(stretch{h.Salt, h.Rounds})
	switch {
	case err != nil:
		return nil, err
	case !hmac.Equal(authenticate(keys.mac, signed), file[len(signed):][:sha256.Size]):
		return nil, ErrWrongPassword
	case h.Sealing&Encrypted == 0:
		return signed[sealHeader:], nil
	}
	body, err := decryptCBC(keys.cipher, h.IV[:], signed[sealHeader:])
	if err != nil { // the key is right, so its writer was at fault
		return nil, &BrokenError{err.Error()}
	}
	return body, nil
}

func unwrapEncrypted(data []byte, opts Options) (unwrapped, error) {
	const flags = len(sealMagic) + 1
	if len(data) > flags && Sealing(data[flags])&Encrypted == 0 {
		return unwrapped{}, errOther
	}
	return unwrapAuthenticated(data, opts)
}

func unwrapAuthenticated(data []byte, opts Options) (inner unwrapped, err error) {
	if !IsSealed(data) {
		return inner, errOther
	}
	h, err := readHeader(data)
	inner.proved = !errors.As(err, new(*BrokenError))
	if err != nil {
		return inner, err
	}
	password := opts.Password
	if opts.ProofOnly {
		password = nil
	}
	if password != nil && h.Sealing&Encrypted != 0 {
		if err := opts.takeCopies(1, len(data)); err != nil {
			return inner, err
		}
	}
	inner.payload, err = password.unseal(data, h)
	if password != nil {
		inner.keyed = true
		inner.wrap = func(payload []byte) ([]byte, error) { return password.seal(payload, h) }
		inner.note = append(appendNumber([]byte{byte(h.Sealing)}, int(h.Rounds)), h.Salt[:]...)
		if h.Sealing&Encrypted != 0 {
			inner.note = append(inner.note, h.IV[:]...)
		}
	}
	return inner, err
}

func joinSealed(note, payload []byte, opts Options) ([]byte, error) {
	r := noteReader{rest: note}
	h := header{Sealing: Sealing(r.number(int(Encrypted | Gzipped))), Rounds: uint32(r.number(maxRounds))}
	copy(h.Salt[:], r.bytes(len(h.Salt)))
	if h.Sealing&Encrypted != 0 {
		copy(h.IV[:], r.bytes(len(h.IV)))
	}
	if r.failed || h.Rounds < minRounds {
		return nil, errRecipe
	}
	if err := opts.takeCopies(1, len(payload)); err != nil {
		return nil, err
	}
	return opts.Password.sealUnder(payload, h)
}
