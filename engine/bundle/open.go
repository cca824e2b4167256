package bundle

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/slot"
)

// Where the length of an entry's name, and the name, are in a zip file's first header.
const (
	nameLengthAt = 26
	nameAt       = 30
)

var errNewer = errors.New("a newer savescope made it")

// Is reports whether a file starts as a bundle does. It is false for any other zip file, and for a file that cannot be
// read, which its next reader reports. It reads as a node does, so a game that owns the file does not notice.
func Is(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	folder, err := slot.Open(filepath.Dir(path))
	if err != nil {
		return false
	}
	file, err := folder.ReadStart(filepath.Base(path), int64(nameAt+len(markEntry)))
	start := file.Data
	return err == nil && len(start) > nameAt && bytes.HasPrefix(start, []byte("PK\x03\x04")) &&
		int(binary.LittleEndian.Uint16(start[nameLengthAt:])) == len(markEntry) && string(start[nameAt:]) == markEntry
}

// Open reads and checks a bundle's index. It keeps the file open for the contents, until Close.
func Open(path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	b, err := read(file)
	if err == nil {
		return b, nil
	}
	if errors.Is(err, errNewer) {
		err = fmt.Errorf("the bundle %s cannot be read: %w; upgrade this one", path, err)
	} else {
		err = fmt.Errorf("the bundle %s cannot be read: %w; get a new copy of it", path, err)
	}
	return nil, errors.Join(err, file.Close())
}

func read(file *os.File) (*Bundle, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	entries, err := readEntries(file, info.Size())
	if err != nil {
		return nil, err
	}
	head, err := readMark(entries[markEntry])
	if err != nil {
		return nil, err
	}
	stored, err := openContents(file, entries[contentsEntry], info.Size())
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(file.Name())
	if err != nil {
		return nil, err
	}
	b := newBundle(path, api.Copy{Kind: api.CopyBundle, Made: timeOf(head.Made), Format: head.Format})
	b.size, b.load, b.close = info.Size(), stored.load, file.Close
	reader := indexReader{bundle: b, contents: stored}
	if err := reader.read(entries[indexEntry]); err != nil {
		return nil, err
	}
	if max(stored.total, reader.total) > contentsAllowance+contentsExpansion*b.size {
		return nil, fmt.Errorf("its versions are past the limit of %d times its size", contentsExpansion)
	}
	return b, nil
}

// rationed is a file of which only so many bytes may be read.
type rationed struct {
	file io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, errors.New("it has too many entries")
	}
	return r.file.ReadAt(p, offset)
}

func readEntries(file io.ReaderAt, size int64) (map[string]*zip.File, error) {
	source := &rationed{file, maxDirectory}
	archive, err := zip.NewReader(source, size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, errors.New("it is cut short or damaged")
	} else if err != nil {
		return nil, err
	}
	source.left = math.MaxInt64
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		if entries[entry.Name] != nil {
			return nil, errors.New("two of its entries have one name")
		}
		if entry.CompressedSize64 > uint64(size) {
			return nil, errors.New("an entry is longer than the file")
		}
		entries[entry.Name] = entry
	}
	return entries, nil
}

func readMark(entry *zip.File) (head mark, err error) {
	if entry == nil || entry.UncompressedSize64 > maxLine {
		return head, errors.New("it does not name its format")
	}
	in, err := entry.Open()
	if err != nil {
		return head, err
	}
	err = errors.Join(json.UnmarshalRead(in, &head), in.Close())
	switch {
	case err != nil:
		return head, fmt.Errorf("%s: %w", markEntry, err)
	case head.Format > Format:
		return head, fmt.Errorf("%w, in format %d", errNewer, head.Format)
	case head.Format < 1:
		return head, errors.New("it does not name its format")
	}
	return head, nil
}

func openContents(file io.ReaderAt, entry *zip.File, fileSize int64) (*contents, error) {
	if entry == nil || entry.Method != zip.Store {
		return nil, errors.New("its contents are missing, or have been compressed again")
	}
	offset, err := entry.DataOffset()
	if err != nil {
		return nil, err
	}
	size := int64(entry.CompressedSize64)
	if size > fileSize-offset {
		return nil, errors.New("its contents are cut short")
	}
	return &contents{entry: io.NewSectionReader(file, offset, size), byHash: map[envelope.Hash]int{}}, nil
}
