package history

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
	"savescope/engine/internal/durable"
)

// A file in blobs/ is deleted only if it is marked as loose and the index does not name it. The mark is an empty file
// beside it, which is made before the file is written or pruned and removed afterwards. So what a crash leaves can be
// told from the files of an index that was lost, which nothing names either.
const looseSuffix = ".loose"

// description ends a file, so that its version can be recovered with no index. The first release wrote none.
type description struct {
	Slot  string        `cbor:"1,keyasint"`
	Hash  envelope.Hash `cbor:"2,keyasint"`
	Link  link          `cbor:"3,keyasint"`
	Entry Entry         `cbor:"4,keyasint,omitzero"` // only in the copy of a labelled version
}

// A description is stored as a frame that zstd skips: its magic and length, and then the CBOR, its length and ours.
const (
	skippableFrame   = 0x184D2A50
	frameHeader      = 8
	descriptionMagic = "svsc"
	descriptionEnd   = 4 + len(descriptionMagic)
)

func (d description) encode() ([]byte, error) {
	encoded, err := cbor.Marshal(d)
	frame := binary.LittleEndian.AppendUint32(nil, skippableFrame)
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(encoded)+descriptionEnd))
	frame = binary.LittleEndian.AppendUint32(append(frame, encoded...), uint32(len(encoded)))
	return append(frame, descriptionMagic...), err
}

// readDescription returns false for a file that has none. The link that it returns has the file's sizes.
func readDescription(path string) (d description, found bool, err error) {
	const longest = 1 << 16
	file, err := os.Open(path)
	if err != nil {
		return d, false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return d, false, err
	}
	tail := make([]byte, min(info.Size(), longest))
	if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return d, false, err
	}
	end := len(tail) - descriptionEnd
	if end < frameHeader || !bytes.HasSuffix(tail, []byte(descriptionMagic)) {
		return d, false, nil
	}
	length := int64(binary.LittleEndian.Uint32(tail[end:]))
	found = length <= int64(end-frameHeader) && decoder.Unmarshal(tail[end-int(length):end], &d) == nil
	d.Link.FileSize, d.Link.Tail = info.Size(), frameHeader+length+int64(descriptionEnd)
	return d, found, nil
}

// readPayload returns a file's bytes without its description.
func readPayload(path string, l link) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if l.Tail < 0 || l.Tail > int64(len(data)) {
		return nil, ErrDamaged
	}
	return data[:int64(len(data))-l.Tail], nil
}

func (x *index) blobPath(name envelope.Hash) string { return filepath.Join(x.blobs, name.String()) }

// place moves a large blob's bytes to a file, which is loose until the caller settles it. No name is ever used twice,
// so no index can write over a file of another, or prune it.
func (x *index) place(slot string, hash envelope.Hash, size int, b blob) (blob, error) {
	b.Size = int64(size)
	if len(b.Bytes) <= maxInline {
		return b, nil
	}
	tail, err := description{Slot: slot, Hash: hash, Link: b.link}.encode()
	if err != nil {
		return b, err
	}
	rand.Read(b.File[:])
	if id, err := hex.DecodeString(x.identity.ID); err == nil {
		copy(b.File[:idSize], id)
	}
	payload := b.Bytes
	b.Bytes, b.FileSize, b.Tail = nil, int64(len(payload)+len(tail)), int64(len(tail))
	if err := markLoose(x.blobPath(b.File)); err != nil {
		return b, err
	}
	if err := durable.WriteFile(x.blobPath(b.File), payload, tail); err != nil {
		return b, err
	}
	info, err := os.Stat(x.blobPath(b.File))
	if err == nil {
		x.health.see(b.File, stampOf(info))
	}
	return b, err
}

// markLoose comes before every write to blobs/, and so makes that again if it has been removed.
func markLoose(path string) error {
	if _, err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return os.WriteFile(path+looseSuffix, nil, 0o600)
}

// makeDir does not make the state directory too: one that has been removed stays so.
func makeDir(path string) (made bool, err error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return false, err
	}
	return true, durable.SyncDir(os.Open(filepath.Dir(path)))
}

// free marks the files that a transaction is about to stop naming, and returns those that may then be deleted.
// Until a rebuilt index is repaired it deletes none that it inherited: the lost index may come back, and need them.
func (x *index) free(files []envelope.Hash) (paths []string, err error) {
	for _, name := range files {
		x.health.forget(name)
		if x.identity.Unrepaired == nil || strings.HasPrefix(name.String(), x.identity.ID) {
			paths = append(paths, x.blobPath(name))
			err = errors.Join(err, markLoose(x.blobPath(name)))
		}
	}
	if len(paths) > 0 && err == nil {
		err = durable.SyncDir(os.Open(x.blobs))
	}
	return paths, err
}

// settle takes the marks off the files of blobs that the index now names.
func (x *index) settle(blobs []blob) (err error) {
	for _, b := range blobs {
		if !b.File.IsZero() {
			err = errors.Join(err, remove(x.blobPath(b.File)+looseSuffix))
		}
	}
	return err
}

// removeLoose removes files, and then their marks.
func removeLoose(paths []string) (err error) {
	for _, path := range paths {
		removeErr := errors.Join(durable.Tidy(path), remove(path))
		if removeErr == nil {
			removeErr = remove(path + looseSuffix)
		}
		err = errors.Join(err, removeErr)
	}
	return err
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveOrphans removes the files that a crash left while they were being written or pruned, and no others.
func (s *Store) RemoveOrphans() error {
	if marked, unfinished, err := listLoose(s.blobs); err != nil || len(marked)+len(unfinished) == 0 {
		return err
	}
	s.filing.Lock() // one that is about to be referred to looks the same
	defer s.filing.Unlock()
	marked, unfinished, err := listLoose(s.blobs)
	if err != nil {
		return err
	}
	named, err := s.namedFiles()
	if err != nil {
		return err
	}
	for _, name := range unfinished {
		err = errors.Join(err, durable.Tidy(filepath.Join(s.blobs, name)))
	}
	for _, name := range marked {
		path := filepath.Join(s.blobs, name)
		if named[name] {
			err = errors.Join(err, remove(path+looseSuffix))
		} else {
			err = errors.Join(err, removeLoose([]string{path}))
		}
	}
	return err
}

// listLoose returns the names of the files that are marked, and of those whose writing never ended.
func listLoose(dir string) (marked, unfinished []string, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, f := range files {
		if name, found := strings.CutSuffix(f.Name(), looseSuffix); found {
			marked = append(marked, name)
		} else if name, found := strings.CutSuffix(f.Name(), durable.TempSuffix); found {
			unfinished = append(unfinished, name)
		}
	}
	return marked, unfinished, err
}

func (s *Store) namedFiles() (map[string]bool, error) {
	named := map[string]bool{}
	err := scan(s, contentsBucket, nil, func(_ []byte, l link, _ bool) {
		if !l.File.IsZero() {
			named[l.File.String()] = true
		}
	})
	return named, err
}

// listFiles returns the files in a directory that are named by a hash, and the names that are marked as loose.
func listFiles(dir string) (names []envelope.Hash, loose map[string]bool, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	loose = map[string]bool{}
	for _, f := range files {
		var name envelope.Hash
		if marked, found := strings.CutSuffix(f.Name(), looseSuffix); found {
			loose[marked] = true
		} else if name.UnmarshalText([]byte(f.Name())) == nil {
			names = append(names, name)
		}
	}
	return names, loose, err
}
