package history

import (
	"container/list"
	"runtime"
	"slices"
	"sync"

	"savescope/engine/envelope"
)

const (
	cacheBudget = 32 << 20
	largeSize   = 4 << 20 // Larger contents have their own lru, so that no small one pushes them out.
	idleBudget  = 4 << 20 // for all that is kept while no one saves
)

// cache holds the last two contents of each recently used slot. These are usually its head and the version before.
type cache struct {
	mu           sync.Mutex
	small, large lru
}

// lru is a set of cached slots that drops the least recently used first.
type lru struct {
	bySlot map[string]*list.Element
	recent list.List // of *cachedSlot, the latest first
	size   int
}

type cachedSlot struct {
	name     string
	contents [2]cached
}

type cached struct {
	hash envelope.Hash
	data []byte
}

func (c *cache) get(slot string, hash envelope.Hash) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if data, ok := c.small.get(slot, hash); ok {
		return data, true
	}
	return c.large.get(slot, hash)
}

func (c *cache) put(slot string, hash envelope.Hash, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(data) > largeSize {
		c.large.put(slot, hash, data)
	} else {
		c.small.put(slot, hash, data)
	}
}

// makeRoom drops the contents that a very large one is going to push out, so that their memory is free before it is
// read.
func (c *cache) makeRoom(slot string, size int64) {
	if size <= cacheBudget {
		return
	}
	c.mu.Lock()
	for name, e := range c.large.bySlot {
		if name != slot {
			c.large.remove(e)
		}
	}
	c.mu.Unlock()
	runtime.GC()
}

// contents returns a slot's cached contents, the most recently used last.
func (c *cache) contents(slot string) (contents []cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range []*lru{&c.small, &c.large} {
		if e := s.bySlot[slot]; e != nil {
			both := e.Value.(*cachedSlot).contents
			contents = append(contents, both[1], both[0])
		}
	}
	return slices.DeleteFunc(contents, func(c cached) bool { return c.hash.IsZero() })
}

func (c *cache) trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.large = lru{}
	c.small.evict(idleBudget, 0)
}

func (c *cache) forget(slot string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range []*lru{&c.small, &c.large} {
		if e := s.bySlot[slot]; e != nil {
			s.remove(e)
		}
	}
}

func (s *lru) get(slot string, hash envelope.Hash) ([]byte, bool) {
	e := s.bySlot[slot]
	if e == nil || hash.IsZero() {
		return nil, false
	}
	contents := &e.Value.(*cachedSlot).contents
	if contents[1].hash == hash {
		contents[0], contents[1] = contents[1], contents[0]
	}
	if contents[0].hash != hash {
		return nil, false
	}
	s.recent.MoveToFront(e)
	return contents[0].data, true
}

func (s *lru) put(slot string, hash envelope.Hash, data []byte) {
	if _, ok := s.get(slot, hash); ok {
		return
	}
	if s.bySlot == nil {
		s.bySlot = map[string]*list.Element{}
	}
	if s.bySlot[slot] == nil {
		s.bySlot[slot] = s.recent.PushFront(&cachedSlot{name: slot})
	}
	s.recent.MoveToFront(s.bySlot[slot])
	contents := &s.bySlot[slot].Value.(*cachedSlot).contents
	s.size += len(data) - len(contents[1].data)
	contents[0], contents[1] = cached{hash, data}, contents[0]
	s.evict(cacheBudget, 1) // the slot in use stays, however large: it is about to be sent
}

func (s *lru) evict(budget, keep int) {
	for s.size > budget && s.recent.Len() > keep {
		s.remove(s.recent.Back())
	}
}

func (s *lru) remove(e *list.Element) {
	slot := s.recent.Remove(e).(*cachedSlot)
	s.size -= len(slot.contents[0].data) + len(slot.contents[1].data)
	delete(s.bySlot, slot.name)
}
