package savefile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"savescope/engine/slot"
)

const (
	lockTimeout = 2 * time.Minute
	lockRetry   = 10 * time.Millisecond
)

// WithLock runs fn while no other command of this user is replacing the file. Fn must not wait for a person.
//
// The lock is one of 256 empty files among the user's temporary ones. A lock on the save could make the game's open
// fail, and one on its folder is how a node says that it runs there.
func WithLock(path string, fn func() error) error {
	path = followLinks(path)
	sum := sha256.Sum256([]byte(slot.Fold(filepath.Base(path)))) // the same by every way to the folder
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("savescope-%d-%02x.lock", os.Getuid(), sum[0])))
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	_, err := lock.TryLockContext(ctx, lockRetry)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another savescope command is still changing %s; try again when it has finished", path)
	} else if err != nil {
		return fmt.Errorf("keep other commands from %s: %w; set TMPDIR to a folder that can be written", path, err)
	}
	return errors.Join(fn(), lock.Unlock())
}
