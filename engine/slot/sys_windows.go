package slot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sys/windows"
)

func inodeOf(fs.FileInfo) (changed int64, inode uint64) { return 0, 0 }

// identity is the directory's file id, since NTFS gives a replacement that is made within 15 s the old creation time.
// FAT, which is known by having no access rules, has no lasting ids; there the creation time serves.
func identity(dir string, info fs.FileInfo) string {
	created := fmt.Sprint(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
	f, err := os.Open(dir)
	if err != nil {
		return created
	}
	var file windows.ByHandleFileInformation
	var features uint32
	handle := windows.Handle(f.Fd())
	fileErr := windows.GetFileInformationByHandle(handle, &file)
	volumeErr := windows.GetVolumeInformationByHandle(handle, nil, 0, nil, nil, &features, nil, 0)
	closeErr := f.Close()
	if errors.Join(fileErr, volumeErr, closeErr) != nil || features&windows.FILE_PERSISTENT_ACLS == 0 {
		return created
	}
	return fmt.Sprintf("%d-%d", file.FileIndexHigh, file.FileIndexLow)
}

var reOpenFile = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReOpenFile")

// hasWriter opens the file again without sharing it with writers, which is refused while there is one.
func hasWriter(f *os.File) bool {
	return refusesOpen(f, windows.GENERIC_READ, windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE)
}

// isOpenElsewhere asks for the right to delete the file, which SQLite shares with nobody.
func isOpenElsewhere(f *os.File) bool {
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	return hasWriter(f) || refusesOpen(f, windows.DELETE, shareAll)
}

// isLockedForWriting is never true, since Windows tells of a lock only to one who tries to take it.
func isLockedForWriting(*os.File) bool { return false }

func refusesOpen(f *os.File, access, share uintptr) bool {
	handle, _, err := reOpenFile.Call(f.Fd(), access, share, 0)
	if windows.Handle(handle) != windows.InvalidHandle {
		err = windows.CloseHandle(windows.Handle(handle))
	}
	return lockedOut(err)
}

// lockedOut reports whether a program shares the file with no reader, or has locked a part of it.
func lockedOut(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// copyOwner has nothing to do: a new file inherits its directory's access rules.
func copyOwner(*os.File, fs.FileInfo) error { return nil }

func renameAtomically(*os.Root, string, string, bool) error { return errors.ErrUnsupported }

// lockDir locks a file that stands for the directory, among this user's temporary files.
func lockDir(dir string, exclusive bool) (io.Closer, error) {
	name := filepath.Join(os.TempDir(), fmt.Sprintf("savescope-%x.lock", sha256.Sum256([]byte(Fold(dir)))))
	lock := flock.New(name)
	try := lock.TryLock
	if !exclusive {
		if _, err := os.Stat(name); err != nil {
			return nil, err
		}
		try = lock.TryRLock
	}
	ok, err := try()
	if err == nil && !ok {
		err = errLocked
	}
	return lock, err
}
