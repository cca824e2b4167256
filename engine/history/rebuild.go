package history

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
	"go.etcd.io/bbolt"

	"savescope/engine/delta"
	"savescope/engine/durable"
	"savescope/engine/envelope"
)

// batchSize bounds the memory of one transaction of a rebuild.
const batchSize = 16 << 20

// builder writes a new index beside the old one.
type builder struct {
	index   *index
	files   *blobDir
	counter *Counter // It stays empty, since a new index counts from zero.

	tx      *bbolt.Tx
	pending int                    // about how many bytes tx holds
	named   map[envelope.Hash]bool // the files that the index names, each of them once
	made    []blob
}

// writeIndex writes a new index under a temporary name. Nothing else changes until the builder's swapIn is called.
func writeIndex(s *inventory, plans []*slotPlan, id identity) (_ *builder, err error) {
	path := filepath.Join(s.dir, indexFile)
	x := newIndex(s.dir)
	x.identity = id
	if err := errors.Join(durable.Tidy(path), os.MkdirAll(x.blobs, 0o700)); err != nil {
		return nil, err
	}
	if err := x.openBolt(path+durable.TempSuffix, bbolt.Options{NoSync: true}); err != nil {
		return nil, errors.Join(err, durable.Tidy(path))
	}
	b := &builder{index: x, files: newBlobDir(x), counter: newCounter(x), named: map[envelope.Hash]bool{}}
	if err = b.fill(s, plans); err != nil && b.tx != nil && b.tx.DB() != nil {
		err = errors.Join(err, b.tx.Rollback())
	}
	if err = errors.Join(err, x.db.Sync(), x.db.Close()); err != nil {
		return nil, errors.Join(err, durable.Tidy(path), b.removeMadeFiles())
	}
	return b, nil
}

func (b *builder) removeMadeFiles() error {
	var paths []string
	for _, made := range b.made {
		paths = append(paths, b.files.pathOf(made.File))
	}
	return removeLoose(paths)
}

func (b *builder) fill(s *inventory, plans []*slotPlan) (err error) {
	b.tx, err = b.index.db.Begin(true)
	if err != nil {
		return err
	}
	if err := prepare(b.tx, b.index.identity); err != nil {
		return err
	}
	restarted := map[string]bool{}
	for _, p := range plans {
		restarted[p.slot] = p.unrelated || p.renumbered
		if err := b.putSlot(p); err != nil {
			return err
		}
	}
	for _, e := range s.extras {
		// Progress is counted in version numbers. Without it the uploads are made again, under the same keys.
		if _, slot, _ := bytes.Cut(e.key, []byte{0}); restarted[string(slot)] {
			continue
		}
		bucket, err := b.tx.CreateBucketIfNotExists([]byte(e.bucket))
		if err != nil {
			return err
		}
		if err := bucket.Put(e.key, e.value); err != nil {
			return err
		}
	}
	if err := put(b.tx, metaBucket, nodeKey, s.meta()); err != nil {
		return err
	}
	return b.tx.Commit()
}

func (b *builder) edit(slot string, size int, fn func(*edit) error) (err error) {
	e := &edit{slot: slot, fn: fn}
	if err := e.apply(b.tx, b.files, b.counter); err != nil {
		return err
	}
	b.pending += size
	if b.pending < batchSize {
		return nil
	}
	if err := b.tx.Commit(); err != nil {
		return err
	}
	b.pending = 0
	b.tx, err = b.index.db.Begin(true)
	return err
}

func (b *builder) putSlot(p *slotPlan) error {
	const entrySize = 1 << 10
	depths := map[envelope.Hash]int{}
	for _, hash := range p.order {
		stored, err := b.blobOf(p, p.chosen[hash], depths)
		if err != nil {
			return err
		}
		depths[hash] = stored.Depth
		err = b.edit(p.slot, entrySize+len(stored.Bytes), func(e *edit) error { return e.putBlob(hash, stored) })
		if err != nil {
			return err
		}
	}
	p.last = cached{}
	for _, v := range p.versions {
		if err := b.edit(p.slot, entrySize, func(e *edit) error { return e.putEntry(v.Entry) }); err != nil {
			return err
		}
	}
	return put(b.tx, slotsBucket, []byte(p.slot), p.record)
}

// blobOf returns the candidate as it was stored, where the new index can take it so, and otherwise a new keyframe.
func (b *builder) blobOf(p *slotPlan, c *candidate, depths map[envelope.Hash]int) (stored blob, err error) {
	stored.link = c.link
	stored.Depth = 0
	if !c.Base.IsZero() {
		stored.Depth = depths[c.Base] + 1
	}
	if versions := p.byHash[c.hash]; len(versions) > 0 {
		stored.Hint = hintOf(versions[0].Entry)
	}
	usable := stored.Depth <= maxChain && c.path == "" && c.bytes == nil
	switch {
	case usable && c.File.IsZero():
		stored.Bytes, err = p.payload(c)
		return stored, err
	case usable && !b.named[c.File]:
		b.named[c.File] = true
		return stored, nil
	}
	data, err := p.load(c.hash)
	if err != nil {
		return stored, err
	}
	stored, err = b.files.storeIfLarge(p.slot, c.hash, len(data), blob{link{Hint: stored.Hint}, delta.Compress(data)})
	if !stored.File.IsZero() {
		b.made = append(b.made, stored)
	}
	return stored, err
}

// swapIn makes the new index history.db, having moved the old one to keep unless that is "". After a crash between
// the two, the next Open finds the index missing, and rebuilds it from the one that was kept.
// Windows renames no file that a command is peeking at, so robustio waits for that.
func (b *builder) swapIn(keep string) error {
	path := filepath.Join(b.index.dir, indexFile)
	if keep != "" {
		if err := robustio.Rename(path, keep); err != nil {
			return err
		}
	}
	if err := robustio.Rename(path+durable.TempSuffix, path); err != nil {
		return err
	}
	if err := durable.SyncDir(b.index.dir); err != nil {
		return err
	}
	return b.files.unmark(b.made)
}
