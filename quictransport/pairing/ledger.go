package pairing

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"savescope/engine/durable"
	"savescope/quictransport"
)

const (
	ledgerVersion = 1
	lockTimeout   = 30 * time.Second
	lockRetry     = 5 * time.Millisecond
	// keepExpired is how long an expired invite can still be told from one that was never made.
	keepExpired = 90 * 24 * time.Hour
)

// ledger is a node's invites.json. It has only the hashes of the secrets.
type ledger struct {
	Version  int      `json:"version"`
	Invites  []invite `json:"invites"`  // that this node made
	Accepted []string `json:"accepted"` // the hashes of those by which it joined others
}

type invite struct {
	Hash    string    `json:"hash"`
	Expires time.Time `json:"expires"`
	Uses    int       `json:"uses"`    // that are left
	Pending []string  `json:"pending"` // ids that have spent a use, and may not be peers yet
	Barred  []string  `json:"barred"`  // ids that it has admitted once, or that were revoked since it was made
}

func (i invite) open(now time.Time) bool { return i.Uses > 0 && now.Before(i.Expires) }

func (i *invite) bar(id string) {
	i.Pending = slices.DeleteFunc(i.Pending, func(other string) bool { return other == id })
	if !slices.Contains(i.Barred, id) {
		i.Barred = append(i.Barred, id)
	}
}

func hashOf(secret quictransport.Secret) string {
	sum := sha256.Sum256(secret[:])
	return hex.EncodeToString(sum[:])
}

func (p Pairer) ledgerFile() string { return filepath.Join(p.State, "invites.json") }

// CheckVersion returns an error if a newer release wrote the ledger. It takes no lock, and leaves any other fault of
// the file to be reported when the ledger is used.
func (p Pairer) CheckVersion() error {
	var head struct {
		Version int `json:"version"`
	}
	data, err := robustio.ReadFile(p.ledgerFile())
	if err == nil && json.Unmarshal(data, &head) == nil && head.Version > ledgerVersion {
		return fmt.Errorf("%s was written by a newer savescope; upgrade savescope", p.ledgerFile())
	}
	return nil
}

func (p Pairer) ledgerLock() *flock.Flock { return flock.New(filepath.Join(p.State, "invites.lock")) }

// Tidy removes what a save of the ledger left when it failed or was killed, unless one is under way.
func (p Pairer) Tidy() error {
	leftover, lock := p.ledgerFile()+durable.TempSuffix, p.ledgerLock()
	if _, err := os.Lstat(leftover); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if free, err := lock.TryLock(); !free {
		return err
	}
	return errors.Join(robustio.RemoveAll(leftover), lock.Unlock())
}

// withLedger runs fn while no other goroutine or process can change the ledger. Changes last only if fn saves them.
func withLedger[T any](p Pairer, fn func(*ledger) (T, error)) (result T, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := p.ledgerLock()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return result, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if err := p.CheckVersion(); err != nil {
		return result, err
	}
	l := ledger{Version: ledgerVersion}
	data, err := robustio.ReadFile(p.ledgerFile())
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		const advice = "deleting it cancels the invites, and keeps the peers"
		return result, fmt.Errorf("read %s: %w; %s", p.ledgerFile(), err, advice)
	}
	return fn(&l)
}

// changeLedger is withLedger for a change that cannot fail.
func (p Pairer) changeLedger(change func(*ledger)) error {
	_, err := withLedger(p, func(l *ledger) (struct{}, error) {
		change(l)
		return struct{}{}, p.saveLedger(l)
	})
	return err
}

// saveLedger leaves the old content or the new, whatever happens. The caller has the lock.
func (p Pairer) saveLedger(l *ledger) error {
	data, err := json.Marshal(l, jsontext.WithIndent("  "))
	if err == nil {
		err = durable.WriteFile(p.ledgerFile(), append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("save the invites: %w", err)
	}
	return nil
}
