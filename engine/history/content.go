package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"go.etcd.io/bbolt"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// Contents is the part of a Store that keeps the bytes of versions, as keyframes and chains of deltas, with a cache.
type Contents struct {
	index *index
	files *blobDir
	cache cache

	chains sync.RWMutex // It is read-locked while a chain is followed, and write-locked while pruning changes chains.
}

// Content is a version's bytes, on their way into history.
type Content struct {
	Hash  envelope.Hash
	Data  []byte
	Like  envelope.Hash // stored content that Data probably resembles
	Patch replica.Patch // a delta that is known to give Data, if one is at hand
}

// Has reports whether this content is stored for the slot.
func (c *Contents) Has(slot string, hash envelope.Hash) (bool, error) {
	_, err := c.blob(slot, hash)
	if lost(err) {
		return false, nil
	}
	return err == nil, err
}

// lost tells content that is gone for good from an error that may pass.
func lost(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) }

// Cached returns content that is in memory. The caller must not change it.
func (c *Contents) Cached(slot string, hash envelope.Hash) ([]byte, bool) {
	return c.cache.get(slot, hash)
}

// Trim lets go of all but a few contents in memory.
func (c *Contents) Trim() { c.cache.trim() }

// Load returns content, checked against its hash. The caller must not change it.
func (c *Contents) Load(slot string, hash envelope.Hash) ([]byte, error) {
	if data, ok := c.cache.get(slot, hash); ok {
		return data, nil
	}
	data, err := c.rebuild(slot, hash, func(h envelope.Hash) ([]byte, bool) { return c.cache.get(slot, h) })
	if err == nil {
		c.cache.put(slot, hash, data)
	}
	return data, err
}

// Reader reads a slot's contents from the stored bytes alone, fastest in order. It leaves the cache to the sync path.
type Reader struct {
	contents *Contents
	slot     string
	last     cached
}

// Reader returns one, for one goroutine.
func (c *Contents) Reader(slot string) *Reader { return &Reader{contents: c, slot: slot} }

// Load is as the Store'c.
func (r *Reader) Load(hash envelope.Hash) ([]byte, error) {
	data, err := r.contents.rebuild(r.slot, hash, func(h envelope.Hash) ([]byte, bool) { return r.last.data, h == r.last.hash })
	if err == nil {
		r.last = cached{hash, data}
	}
	return data, err
}

// rebuild follows a chain back to its keyframe, or to content that is known.
// Once it has met damage, no new version is built on what memory still holds.
func (c *Contents) rebuild(slot string, hash envelope.Hash, known func(envelope.Hash) ([]byte, bool)) ([]byte, error) {
	data, chain, err := c.chain(slot, hash, known)
	if len(chain) > 0 {
		c.cache.makeRoom(slot, chain[0].Size)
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
		c.cache.forget(slot)
		c.index.health.noteDamage(slot)
	}
	if err != nil {
		return nil, fmt.Errorf("%s@%s: %w", slot, hash.Short(), err)
	}
	return data, nil
}

func (c *Contents) chain(slot string, hash envelope.Hash, known func(envelope.Hash) ([]byte, bool)) (start []byte, chain []blob, err error) {
	c.chains.RLock()
	defer c.chains.RUnlock()
	for {
		b, err := c.blob(slot, hash)
		if err == nil && !b.File.IsZero() {
			b.Bytes, err = readPayload(c.files.pathOf(b.File), b.link)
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

// encode returns the blob to store, having written its file if it needs one. If the content is there already, it returns
// that blob and false. Content that is there but damaged is stored afresh, as a keyframe, since later versions will be built on it.
func (c *Contents) encode(slot string, content Content, h hint) (b blob, fresh bool, err error) {
	isDelta := false
	switch b, err = c.blob(slot, content.Hash); {
	case errors.Is(err, ErrNotFound):
		b, isDelta = c.asDelta(slot, content)
	case err != nil && !lost(err):
		return b, false, err
	case err == nil:
		if _, err := c.Load(slot, content.Hash); err == nil {
			return b, false, nil
		}
	}
	if !isDelta {
		b = blob{Bytes: delta.Compress(content.Data)}
	}
	b.Hint = h
	b, err = c.files.place(slot, content.Hash, len(content.Data), b)
	return b, true, err
}

// asDelta gives up on a base that it cannot read: a keyframe then starts a sound chain.
func (c *Contents) asDelta(slot string, content Content) (blob, bool) {
	var codec delta.CopyInsert
	patch := content.Patch
	if patch.Encoding != codec.Name() {
		patch = replica.Patch{Base: content.Like}
	}
	base, err := c.blob(slot, patch.Base)
	if err != nil || base.Depth >= maxChain {
		return blob{}, false
	}
	baseData, err := c.Load(slot, patch.Base) // with a patch at hand too: its maker may have had the base from elsewhere
	if err != nil {
		return blob{}, false
	}
	if patch.Bytes == nil {
		// A save that is compressed or encrypted seldom shares anything with the last, and the search is on its way to the slot.
		if packed := base.FileSize*10 >= base.Size*9; packed && !delta.Resembles(baseData, content.Data) {
			return blob{}, false
		}
		patch.Bytes, _ = codec.Diff(baseData, content.Data)
	}
	return blob{link{Base: patch.Base, Depth: base.Depth + 1}, patch.Bytes}, delta.Worthwhile(len(patch.Bytes), content.Data)
}

func (c *Contents) blob(slot string, hash envelope.Hash) (blob, error) {
	return get[blob](c.index, contentsBucket, key(slot, hash[:]))
}

// looksStored reports whether each file that a content is built on is there, with its size, and untouched.
func (c *Contents) looksStored(slot string, hash envelope.Hash) bool {
	var files []link
	err := c.index.view(func(tx *bbolt.Tx) error {
		for range maxChain + 1 {
			var l link
			if err := decoder.Unmarshal(tx.Bucket(contentsBucket).Get(key(slot, hash[:])), &l); err != nil {
				return err
			}
			if !l.File.IsZero() {
				files = append(files, l)
			}
			if hash = l.Base; hash.IsZero() {
				return nil
			}
		}
		return ErrDamaged
	})
	sound := err == nil
	for _, l := range files {
		info, err := os.Stat(c.files.pathOf(l.File))
		if err != nil || c.files.see(l.File, stampOf(info)) || info.Size() != l.FileSize {
			sound = false
		}
	}
	return sound
}

func (c *Contents) namedFiles() (map[string]bool, error) {
	named := map[string]bool{}
	err := scan(c.index, contentsBucket, nil, func(_ []byte, l link, _ bool) {
		if !l.File.IsZero() {
			named[l.File.String()] = true
		}
	})
	return named, err
}

// withdraw removes the files of a commit that failed, or each attempt on a full disk would leave it fuller.
// A commit that failed only in its last sync is in the index, and keeps them.
func (c *Contents) withdraw(change Change, blobs []blob) error {
	var paths []string
	for i, b := range blobs {
		if _, err := c.blob(change.Slot, change.Contents[i].Hash); errors.Is(err, ErrNotFound) && !b.File.IsZero() {
			paths = append(paths, c.files.pathOf(b.File))
		}
	}
	return removeLoose(paths)
}

// changeChains runs change while no chain is being followed.
func (c *Contents) changeChains(change func() error) error {
	c.chains.Lock()
	defer c.chains.Unlock()
	return change()
}
