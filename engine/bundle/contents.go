package bundle

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// errLeftOut is the error for a version that a bundle lists, but has no content for.
var errLeftOut = errors.New("it could not be read when the bundle was made; try another version")

// The most contents, and bytes, that are kept for the next delta to start from. The latest is kept whatever its size.
const (
	cachedContents = 8
	cachedBytes    = 32 << 20
)

// contents reads the contents entry. Once they have all been added, it is safe for concurrent use.
type contents struct {
	entry  *io.SectionReader
	list   []content
	byHash map[envelope.Hash]int
	total  int64 // The sum of their sizes.

	mu     sync.Mutex
	recent []cached // The latest comes last.
}

type content struct {
	contentRecord
	offset int64
	depth  int // The number of deltas since a whole content.
}

type cached struct {
	place int
	data  []byte
}

// add checks the record of the next content.
func (c *contents) add(r contentRecord) error {
	next := content{contentRecord: r}
	if len(c.list) > 0 {
		last := c.list[len(c.list)-1]
		next.offset = last.offset + last.Stored
		if r.Delta {
			next.depth = last.depth + 1
		}
	}
	_, repeated := c.byHash[r.SHA256]
	switch {
	case r.SHA256.IsZero() || repeated:
		return errors.New("a content has no hash of its own")
	case r.Size < 0 || r.Size > maxContentSize:
		return fmt.Errorf("a content is past the limit of %d MiB", maxContentSize>>20)
	case r.Stored <= 0 || r.Stored > c.entry.Size()-next.offset || r.Stored > r.Size+r.Size/64+1024:
		return errors.New("a content has a wrong length")
	case r.Delta && len(c.list) == 0:
		return errors.New("a delta has no base")
	case next.depth > maxChain:
		return fmt.Errorf("a chain is past the limit of %d deltas", maxChain)
	}
	c.byHash[r.SHA256] = len(c.list)
	c.list = append(c.list, next)
	c.total += r.Size
	return nil
}

// load returns a content, checked against its hash. The caller must not change it.
func (c *contents) load(hash envelope.Hash) ([]byte, error) {
	place, found := c.byHash[hash]
	if !found {
		return nil, errLeftOut
	}
	start := place - c.list[place].depth
	base, found := c.nearest(start, place)
	if found && base.place == place {
		return base.data, nil
	} else if found {
		start = base.place + 1
	}
	data, err := c.assemble(base.data, c.list[start:place+1])
	if err == nil && (envelope.Sum(data) != hash || int64(len(data)) != c.list[place].Size) {
		err = errors.New("it does not match its hash")
	}
	if err != nil {
		return nil, fmt.Errorf("its bytes in the bundle are damaged (%w); try another version, or a new copy", err)
	}
	c.remember(cached{place, data})
	return data, nil
}

func (c *contents) assemble(data []byte, chain []content) ([]byte, error) {
	var spare []byte // Two buffers are used in turn, however long the chain is.
	for i, link := range chain {
		stored := make([]byte, link.Stored)
		_, err := c.entry.ReadAt(stored, link.offset)
		if err != nil {
			return nil, err
		}
		base := data
		if link.Delta {
			data, err = delta.CopyInsert{}.ApplyInto(spare, base, stored, link.Size)
		} else {
			data, err = delta.Decompress(stored, link.Size)
		}
		if err != nil {
			return nil, err
		}
		if i > 0 { // The first base is the cache's.
			spare = base
		}
	}
	return data, nil
}

// nearest returns the last content between two places that is in memory.
func (c *contents) nearest(first, last int) (best cached, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range c.recent {
		if one.place >= max(first, best.place) && one.place <= last {
			best, found = one, true
		}
	}
	return best, found
}

func (c *contents) remember(latest cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = append(c.recent, latest)
	size := 0
	for _, one := range c.recent {
		size += len(one.data)
	}
	for len(c.recent) > cachedContents || len(c.recent) > 1 && size > cachedBytes {
		size -= len(c.recent[0].data)
		c.recent = slices.Delete(c.recent, 0, 1)
	}
}
