// Package play tells a node whether its game is running. The two may be different processes, and meet only through
// files in the node's state directory.
package play

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Whoever runs a game holds a shared lock on one file in the state directory, and names the play in another.
// The lock outlasts a restart of the node, and ends with its holder however that ends.
const (
	playLockFile = "play.lock"
	playIDFile   = "play"
	endMark      = " ended" // follows the id; the file's time is then that of the end
)

// Begin tells the folder's node that the game is running, until the result is closed.
// Games that overlap in time count as one play.
func Begin(state string) (io.Closer, error) {
	lock := flock.New(filepath.Join(state, playLockFile))
	first, err := lockAlone(lock)
	if first {
		err = errors.Join(os.WriteFile(filepath.Join(state, playIDFile), []byte(rand.Text()), 0o600), lock.Unlock())
	}
	if err == nil {
		err = lock.RLock()
	}
	if err != nil {
		return nil, fmt.Errorf("note that the game is running: %w", err)
	}
	return runningGame{lock, filepath.Join(state, playIDFile)}, nil
}

// runningGame is one game's part in a play.
type runningGame struct {
	lock   *flock.Flock
	idFile string
}

// Close marks the play as ended if this was its last game.
func (g runningGame) Close() error {
	if !g.lock.RLocked() {
		return nil
	}
	if err := g.lock.Unlock(); err != nil {
		return err
	}
	last, err := lockAlone(g.lock)
	if !last {
		return err
	}
	id, err := os.ReadFile(g.idFile)
	if err == nil {
		err = os.WriteFile(g.idFile, append(id, endMark...), 0o600)
	}
	return errors.Join(err, g.lock.Unlock())
}

// lockAlone reports whether it got the lock. A node that asks holds that for a moment, so one refusal shows no game.
func lockAlone(lock *flock.Flock) (alone bool, err error) {
	for range 4 {
		if alone, err = lock.TryLock(); alone || err != nil {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	return alone, err
}

// Tracker tells a node which play is going on.
type Tracker struct {
	State string // The node's state directory.

	asking sync.Mutex // two who asked at once would take each other for a game
}

// Current returns the id of the play, or "" if no game is known to be running.
func (p *Tracker) Current() (string, error) {
	p.asking.Lock()
	defer p.asking.Unlock()
	lock := flock.New(filepath.Join(p.State, playLockFile), flock.SetFlag(os.O_RDWR))
	switch free, err := lock.TryLock(); {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("ask whether the game is running: %w", err)
	case free:
		return "", lock.Unlock()
	}
	id, err := os.ReadFile(filepath.Join(p.State, playIDFile))
	return string(id), err
}

// OfSave returns the play in which a file was saved: the current one or else, if the file is no later than its end,
// the suspected one. A play whose end nobody saw may still be going on.
func (p *Tracker) OfSave(modified time.Time, suspected string) (string, error) {
	play, err := p.Current()
	if play != "" || err != nil || suspected == "" {
		return play, err
	}
	idFile := filepath.Join(p.State, playIDFile)
	text, err := os.ReadFile(idFile)
	info, statErr := os.Stat(idFile)
	if err != nil || statErr != nil {
		return suspected, errors.Join(err, statErr)
	}
	id, ended := strings.CutSuffix(string(text), endMark)
	if id != suspected || ended && !modified.Before(info.ModTime()) {
		return "", nil
	}
	return suspected, nil
}
