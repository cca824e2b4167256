package cloud

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"

	"savescope/engine/envelope"
	"savescope/engine/slot"
)

const (
	setSuffix  = "+" // It ends the name of a set that is named after a file, and not after its directory.
	listFormat = 1
	// filesPerPart is the most files that a list has by itself, and about the most that one of its parts has.
	filesPerPart = 64

	// These bound what a list from the bucket can make us read.
	maxListObject = 1 << 20
	maxListParts  = 4096
	maxListBytes  = 64 << 20
)

// ErrBadList means that a list in the bucket cannot be used, however often it is read.
var ErrBadList = errors.New("its list of files cannot be used")

// SetFile is one file in the list of a save. With no hash, the save has no such file, though the bucket may.
type SetFile struct {
	Name   string        `json:"name"`
	SHA256 envelope.Hash `json:"sha256,omitzero"`
	Size   int64         `json:"size,omitzero"`
}

// Upload is an object and its bytes.
type Upload struct {
	Object
	Data []byte
}

// listBody is a list, or a part of one, as it is stored.
type listBody struct {
	Format int        `json:"format"`
	Files  []SetFile  `json:"files,omitempty"`
	Parts  []listPart `json:"parts,omitempty"`
}

type listPart struct {
	SHA256 envelope.Hash `json:"sha256"`
	Size   int64         `json:"size"`
}

// EncodeList returns what has to be uploaded for one save of a set, with the list itself last. list gives the set's
// name, the time and the node. The same files in the same order always give the same objects.
//
// A long list is cut into parts by the hashes of the names, so that a save shares with the one before it every part
// in which no file has changed.
func EncodeList(list Object, files []SetFile) (uploads []Upload, err error) {
	add := func(kind Kind, body listBody) error {
		body.Format = listFormat
		data, err := json.Marshal(body)
		o := Object{Slot: list.Slot} // A part is shared between saves, and between nodes.
		if kind == SetList {
			o = list
		}
		o.Kind, o.SHA256, o.Size = kind, envelope.Sum(data), int64(len(data))
		uploads = append(uploads, Upload{o, data})
		return err
	}
	whole := listBody{Files: files}
	if len(files) > filesPerPart {
		whole.Files = nil
		for _, part := range cutList(files) {
			if err := add(ListPart, listBody{Files: part}); err != nil {
				return nil, err
			}
			last := uploads[len(uploads)-1]
			whole.Parts = append(whole.Parts, listPart{last.SHA256, last.Size})
		}
	}
	err = add(SetList, whole)
	return uploads, err
}

func cutList(files []SetFile) [][]SetFile {
	count := uint32(1)
	for int(count)*filesPerPart < len(files) {
		count *= 2
	}
	parts := make([][]SetFile, count)
	for _, f := range files {
		hash := envelope.Sum([]byte(f.Name))
		i := binary.BigEndian.Uint32(hash[:]) % count
		parts[i] = append(parts[i], f)
	}
	return parts
}

// GetList returns the files of a save whose list ListSets gave. It trusts nothing in the list: every name is one that a
// slot can have, lies in the set's directory if it is named after that, and collides with no other.
func (b *Bucket) GetList(ctx context.Context, list Object) ([]SetFile, error) {
	whole, err := b.getListBody(ctx, list)
	if err != nil {
		return nil, err
	}
	if len(whole.Parts) > maxListParts {
		return nil, fmt.Errorf("%w: it has too many parts", ErrBadList)
	}
	files, read := whole.Files, int64(0)
	for _, p := range whole.Parts {
		o := Object{Kind: ListPart, SHA256: p.SHA256, Size: p.Size}
		o.Key = o.keyPrefix(b.config.root())
		part, err := b.getListBody(ctx, o)
		if err != nil {
			return nil, err
		}
		read += p.Size
		if read > maxListBytes {
			return nil, fmt.Errorf("%w: it is too long", ErrBadList)
		}
		files = append(files, part.Files...)
	}
	if err := checkNames(list.Slot, files); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadList, err)
	}
	return files, nil
}

func (b *Bucket) getListBody(ctx context.Context, o Object) (body listBody, err error) {
	if o.Size < 0 || o.Size > maxListObject {
		return body, fmt.Errorf("%w: it is too long", ErrBadList)
	}
	var data []byte
	var unusable error
	err = b.retryRead(ctx, func() (err error) {
		data, err = b.download(ctx, o)
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			unusable, err = errors.New("a part of it is no longer in the bucket"), nil
		} else if errors.Is(err, errAltered) {
			unusable, err = errors.New("it was altered or damaged"), nil
		}
		return err
	})
	if err != nil {
		return body, err
	}
	if unusable == nil {
		unusable = json.Unmarshal(data, &body)
	}
	if unusable == nil && body.Format != listFormat {
		unusable = errors.New("it is of another format; upgrade savescope")
	}
	if unusable != nil {
		return body, fmt.Errorf("%w: %w", ErrBadList, unusable)
	}
	return body, nil
}

func checkNames(set string, files []SetFile) error {
	names, dirs := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if err := slot.CheckName(f.Name); err != nil {
			return fmt.Errorf("%.200q: %w", f.Name, err)
		}
		name := slot.Fold(f.Name)
		if !strings.HasSuffix(set, setSuffix) && !strings.HasPrefix(name, slot.Fold(set)+"/") {
			return fmt.Errorf("%q is outside the set", f.Name)
		}
		if f.SHA256.IsZero() {
			continue
		}
		collides := names[name] || dirs[name]
		names[name] = true
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			collides, dirs[dir] = collides || names[dir], true
		}
		if collides {
			return fmt.Errorf("%q collides with another name", f.Name)
		}
	}
	if len(names) == 0 {
		return errors.New("it has no file")
	}
	return nil
}
