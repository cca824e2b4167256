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
	// Stored says that history has it already. It then has no Data.
	Stored bool
}

// lookup returns a content that is already in memory.
type lookup func(envelope.Hash) ([]byte, bool)

// Has reports whether this content is stored for the slot.
func (c *Contents) Has(slot string, hash envelope.Hash) (bool, error) {
	_, err := c.blob(slot, hash)
	if isLost(err) {
		return false, nil
	}
	return err == nil, err
}

// isLost reports whether an error means that a content is gone for good. Other errors may be temporary.
func isLost(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDamaged) }

// Cached returns content that is in memory. The caller must not change it.
func (c *Contents) Cached(slot string, hash envelope.Hash) ([]byte, bool) {
	return c.cache.get(slot, hash)
}

// Trim drops all but a few contents from the cache.
func (c *Contents) Trim() { c.cache.trim() }

// Load returns content, checked against its hash. The caller must not change it.
func (c *Contents) Load(slot string, hash envelope.Hash) ([]byte, error) {
	if data, ok := c.cache.get(slot, hash); ok {
		return data, nil
	}
	data, err := c.assemble(slot, hash, func(h envelope.Hash) ([]byte, bool) { return c.cache.get(slot, h) })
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

// Reader returns a Reader of a slot, for use by one goroutine.
func (c *Contents) Reader(slot string) *Reader { return &Reader{contents: c, slot: slot} }

// Load returns a content, checked against its hash. The caller must not change it.
func (r *Reader) Load(hash envelope.Hash) ([]byte, error) {
	known := func(h envelope.Hash) ([]byte, bool) { return r.last.data, h == r.last.hash }
	data, err := r.contents.assemble(r.slot, hash, known)
	if err == nil {
		r.last = cached{hash, data}
	}
	return data, err
}

// assemble follows a chain back to its keyframe, or to a content that is known, and applies the deltas. If it finds
// damage it empties the slot's cache, so that no new version is built on a content that is only in memory.
func (c *Contents) assemble(slot string, hash envelope.Hash, known lookup) ([]byte, error) {
	data, chain, err := c.chain(slot, hash, known)
	if len(chain) > 0 {
		c.cache.makeRoom(slot, chain[0].Size)
	}
	var spare []byte // Two buffers are used in turn, however long the chain is.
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

func (c *Contents) chain(slot string, hash envelope.Hash, known lookup) (start []byte, chain []blob, err error) {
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
		chain = append(chain, b)
		hash = b.Base
		if hash.IsZero() {
			return nil, chain, nil
		} else if data, ok := known(hash); ok {
			return data, chain, nil
		}
	}
}

// encode returns the blob to store, and writes its file if it needs one. If the content is stored already, it returns
// that blob and false. A content that is stored but damaged is stored again as a keyframe, since later versions will be
// built on it.
func (c *Contents) encode(slot string, content Content, h hint) (b blob, fresh bool, err error) {
	isDelta := false
	switch b, err = c.blob(slot, content.Hash); {
	case content.Stored:
		return b, false, err
	case errors.Is(err, ErrNotFound):
		b, isDelta = c.asDelta(slot, content)
	case err != nil && !isLost(err):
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
	b, err = c.files.storeIfLarge(slot, content.Hash, len(content.Data), b)
	return b, true, err
}

// asDelta returns false if it cannot read the base. The content then becomes a keyframe, which starts a new chain.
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
	// The base is read even if there is a patch, since the patch's maker may have had the base from elsewhere.
	baseData, err := c.Load(slot, patch.Base)
	if err != nil {
		return blob{}, false
	}
	if patch.Bytes == nil {
		// A compressed or encrypted save seldom shares anything with the last one, and a search would delay the write.
		if packed := base.FileSize*10 >= base.Size*9; packed && !delta.Resembles(baseData, content.Data) {
			return blob{}, false
		}
		patch.Bytes, _ = codec.Diff(baseData, content.Data)
	}
	b := blob{link{Base: patch.Base, Depth: base.Depth + 1}, patch.Bytes}
	return b, patch.Worthwhile || delta.Worthwhile(len(patch.Bytes), content.Data)
}

func (c *Contents) blob(slot string, hash envelope.Hash) (blob, error) {
	return get[blob](c.index, contentsBucket, key(slot, hash[:]))
}

// filesUnchanged reports whether each file that a content is built on is there, with its size, and untouched.
func (c *Contents) filesUnchanged(slot string, hash envelope.Hash) bool {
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
		if err != nil || c.files.noteStamp(l.File, stampOf(info)) || info.Size() != l.FileSize {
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

// removeUnindexed removes the files of a commit that failed. Otherwise each attempt on a full disk would make it
// fuller. A commit that failed only in its last sync is in the index, and keeps its files.
func (c *Contents) removeUnindexed(change Change, blobs []blob) error {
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

// LoadUncached returns a version's content without pushing the head out of the cache. It is nil if it is lost.
func (c *Contents) LoadUncached(slot string, hash envelope.Hash) ([]byte, error) {
	if data, cached := c.Cached(slot, hash); cached {
		return data, nil
	}
	data, err := c.Reader(slot).Load(hash)
	if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return data, err
}
