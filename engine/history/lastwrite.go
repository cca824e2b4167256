package history

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"
)

// lastWrite describes the index as it was after our last write to it. It is kept in a file of its own, since an index
// cannot tell by itself that it is an older copy, or another index. After a crash it may lag behind the index, but it
// is never ahead.
type lastWrite struct {
	ID          string `cbor:"1,keyasint"`
	Transaction uint64 `cbor:"2,keyasint"`
	Stamp       stamp  `cbor:"3,keyasint"`
	Fault       string `cbor:"4,keyasint,omitempty"` // damage that was met while the index was open
	Copied      bool   `cbor:"5,keyasint,omitempty"` // each of its labelled versions has its copy
}

// stamp changes whenever a file is written.
type stamp struct {
	Size     int64 `cbor:"1,keyasint"`
	Modified int64 `cbor:"2,keyasint"`
}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

func (w lastWrite) exists() bool { return w.Transaction > 0 }

// readLastWrite returns the zero value if the file is absent, or if a crash left it incomplete.
func readLastWrite(dir string) (lastWrite, error) {
	data, err := os.ReadFile(filepath.Join(dir, lastWriteFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return lastWrite{}, err
	}
	var w lastWrite
	rest, decodeErr := cbor.UnmarshalFirst(data, &w)
	sum := crc32.ChecksumIEEE(data[:len(data)-len(rest)])
	if whole := decodeErr == nil && len(rest) >= crc32.Size && binary.BigEndian.Uint32(rest) == sum; !whole {
		return lastWrite{}, nil
	}
	return w, nil
}

// writeTo writes in place and does not sync, since it follows every commit.
func (w lastWrite) writeTo(file *os.File) error {
	data, err := cbor.Marshal(w)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0)
	return err
}

// contradicts says why an index is not the one that was last written, or returns "".
func (w lastWrite) contradicts(id identity, transaction uint64) string {
	switch {
	case !w.exists():
		return ""
	case w.ID == id.ID && transaction < w.Transaction:
		return olderCopy
	case w.ID == id.ID:
		return w.Fault
	case id.ID != "" && id.Replaces == w.ID: // it has just been rebuilt
		return ""
	}
	return otherFile
}

// describes reports whether the tree of a damaged index is that of the last transaction. If one of the two root pages
// is lost, only the lastWrite can show that the lost one was the older.
func (w lastWrite) describes(src *source) bool {
	root, id := src.pages.root, src.head.identity
	if !src.pages.bothRoots {
		return root.valid && w.ID == id.ID && w.Transaction == root.transaction
	}
	w.Fault = ""
	return w.contradicts(id, root.transaction) == ""
}
