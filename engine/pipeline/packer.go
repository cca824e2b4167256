package pipeline

import (
	"cmp"
	"errors"
	"fmt"

	"savescope/engine/layer"
)

// Why a save cannot be read. Errors wrap these, or fs.ErrNotExist.
var (
	ErrDamaged         = errors.New("it is damaged")
	ErrNoPassword      = layer.ErrNoPassword
	ErrWrongPassword   = layer.ErrWrongPassword
	ErrUnauthenticated = errors.New("it has no HMAC, so anyone could have written it")
	ErrNewer           = layer.ErrNewer
)

// Layers say how plain bytes become a file. With none, the file is those bytes.
type Layers struct {
	Gzip bool
	// Password, if set, encrypts with AES-256-CBC and authenticates with HMAC-SHA256.
	Password string
	// AuthenticateOnly leaves out the encryption: anyone can read the save, but not alter it.
	AuthenticateOnly bool
	// AllowUnauthenticated lets a reader with a Password take files with no HMAC, such as older saves.
	AllowUnauthenticated bool
	MaxSize              int64 // of a file and of its plain bytes; default 512 MiB
}

// Packer takes bytes through Layers and back. It stretches each key once, and is safe for concurrent use.
type Packer struct {
	layers   Layers
	password *layer.Password
}

// NewPacker returns a Packer.
func NewPacker(layers Layers) (*Packer, error) {
	if layers.AuthenticateOnly && layers.Password == "" {
		return nil, errors.New("authenticating needs a password")
	}
	layers.MaxSize = cmp.Or(layers.MaxSize, layer.DefaultMaxPayload)
	return &Packer{layers, layer.NewPassword(layers.Password)}, nil
}

// Pack returns the file for some plain bytes.
func (p *Packer) Pack(plain []byte) ([]byte, error) { return p.pack(plain, startStopwatch()) }

func (p *Packer) pack(plain []byte, w *stopwatch) (file []byte, err error) {
	file = plain
	var sealing layer.Sealing
	// Bare bytes that look like a layer of ours get one, or Unpack would take theirs off.
	if p.layers.Gzip || p.password == nil && (layer.IsGzip(plain) || layer.IsSealed(plain)) {
		file, err = layer.Gzip(file)
		if err != nil {
			return nil, err
		}
		sealing |= layer.Gzipped
		w.lap("gzip", len(file))
	}
	if p.password != nil {
		stage := "hmac"
		if !p.layers.AuthenticateOnly {
			stage, sealing = "encrypt", sealing|layer.Encrypted
		}
		file, err = p.password.Seal(file, sealing)
		if err != nil {
			return nil, err
		}
		w.lap(stage, len(file))
	}
	if size := int64(max(len(plain), len(file))); size > p.layers.MaxSize { // it could not be read again
		return nil, fmt.Errorf("%d bytes is past the limit of %d", size, p.layers.MaxSize)
	}
	return file, nil
}

// Unpack returns a file's plain bytes. It goes by the file, not by the Layers' Gzip and AuthenticateOnly.
func (p *Packer) Unpack(file []byte) ([]byte, error) {
	if p.password != nil && !p.layers.AllowUnauthenticated && !layer.IsSealed(file) {
		return nil, ErrUnauthenticated
	}
	return p.unpack(file)
}

func (p *Packer) unpack(file []byte) (plain []byte, err error) {
	plain, gzipped := file, layer.IsGzip(file)
	if layer.IsSealed(file) {
		var sealing layer.Sealing
		plain, sealing, err = p.password.Unseal(file)
		gzipped = sealing&layer.Gzipped != 0
	}
	if err == nil && gzipped {
		plain, err = layer.Gunzip(plain, p.layers.MaxSize)
	}
	if errors.As(err, new(*layer.BrokenError)) {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return plain, err
}
