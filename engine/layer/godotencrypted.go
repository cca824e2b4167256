package layer

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
)

// What Godot's open_encrypted_with_pass writes: the magic, the payload's MD5 and length, and the payload in
// whole blocks of AES-256. Godot 3 has a mode after the magic, and uses ECB; Godot 4 has an IV after the length, and
// uses CFB.
const (
	gdecMagic  = "GDEC"
	gdecMagic3 = gdecMagic + "\x01\x00\x00\x00"
	gdecName   = "Godot's encrypted file"
)

type gdec struct {
	magic  string
	ivSize int
	block  cipher.Block
}

func unwrapGodotEncrypted(data []byte, opts Options) (unwrapped, error) {
	if !bytes.HasPrefix(data, []byte(gdecMagic)) || isText(data) {
		return unwrapped{}, errOther
	}
	g := gdec{magic: gdecMagic, ivSize: aes.BlockSize}
	if bytes.HasPrefix(data, []byte(gdecMagic3)) {
		g = gdec{magic: gdecMagic3}
	}
	start := len(g.magic) + md5.Size + 8 + g.ivSize
	if len(data) < start {
		return unwrapped{}, endsEarly(gdecName, data)
	}
	sum, length := data[len(g.magic):][:md5.Size], binary.LittleEndian.Uint64(data[len(g.magic)+md5.Size:])
	padded := length + -length%aes.BlockSize
	switch {
	case length > math.MaxUint32:
		return unwrapped{}, errOther
	case length > uint64(opts.MaxPayload):
		return unwrapped{}, errTooLarge
	case padded > uint64(len(data)-start):
		return unwrapped{}, endsEarly(gdecName, data)
	case opts.Password == nil:
		return unwrapped{}, ErrNoPassword
	}
	err := opts.takeCopies(1, int(padded))
	if err != nil {
		return unwrapped{}, err
	}
	if g.block, err = gdecCipher(opts.Password); err != nil {
		return unwrapped{}, err
	}
	inner := unwrapped{payload: g.decrypt(data[start-g.ivSize:start], data[start:][:padded])[:length], keyed: true}
	if md5.Sum(inner.payload) != [md5.Size]byte(sum) {
		return unwrapped{}, ErrWrongPassword
	}
	if padded == uint64(len(data)-start) {
		inner.proved, inner.wrap, inner.note = true, g.wrap, data[start-g.ivSize:start]
	}
	return inner, nil
}

func gdecCipher(p *Password) (cipher.Block, error) {
	key := md5.Sum([]byte(p.text))
	return aes.NewCipher(hex.AppendEncode(nil, key[:]))
}

func (g gdec) decrypt(iv, body []byte) []byte {
	plain := slices.Clone(body)
	if g.ivSize > 0 {
		//nolint:staticcheck // the mode is Godot's choice
		cipher.NewCFBDecrypter(g.block, iv).XORKeyStream(plain, plain)
		return plain
	}
	for block := range slices.Chunk(plain, aes.BlockSize) {
		g.block.Decrypt(block, block)
	}
	return plain
}

func (g gdec) wrap(payload []byte) ([]byte, error) {
	iv := make([]byte, g.ivSize)
	_, _ = rand.Read(iv) // documented never to fail
	return g.encrypt(iv, payload), nil
}

func joinGodotEncrypted(iv, payload []byte, opts Options) (file []byte, err error) {
	g := gdec{magic: gdecMagic, ivSize: len(iv)}
	if len(iv) == 0 {
		g.magic = gdecMagic3
	} else if len(iv) != aes.BlockSize {
		return nil, errRecipe
	}
	if g.block, err = gdecCipher(opts.Password); err != nil {
		return nil, err
	}
	if err := opts.takeCopies(2, len(payload)); err != nil {
		return nil, err
	}
	return g.encrypt(iv, payload), nil
}

func (g gdec) encrypt(iv, payload []byte) []byte {
	sum := md5.Sum(payload)
	body := slices.Concat(payload, make([]byte, -len(payload)&(aes.BlockSize-1)))
	if g.ivSize > 0 {
		cipher.NewCFBEncrypter(g.block, iv).XORKeyStream(body, body) //nolint:staticcheck // the mode is Godot's choice
	} else {
		for block := range slices.Chunk(body, aes.BlockSize) {
			g.block.Encrypt(block, block)
		}
	}
	return slices.Concat([]byte(g.magic), sum[:], binary.LittleEndian.AppendUint64(nil, uint64(len(payload))), iv, body)
}
