package history

import (
	"cmp"
	"os"
	"slices"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// namelessDir holds the slots that are made for versions whose own slot cannot be told.
const namelessDir = "recovered/"

// oldFile is a file that nothing describes, as the first release wrote them.
type oldFile struct {
	name envelope.Hash
	size int64
	time int64         // in microseconds since 1970
	sum  envelope.Hash // of its bytes
}

// isNamedFor reports whether the first release would have given the file its name for this content. That proves a guess
// at the slot, and at a delta's base.
func (f oldFile) isNamedFor(c contentKey) bool {
	return envelope.Sum(slices.Concat(key(c.slot, c.hash[:]), f.sum[:])) == f.name
}

func (f oldFile) candidate(c contentKey, size int, base envelope.Hash) *candidate {
	l := link{Size: int64(size), Base: base, File: f.name, FileSize: f.size, Hint: hint{Role: NotInSlot, Time: f.time}}
	return &candidate{contentKey: c, link: l}
}

// oldFiles finds out what such files contain. It skips a file that cannot be read, which Report.Left then counts.
type oldFiles struct {
	*inventory
	deltas []oldFile // not placed yet, the oldest first
	tries  int       // how many of them to try on each content
}

func (s *inventory) addOldFiles(names []string) {
	files := s.undescribed()
	if len(files) == 0 {
		return
	}
	const leastTries, allTries = 8, 4096
	o := oldFiles{inventory: s, tries: max(leastTries, allTries/len(files))}
	var keyframes []*candidate
	for _, f := range files {
		if c := o.identify(f, names); c != nil {
			keyframes = append(keyframes, c)
		}
	}
	for _, c := range keyframes {
		s.add(c)
		if len(o.deltas) == 0 {
			continue
		}
		if data, err := s.decode(c, nil); err == nil {
			o.buildOn(c, data)
		}
	}
}

func (s *inventory) undescribed() (files []oldFile) {
	described := map[envelope.Hash]bool{}
	for _, found := range s.slots {
		for _, c := range found.contents {
			described[c.File] = true
		}
	}
	for _, name := range s.files {
		if info, err := os.Stat(s.blobPath(name)); err == nil && !described[name] {
			files = append(files, oldFile{name: name, size: info.Size(), time: info.ModTime().UnixMicro()})
		}
	}
	slices.SortStableFunc(files, func(a, b oldFile) int { return cmp.Compare(a.time, b.time) })
	return files
}

// identify returns a keyframe, and notes any other file as a delta.
func (o *oldFiles) identify(f oldFile, names []string) *candidate {
	stored, err := os.ReadFile(o.blobPath(f.name))
	if err != nil {
		return nil
	}
	f.sum = envelope.Sum(stored)
	data, err := delta.Decompress(stored, maxSize)
	if err != nil {
		o.deltas = append(o.deltas, f)
		return nil
	}
	c := contentKey{hash: envelope.Sum(data)}
	for _, c.slot = range names {
		if f.isNamedFor(c) {
			return f.candidate(c, len(data), envelope.Hash{})
		}
	}
	c.slot = namelessDir + c.hash.Short()
	return f.candidate(c, len(data), envelope.Hash{})
}

// buildOn finds the deltas against a content, among those that were written soonest after it.
func (o *oldFiles) buildOn(base *candidate, baseData []byte) {
	next, _ := slices.BinarySearchFunc(o.deltas, base.Hint.Time, func(f oldFile, time int64) int {
		return cmp.Compare(f.time, time)
	})
	tried := slices.Concat(o.deltas[next:], o.deltas[:next])
	for _, f := range tried[:min(len(tried), o.tries)] {
		data, err := o.decode(f.candidate(contentKey{}, maxSize, base.hash), baseData)
		c := contentKey{base.slot, envelope.Sum(data)}
		at := slices.Index(o.deltas, f)
		if err != nil || at < 0 || !f.isNamedFor(c) {
			continue
		}
		o.deltas = slices.Delete(o.deltas, at, at+1)
		found := f.candidate(c, len(data), base.hash)
		o.add(found)
		o.buildOn(found, data)
	}
}
