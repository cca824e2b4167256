package history

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

const (
	maxChain  = 32        // deltas between keyframes, which bounds the work to bring a version back
	maxInline = 128 << 10 // a larger blob is a file of its own, written outside the index's one writer
)

// Content is a version's bytes, on their way into history.
type Content struct {
	Hash  envelope.Hash
	Data  []byte
	Like  envelope.Hash // stored content that Data probably resembles
	Patch replica.Patch // a delta that is known to give Data, if one is at hand
}

// blob is stored content: a zstd keyframe, or a copy/insert delta against Base.
type blob struct {
	link
	Bytes []byte `cbor:"4,keyasint,omitempty"`
}

// link is all of a blob but its bytes.
type link struct {
	Size  int64         `cbor:"1,keyasint"`
	Base  envelope.Hash `cbor:"2,keyasint,omitzero"`
	Depth int           `cbor:"3,keyasint,omitempty"` // at least the deltas since the keyframe
	// File names the file that holds the bytes, if they are not in the index. A file never changes.
	File     envelope.Hash `cbor:"5,keyasint,omitzero"`
	FileSize int64         `cbor:"6,keyasint,omitempty"`
	Tail     int64         `cbor:"7,keyasint,omitempty"` // how much of the file is its description
	Hint     hint          `cbor:"8,keyasint,omitzero"`
}

// hint repeats a little of the entry with which content was stored, in case that is lost. The first release stored none.
type hint struct {
	Number int    `cbor:"1,keyasint,omitempty"`
	Role   Role   `cbor:"2,keyasint,omitempty"`
	Damage string `cbor:"3,keyasint,omitempty"`
	Time   int64  `cbor:"4,keyasint,omitempty"`
}

func hintOf(e Entry) hint { return hint{e.Number, e.Role, e.Version.Damage, e.Time} }

func (b blob) length() int { return len(b.Bytes) + int(b.FileSize) }

// Has reports whether this content is stored for the slot.
func (s *Store) Has(slot string, hash envelope.Hash) (bool, error) {
	_, err := s.blob(slot, hash)
	if lost(err) {
		return false, nil
	}
	return err == nil, err
}

// lost tells content that is gone for good from an error that may pass.
func lost(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) }

// Cached returns content that is in memory. The caller must not change it.
func (s *Store) Cached(slot string, hash envelope.Hash) ([]byte, bool) {
	return s.cache.get(slot, hash)
}

// Trim lets go of all but a few contents in memory.
func (s *Store) Trim() { s.cache.trim() }

// Load returns content, checked against its hash. The caller must not change it.
func (s *Store) Load(slot string, hash envelope.Hash) ([]byte, error) {
	if data, ok := s.cache.get(slot, hash); ok {
		return data, nil
	}
	data, err := s.rebuild(slot, hash, func(h envelope.Hash) ([]byte, bool) { return s.cache.get(slot, h) })
	if err == nil {
		s.cache.put(slot, hash, data)
	}
	return data, err
}

// Reader reads a slot's contents from the stored bytes alone, fastest in order. It leaves the cache to the sync path.
type Reader struct {
	s    *Store
	slot string
	last cached
}

// Reader returns one, for one goroutine.
func (s *Store) Reader(slot string) *Reader { return &Reader{s: s, slot: slot} }

// Load is as the Store's.
func (r *Reader) Load(hash envelope.Hash) ([]byte, error) {
	data, err := r.s.rebuild(r.slot, hash, func(h envelope.Hash) ([]byte, bool) { return r.last.data, h == r.last.hash })
	if err == nil {
		r.last = cached{hash, data}
	}
	return data, err
}

// rebuild follows a chain back to its keyframe, or to content that is known.
// Once it has met damage, no new version is built on what memory still holds.
func (s *Store) rebuild(slot string, hash envelope.Hash, known func(envelope.Hash) ([]byte, bool)) ([]byte, error) {
	data, chain, err := s.chain(slot, hash, known)
	if len(chain) > 0 {
		s.cache.makeRoom(slot, chain[0].Size)
	}
	var spare []byte // two buffers take turns, however long the chain
	for i, b := range slices.Backward(chain) {
		base := data
		if b.Base.IsZero() {
			data, err = delta.Decompress(b.Bytes, b.Size)
		} else {
			data, err = delta.CopyInsert{}.ApplyInto(spare, base, b.Bytes, b.Size)
		}
		if i < len(chain)-1 { // the first base is not ours to write over
			spare = base
		}
		if err != nil {
			err = fmt.Errorf("%w (%w)", ErrDamaged, err)
			break
		}
	}
	if err == nil && envelope.Sum(data) != hash {
		err = ErrDamaged
	}
	if errors.Is(err, ErrDamaged) {
		s.cache.forget(slot)
		s.health.noteDamage(slot)
	}
	if err != nil {
		return nil, fmt.Errorf("%s@%s: %w", slot, hash.Short(), err)
	}
	return data, nil
}

func (s *Store) chain(slot string, hash envelope.Hash, known func(envelope.Hash) ([]byte, bool)) (start []byte, chain []blob, err error) {
	s.relinking.RLock()
	defer s.relinking.RUnlock()
	for {
		b, err := s.blob(slot, hash)
		if err == nil && !b.File.IsZero() {
			b.Bytes, err = readPayload(s.blobPath(b.File), b.link)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, ErrNotFound) && len(chain) > 0:
			return nil, nil, fmt.Errorf("%w (a part of them is missing)", ErrDamaged)
		case err != nil:
			return nil, nil, err
		case len(chain) > maxChain, b.Size < 0, b.Size > maxSize:
			return nil, nil, ErrDamaged
		}
		if chain, hash = append(chain, b), b.Base; hash.IsZero() {
			return nil, chain, nil
		} else if data, ok := known(hash); ok {
			return data, chain, nil
		}
	}
}

// maxSize is past any setting, and so what only damage can claim.
const maxSize = 2 << 30

// encode returns the blob to store, having written its file if it needs one. If the content is there already, it returns
// that blob and false. Content that is there but damaged is stored afresh, as a keyframe, since later versions will be built on it.
func (s *Store) encode(slot string, c Content, h hint) (b blob, fresh bool, err error) {
	isDelta := false
	switch b, err = s.blob(slot, c.Hash); {
	case errors.Is(err, ErrNotFound):
		b, isDelta = s.asDelta(slot, c)
	case err != nil && !lost(err):
		return b, false, err
	case err == nil:
		if _, err := s.Load(slot, c.Hash); err == nil {
			return b, false, nil
		}
	}
	if !isDelta {
		b = blob{Bytes: delta.Compress(c.Data)}
	}
	b.Hint = h
	b, err = s.place(slot, c.Hash, len(c.Data), b)
	return b, true, err
}

// asDelta gives up on a base that it cannot read: a keyframe then starts a sound chain.
func (s *Store) asDelta(slot string, c Content) (blob, bool) {
	var codec delta.CopyInsert
	patch := c.Patch
	if patch.Encoding != codec.Name() {
		patch = replica.Patch{Base: c.Like}
	}
	base, err := s.blob(slot, patch.Base)
	if err != nil || base.Depth >= maxChain {
		return blob{}, false
	}
	baseData, err := s.Load(slot, patch.Base) // with a patch at hand too: its maker may have had the base from elsewhere
	if err != nil {
		return blob{}, false
	}
	if patch.Bytes == nil {
		// A save that is compressed or encrypted seldom shares anything with the last, and the search is on its way to the slot.
		if packed := base.FileSize*10 >= base.Size*9; packed && !delta.Resembles(baseData, c.Data) {
			return blob{}, false
		}
		patch.Bytes, _ = codec.Diff(baseData, c.Data)
	}
	return blob{link{Base: patch.Base, Depth: base.Depth + 1}, patch.Bytes}, delta.Worthwhile(len(patch.Bytes), c.Data)
}

// Mend stores content afresh if what history has of it is damaged. Its caller need not be the slot's one writer.
func (s *Store) Mend(slot string, c Content) error {
	s.filing.Lock()
	defer s.filing.Unlock()
	return s.commit(Change{Slot: slot, Contents: []Content{c}}, false)
}

func (s *Store) blob(slot string, hash envelope.Hash) (blob, error) {
	return get[blob](s, contentsBucket, key(slot, hash[:]))
}
