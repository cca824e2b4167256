//go:build unix

package slot

import (
	"os"

	"golang.org/x/sys/unix"

	"savescope/engine/internal/sqlitefile"
)

// isLocked reports whether another process holds a lock that keeps out one of this kind. It takes no lock itself.
// A file system that has no locks says no.
func isLocked(f *os.File, against int16, from, length int64) bool {
	lock := unix.Flock_t{Type: against, Start: from, Len: length}
	return unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// hasAnyLock is true during a transaction, and for as long as a connection has a write-ahead log open.
func hasAnyLock(f *os.File) bool { return isLocked(f, unix.F_WRLCK, 0, 0) }

// isLockedForWriting reports whether a connection has the exclusive lock, which it needs to change the file.
func isLockedForWriting(f *os.File) bool {
	const readersAt, readers = sqlitefile.LockOffset + 2, 510
	return isLocked(f, unix.F_RDLCK, readersAt, readers)
}
