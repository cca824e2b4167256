// Package slot reads a game's folder, and is the only code that writes a save into one.
// It knows the rules for names, and nothing of formats, history or peers.
package slot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

// Errors that callers tell apart.
var (
	ErrFolderGone = errors.New("the folder is gone or was replaced; put it back, or make an empty one, and try again")
	ErrSpecial    = errors.New("links and special files are skipped")
	ErrTooLarge   = errors.New("the file is too large")
	ErrLocked     = errors.New("the game has it locked")
	ErrDirectory  = error(directoryError{})
)

// directoryError is ErrSpecial in other words.
type directoryError struct{}

func (directoryError) Error() string { return "it is a directory here, not a file; rename one of them" }
func (directoryError) Unwrap() error { return ErrSpecial }

// Folder is one directory. If another takes its place, every method fails with ErrFolderGone.
// It holds no handle between calls, and opens files so that a game can write, rename and delete them meanwhile.
type Folder struct {
	path string
	info fs.FileInfo

	links Links
}

// Open returns the directory that is at dir now.
func Open(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	return &Folder{path: dir, info: info}, errors.Join(err, root.Close())
}

// Identity names the directory in a way that lasts across restarts, and differs for a replacement.
func (f *Folder) Identity() string { return identity(f.path, f.info) }

// Check returns ErrFolderGone if the folder is no longer in its place.
func (f *Folder) Check() error { return f.in(".", false, func(*os.Root) error { return nil }) }

// in runs fn on a directory of the folder, which it reaches through no link but one that it was told to follow.
func (f *Folder) in(dir string, create bool, fn func(*os.Root) error) (err error) {
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return fmt.Errorf("%w (%v)", ErrFolderGone, err) //nolint:errorlint // the cause must not read as one missing file
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	if info, err := root.Stat("."); err != nil || !os.SameFile(info, f.info) {
		return ErrFolderGone
	}
	if dir == "." {
		return fn(root)
	}
	reached := "."
	for part := range strings.SplitSeq(dir, "/") {
		reached = path.Join(reached, part)
		next, err := enter(root, part, create)
		if errors.Is(err, ErrSpecial) && f.links.names(reached) {
			next, err = f.follow(reached)
		}
		if err != nil {
			return err
		}
		err, root = root.Close(), next
		if err != nil {
			return err
		}
	}
	return fn(root)
}

func enter(root *os.Root, name string, create bool) (*os.Root, error) {
	info, err := root.Lstat(name)
	switch {
	case create && errors.Is(err, fs.ErrNotExist):
		err = makeDir(root, name)
	case err != nil, info.IsDir():
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s: %w", name, ErrSpecial)
	case create:
		err = fmt.Errorf("%s is a file here, not a directory", name)
	default:
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	return root.OpenRoot(name)
}

// Stamp is what a rescan compares: if it is unchanged, the content very likely is too.
type Stamp struct {
	Size     int64  `cbor:"1,keyasint,omitempty"`
	Modified int64  `cbor:"2,keyasint,omitempty"` // nanoseconds since 1970
	Changed  int64  `cbor:"3,keyasint,omitempty"` // the inode's own time, which no program can set; 0 where there is none
	Inode    uint64 `cbor:"4,keyasint,omitempty"`
}

func stampOf(info fs.FileInfo) Stamp {
	changed, inode := inodeOf(info)
	return Stamp{info.Size(), info.ModTime().UnixNano(), changed, inode}
}

// Touched returns when the file was last changed in any way, as far as its times tell.
func (s Stamp) Touched() time.Time { return time.Unix(0, max(s.Modified, s.Changed)) }

// Entry is a name in the folder.
type Entry struct {
	Name    string
	Stamp   Stamp
	Dir     bool
	Special bool // a link, a device, a pipe or a socket
	// Unfollowed says why a link to a directory is not followed. One that is followed counts as a directory.
	Unfollowed string
}

func (f *Folder) entryOf(name string, info fs.FileInfo) Entry {
	entry := Entry{Name: name, Stamp: stampOf(info), Dir: info.IsDir()}
	if entry.Dir || info.Mode().IsRegular() {
		return entry
	}
	entry.Dir, entry.Unfollowed = f.describeLink(name)
	entry.Special = !entry.Dir
	return entry
}

// Stat describes a name.
func (f *Folder) Stat(name string) (entry Entry, err error) {
	err = f.in(path.Dir(name), false, func(dir *os.Root) error {
		info, err := dir.Lstat(path.Base(name))
		if err == nil {
			entry = f.entryOf(name, info)
		}
		return err
	})
	return entry, err
}

// List returns what a directory holds.
func (f *Folder) List(dir string) (entries []Entry, err error) {
	err = f.in(dir, false, func(root *os.Root) error {
		found, err := fs.ReadDir(root.FS(), ".")
		for _, e := range found {
			info, err := e.Info()
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
			entries = append(entries, f.entryOf(path.Join(dir, e.Name()), info))
		}
		return err
	})
	return entries, err
}

// File is one reading of a file.
type File struct {
	Data     []byte
	Stamp    Stamp
	Unsteady bool // it changed while it was read
	Torn     bool // it is a SQLite database that holds part of a transaction
}

// Read reads a regular file of at most limit bytes.
func (f *Folder) Read(name string, limit int64) (File, error) { return f.Reread(name, limit, nil) }

// Reread is Read, but gives known itself for Data if that is what the file holds.
func (f *Folder) Reread(name string, limit int64, known []byte) (file File, err error) {
	err = f.in(path.Dir(name), false, func(dir *os.Root) error {
		file, err = read(dir, path.Base(name), limit, known)
		return err
	})
	if lockedOut(err) {
		err = ErrLocked
	}
	return file, err
}

// ReadStart reads up to so many bytes from the start of a regular file.
func (f *Folder) ReadStart(name string, most int64) (file File, err error) {
	err = f.in(path.Dir(name), false, func(dir *os.Root) error {
		return inspect(dir, path.Base(name), func(open *os.File, stamp Stamp) error {
			file.Stamp = stamp
			file.Data, err = content(open, min(stamp.Size, most), nil)
			return err
		})
	})
	if lockedOut(err) {
		err = ErrLocked
	}
	return file, err
}

// InUse reports whether a file that was read with this stamp has changed since, or is open for writing, which is
// not known on macOS. Ask seldom: for some microseconds, a game that opens the file and will not wait is refused.
func (f *Folder) InUse(name string, read Stamp) bool {
	return f.in(path.Dir(name), false, func(dir *os.Root) error { return idle(dir, path.Base(name), read) }) != nil
}

// idle returns ErrChanged for a file that is in use.
func idle(dir *os.Root, name string, read Stamp) error {
	err := inspect(dir, name, func(f *os.File, now Stamp) error {
		if now != read || hasWriter(f) {
			return ErrChanged
		}
		// A writer may have come and gone between the two questions.
		info, err := f.Stat()
		if err == nil && stampOf(info) != read {
			return ErrChanged
		}
		return err
	})
	if lockedOut(err) {
		return ErrChanged
	}
	return err
}

func read(dir *os.Root, name string, limit int64, known []byte) (file File, err error) {
	err = inspect(dir, name, func(f *os.File, before Stamp) error {
		if file.Stamp = before; before.Size > limit {
			return ErrTooLarge
		}
		var err error
		if file.Data, err = content(f, before.Size, known); err != nil {
			return err
		}
		// Asked between the stamps: with no journal now, a transaction that touched what was read has moved them.
		midway := rollbackJournal.beside(dir, name)
		after, err := f.Stat()
		if err == nil {
			file.Unsteady = stampOf(after) != before
			file.Torn = midway || file.Unsteady && bytes.HasPrefix(file.Data, []byte(SQLiteSignature))
		}
		return err
	})
	return file, err
}

func content(f *os.File, size int64, known []byte) ([]byte, error) {
	if same, err := holds(f, size, known); err != nil || same && known != nil {
		return known, err
	}
	data := make([]byte, size)
	n, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// holds compares a file of some size with data, a piece at a time.
func holds(f *os.File, size int64, data []byte) (bool, error) {
	if size != int64(len(data)) {
		return false, nil
	}
	buf := make([]byte, min(len(data), 64<<10))
	for offset := 0; offset < len(data); offset += len(buf) {
		n, err := f.ReadAt(buf, int64(offset))
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		} else if !bytes.Equal(buf[:n], data[offset:min(len(data), offset+len(buf))]) {
			return false, nil
		}
	}
	return true, nil
}

// inspect opens a regular file for fn.
func inspect(dir *os.Root, name string, fn func(*os.File, Stamp) error) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return ErrDirectory
	}
	if !info.Mode().IsRegular() {
		return ErrSpecial
	}
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // in case it has just become a pipe
	if err != nil {
		return err
	}
	if info, err = f.Stat(); err == nil {
		err = fn(f, stampOf(info))
	}
	return errors.Join(err, f.Close())
}
