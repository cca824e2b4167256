package quictransport

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/rogpeppe/go-internal/robustio"

	"savescope/engine/durable"
)

// tempPattern follows a key's name while it is being written.
const tempPattern = ".*.new"

// Identity is a node's private key.
type Identity struct{ key ed25519.PrivateKey }

// NewIdentity returns a new key.
func NewIdentity() Identity {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // documented never to fail
	return Identity{ed25519.NewKeyFromSeed(seed)}
}

// LoadIdentity reads the key in a PKCS #8 PEM file, which it creates if there is none.
// Processes that do so at the same time all get the same key.
func LoadIdentity(path string) (Identity, error) {
	data, err := robustio.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := NewIdentity().create(path); err != nil {
			return Identity{}, fmt.Errorf("create the node's key: %w", err)
		}
		data, err = robustio.ReadFile(path)
	}
	if err != nil {
		return Identity{}, fmt.Errorf("read the node's key: %w", err)
	}
	if block, _ := pem.Decode(data); block != nil {
		parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok && err == nil {
			return Identity{key}, tidyKey(path)
		}
	}
	return Identity{}, fmt.Errorf("%s is not an Ed25519 key; upgrade savescope if a newer one wrote it, "+
		"or else put it back from a backup, or delete it and give peers the new id", path)
}

// create links the finished file into place, so that it is never seen partial and never replaces another.
func (i Identity) create(path string) (err error) {
	der, err := x509.MarshalPKCS8PrivateKey(i.key)
	if err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+tempPattern)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, robustio.RemoveAll(f.Name())) }()
	_, err = f.Write(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	err = os.Link(f.Name(), path)
	if err != nil {
		_, err = os.Lstat(path) // If it is there, another process has made the key.
	}
	if errors.Is(err, fs.ErrNotExist) { // The file system has no links, as exFAT has none.
		err = robustio.Rename(f.Name(), path)
	}
	if err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(path)) // or a power cut could take back a key whose id has been given out
}

// tidyKey finishes a create that was killed, now that there is a key.
func tidyKey(path string) error {
	dir := filepath.Dir(path)
	temps, err := fs.Glob(os.DirFS(dir), "*"+tempPattern)
	for _, temp := range temps {
		if !strings.HasPrefix(temp, filepath.Base(path)+".") {
			continue
		}
		if err = errors.Join(err, durable.SyncDir(dir)); err == nil {
			_ = os.Remove(filepath.Join(dir, temp)) // its maker may be alive, and then removes it
		}
	}
	return err
}

// ID returns the key's fingerprint.
func (i Identity) ID() ID { return idOf(i.key.Public().(ed25519.PublicKey)) }

// certificate wraps the key as TLS requires. Only the key in it means anything to a peer.
func (i Identity) certificate() (tls.Certificate, error) {
	template := &x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, i.key.Public(), i.key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: i.key}, err
}

// resetKey is the same in every run, which lets a restarted node end its peers' old connections at once.
func (i Identity) resetKey() *quic.StatelessResetKey {
	key := quic.StatelessResetKey(sha256.Sum256(append([]byte("savescope stateless reset"), i.key.Seed()...)))
	return &key
}
