package engine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Whoever runs a game holds a shared lock on one file in the state directory, and names the play in another.
// The lock outlasts a restart of the node, and ends with its holder however that ends.
const (
	playLockFile = "play.lock"
	playIDFile   = "play"
)

// BeginPlay tells the folder's node that the game is running, until the result is closed.
// Games that overlap in time count as one play.
func (p Place) BeginPlay() (io.Closer, error) {
	lock := flock.New(filepath.Join(p.State, playLockFile))
	// A node that asks holds the lock for a moment, so one refusal does not show another game.
	first, err := lock.TryLock()
	for tries := 0; err == nil && !first && tries < 3; tries++ {
		time.Sleep(5 * time.Millisecond)
		first, err = lock.TryLock()
	}
	if first {
		err = errors.Join(os.WriteFile(filepath.Join(p.State, playIDFile), []byte(rand.Text()), 0o600), lock.Unlock())
	}
	if err == nil {
		err = lock.RLock()
	}
	if err != nil {
		return nil, fmt.Errorf("note that the game is running: %w", err)
	}
	return lock, nil
}

// plays tells a node which play is going on.
type plays struct {
	state  string
	asking sync.Mutex // two who asked at once would take each other for a game
}

// current returns the id of the play, or "" if no game is known to be running.
func (p *plays) current() (string, error) {
	p.asking.Lock()
	defer p.asking.Unlock()
	lock := flock.New(filepath.Join(p.state, playLockFile), flock.SetFlag(os.O_RDWR))
	switch free, err := lock.TryLock(); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("ask whether the game is running: %w", err)
	case free:
		return "", lock.Unlock()
	}
	id, err := os.ReadFile(filepath.Join(p.state, playIDFile))
	return string(id), err
}
