package history

import (
	"os"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// chainFinder picks, for each content of one slot, a candidate from which that content can be built.
type chainFinder struct {
	*inventory
	slot     string
	saves    Saves
	thorough bool // otherwise it trusts what main's tree leads to, unless that looks wiped

	chosen map[envelope.Hash]*candidate // nil for one that is being looked for, or is lost
	order  []envelope.Hash              // of those that were found, each after its base
	last   cached
}

// find reports whether the content can be built.
func (c *chainFinder) find(hash envelope.Hash) bool {
	if found, asked := c.chosen[hash]; asked {
		return found != nil
	}
	c.chosen[hash] = nil
	found := c.search(hash)
	if found != nil {
		c.chosen[hash] = found
		c.order = append(c.order, hash)
	}
	return found != nil
}

func (c *chainFinder) search(hash envelope.Hash) *candidate {
	for _, own := range []bool{true, false} {
		for _, candidate := range c.contents[hash] {
			if (candidate.slot == c.slot) == own && c.isUsable(candidate) {
				return candidate
			}
		}
	}
	data, found := c.saves.Find(c.slots[c.slot].record.File(c.slot), hash)
	if !found {
		return nil
	}
	keyframe := link{Size: int64(len(data))}
	return &candidate{contentKey: contentKey{c.slot, hash}, link: keyframe, bytes: delta.Compress(data)}
}

func (c *chainFinder) isUsable(candidate *candidate) bool {
	if !candidate.Base.IsZero() && !c.find(candidate.Base) {
		return false
	}
	if c.thorough || !candidate.inMain() || candidate.doubtful {
		_, err := c.build(candidate)
		return err == nil
	}
	if candidate.File.IsZero() {
		return true
	}
	_, err := os.Stat(c.blobPath(candidate.File))
	return err == nil
}

// load returns a content that has been found.
func (c *chainFinder) load(hash envelope.Hash) ([]byte, error) {
	if hash == c.last.hash {
		return c.last.data, nil
	}
	return c.build(c.chosen[hash])
}

func (c *chainFinder) build(candidate *candidate) (data []byte, err error) {
	if !candidate.Base.IsZero() {
		data, err = c.load(candidate.Base)
		if err != nil {
			return nil, err
		}
	}
	data, err = c.decode(candidate, data)
	if err != nil {
		return nil, err
	}
	if envelope.Sum(data) != candidate.hash || int64(len(data)) != candidate.Size {
		return nil, ErrDamaged
	}
	c.last = cached{candidate.hash, data}
	return data, nil
}

// decode returns a candidate's content, without checking it against the hash.
func (s *inventory) decode(c *candidate, base []byte) ([]byte, error) {
	stored, err := s.payload(c)
	switch {
	case err != nil:
		return nil, err
	case c.Size < 0 || c.Size > maxSize:
		return nil, ErrDamaged
	case c.Base.IsZero():
		return delta.Decompress(stored, c.Size)
	}
	return delta.CopyInsert{}.Apply(base, stored, c.Size)
}
