package durable

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// SyncDir makes the renames in a directory durable. Windows flushes a directory only through a handle that may add
// files to it, which os.Open does not give.
func SyncDir(path string) error {
	if err := flush(path); err != nil {
		return &fs.PathError{Op: "flush", Path: path, Err: err}
	}
	return nil
}

func flush(path string) error {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	const addFile = windows.FILE_WRITE_DATA
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	dir, err := windows.CreateFile(name, addFile, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	err = windows.FlushFileBuffers(dir)
	if errors.Is(err, windows.ERROR_INVALID_FUNCTION) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // Some network and virtual disks have no such call.
	}
	return errors.Join(err, windows.CloseHandle(dir))
}
