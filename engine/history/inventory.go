package history

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"savescope/engine/envelope"
)

// inventory is everything that could be found of a history. It holds no version's bytes, only where they are.
type inventory struct {
	dir     string
	sources []*source
	main    *source // nil if there is no history.db
	current bool    // main is the last index that was written, so what its tree leads to is true

	slots    map[string]*foundSlot
	contents map[envelope.Hash][]*candidate // the most trusted first
	metas    []Meta                         // likewise
	metaLive bool                           // the first is in main's tree
	extras   []extra
	files    []envelope.Hash // in blobs/
}

// foundSlot is what was found of one slot.
type foundSlot struct {
	entries  []foundEntry
	unread   []int // the numbers of entries in main's tree that cannot be read
	contents []*candidate
	record   Record // the one in main's tree, or else the latest
	live     bool   // it is the one in main's tree
	versions int    // how many main's figures count

	inSlot map[envelope.Hash]Disk // what any of its records says was in the slot, from the most trusted one
}

type foundEntry struct {
	Entry
	from *source // nil unless an index's tree leads to it
}

// extra is a value in one of main's other buckets.
type extra struct {
	bucket     string
	key, value []byte
}

// candidate is stored bytes that claim to give a content.
type candidate struct {
	contentKey // the slot is "" if it is not known
	link
	from       *source // holds the blob at these bytes, unless the link is all of it
	at, length int64
	path       string // of the file, if that is not in blobs/
	bytes      []byte // if they are nowhere on disk

	live     bool // from's tree leads to it
	doubtful bool // it may have been wiped
	stale    bool // it is in a page that may have been freed, and from's tree shows that it was pruned
}

func (c *candidate) inMain() bool { return c.live && c.from.main }

// readInventory reads history.db and the files. It reads other indexes too, but those that are merged only if asked to.
func readInventory(dir string, withMerged bool) (_ *inventory, err error) {
	s := &inventory{dir: dir, slots: map[string]*foundSlot{}, contents: map[envelope.Hash][]*candidate{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	if err := s.openSources(withMerged); err != nil {
		return nil, err
	}
	for _, src := range s.sources {
		src.eachLive(func(bucket string, e element) { s.addLive(src, bucket, e) })
	}
	for _, src := range s.sources {
		isCurrent := src.main && s.current
		if !src.pages.bothRoots && !isCurrent { // its last transaction may be among the free pages
			src.holes = append(src.holes, span{})
		}
		src.eachStale(func(e element) { s.addStale(src, e) })
	}
	return s, errors.Join(s.addFiles(), s.addLabelled())
}

func (s *inventory) openSources(withMerged bool) error {
	seen, err := readLastWrite(s.dir)
	if err != nil {
		return err
	}
	s.main, err = openSource(s.dir, indexFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var merged map[string]stamp
	if s.main != nil {
		s.sources, merged = []*source{s.main}, s.main.head.identity.Merged
		s.current = seen.describes(s.main)
	}
	others, err := otherIndexes(s.dir)
	if err != nil {
		return err
	}
	// The names of kept indexes have their time in them, so this reads the latest first.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(others))) {
		isMerged := merged[name] == others[name]
		if isMerged && !withMerged {
			continue
		}
		src, err := openSource(s.dir, name)
		if errors.Is(err, errNewer) || errors.Is(err, fs.ErrPermission) {
			continue // it stays unmerged, which verify says
		} else if err != nil {
			return err
		}
		src.merged = isMerged
		s.sources = append(s.sources, src)
	}
	return nil
}

// close may be called twice.
func (s *inventory) close() (err error) {
	for _, src := range s.sources {
		if src.file != nil {
			err = errors.Join(err, src.file.Close())
			src.file = nil
		}
	}
	return err
}

func (s *inventory) slot(name string) *foundSlot {
	if s.slots[name] == nil {
		s.slots[name] = &foundSlot{inSlot: map[envelope.Hash]Disk{}}
	}
	return s.slots[name]
}

func (s *inventory) addLive(src *source, bucket string, e element) {
	sound := true
	switch bucket {
	case string(versionsBucket):
		name, entry, ok := parseEntry(e)
		sound = ok
		if ok {
			s.slot(name).entries = append(s.slot(name).entries, foundEntry{entry, src})
		} else if name != "" && src.main {
			s.slot(name).unread = append(s.slot(name).unread, entry.Number)
		}
	case string(contentsBucket):
		c, ok := parseContentKey(e.key)
		doubtful := e.blank(src.pages.pageSize)
		sound = ok && s.addContent(&candidate{contentKey: c, from: src, live: true, doubtful: doubtful}, e)
	case string(slotsBucket):
		sound = s.addRecord(e, src.main)
	case string(usageBucket):
		var u Usage
		if src.main && decoder.Unmarshal(e.value, &u) == nil {
			s.slot(string(e.key)).versions = u.Versions
		}
	case string(metaBucket):
		if s.addMeta(e) && src.main {
			s.metaLive = true
		}
	default:
		if src.main {
			s.extras = append(s.extras, extra{bucket, bytes.Clone(e.key), bytes.Clone(e.value)})
		}
	}
	if !sound {
		src.loseKey(bucket, e.key)
	}
}

// addStale adds a key from a page that the tree does not reach. It has to guess the bucket from the key and the value.
// It accepts an entry only if the tree has a hole there: otherwise the tree has a later one, or the entry was pruned.
func (s *inventory) addStale(src *source, e element) {
	if c, ok := parseContentKey(e.key); ok {
		s.addContent(&candidate{contentKey: c, from: src, stale: !src.holes.hide(contentsBucket, e.key)}, e)
	} else if name, entry, ok := parseEntry(e); ok && src.holes.hide(versionsBucket, e.key) {
		s.slot(name).entries = append(s.slot(name).entries, foundEntry{Entry: entry})
	} else if !s.addMeta(e) && !bytes.Contains(e.key, []byte{0}) {
		s.addRecord(e, false)
	}
}

// addUnreachedContents adds the contents whose keys have no known start. Only a name that is known from elsewhere can
// tell their slots.
func (s *inventory) addUnreachedContents(names []string) {
	known := map[string]bool{}
	for _, name := range names {
		known[name] = true
	}
	for _, src := range s.sources {
		src.eachUnreachedContent(func(e element) {
			nameEnd := len(e.key) - contentKeyEnd
			c := contentKey{slot: nameEnding(e.key[:nameEnd], known), hash: envelope.Hash(e.key[nameEnd+1:])}
			stale := !src.holes.hide(contentsBucket, key(c.slot, c.hash[:]))
			s.addContent(&candidate{contentKey: c, from: src, stale: stale}, e)
		})
	}
}

// nameEnding returns the longest known name with which data ends, or "". After a slash, such a name belongs to a file
// in another folder.
func nameEnding(data []byte, known map[string]bool) string {
	for start := bytes.LastIndexByte(data, 0) + 1; start < len(data); start++ {
		if known[string(data[start:])] && !bytes.HasSuffix(data[:start], []byte("/")) {
			return string(data[start:])
		}
	}
	return ""
}

// parseEntry returns the slot and the number even if the value is not sound.
func parseEntry(e element) (slot string, entry Entry, ok bool) {
	name, number, _ := bytes.Cut(e.key, []byte{0})
	if len(name) == 0 || len(number) != 8 || number[0] != 0 {
		return "", entry, false
	}
	ok = decoder.Unmarshal(e.value, &entry) == nil && (entry.Version.Deleted || !entry.Version.Hash.IsZero())
	entry.Number = entryNumber(string(name), e.key)
	return string(name), entry, ok
}

func (s *inventory) addRecord(e element, inMain bool) bool {
	var r Record
	if decoder.Unmarshal(e.value, &r) != nil {
		return false
	}
	if r.Last == 0 && !inMain {
		return true
	}
	found := s.slot(string(e.key))
	if inMain || !found.live && r.Last > found.record.Last {
		found.record, found.live = r, inMain
	}
	for _, disk := range []Disk{r.Disk, r.Backup} {
		if _, known := found.inSlot[disk.Hash]; !known && !disk.Hash.IsZero() {
			found.inSlot[disk.Hash] = disk
		}
	}
	return true
}

func (s *inventory) addMeta(e element) bool {
	var meta Meta
	if !bytes.Equal(e.key, nodeKey) || decoder.Unmarshal(e.value, &meta) != nil {
		return false
	}
	s.metas = append(s.metas, meta)
	return true
}

func (s *inventory) addContent(c *candidate, e element) bool {
	if decoder.Unmarshal(e.value, &c.link) != nil {
		return false
	}
	c.at, c.length = e.at, int64(len(e.value))
	s.add(c)
	return true
}

func (s *inventory) add(c *candidate) {
	s.contents[c.hash] = append(s.contents[c.hash], c)
	if c.slot != "" && !c.stale {
		s.slot(c.slot).contents = append(s.slot(c.slot).contents, c)
	}
}

// addLabelled passes over a file that cannot be read, as addFiles does. Its version may still be found elsewhere.
func (s *inventory) addLabelled() error {
	dir := filepath.Join(s.dir, labelsDir)
	names, _, err := listFiles(dir)
	for _, name := range names {
		path := filepath.Join(dir, name.String())
		if d, found, err := readDescription(path); found && err == nil {
			s.add(&candidate{contentKey: contentKey{d.Slot, d.Hash}, link: d.Link, path: path})
			s.slot(d.Slot).entries = append(s.slot(d.Slot).entries, foundEntry{Entry: d.Entry})
		}
	}
	return err
}

func (s *inventory) addFiles() (err error) {
	s.files, _, err = listFiles(filepath.Join(s.dir, blobsDir))
	for _, name := range s.files {
		if d, found, err := readDescription(s.blobPath(name)); found && err == nil {
			d.Link.File = name
			s.add(&candidate{contentKey: contentKey{d.Slot, d.Hash}, link: d.Link})
		}
	}
	return err
}

func (s *inventory) blobPath(name envelope.Hash) string {
	return filepath.Join(s.dir, blobsDir, name.String())
}

// payload returns a candidate's keyframe or delta.
func (s *inventory) payload(c *candidate) ([]byte, error) {
	switch {
	case c.bytes != nil:
		return c.bytes, nil
	case c.path != "":
		return readPayload(c.path, c.link)
	case !c.File.IsZero():
		return readPayload(s.blobPath(c.File), c.link)
	}
	var b blob
	err := decoder.Unmarshal(c.from.pages.read(nil, c.at, c.length), &b)
	return b.Bytes, err
}

// meta returns what is known of the node. Unless that is current, the folder gets a generation that no record has.
func (s *inventory) meta() (meta Meta) {
	if len(s.metas) > 0 {
		meta = s.metas[0]
	}
	for _, other := range s.metas {
		for _, p := range other.Peers {
			if !slices.ContainsFunc(meta.Peers, func(known Peer) bool { return known.ID == p.ID }) {
				meta.Peers = append(meta.Peers, p)
			}
		}
	}
	if s.current && s.metaLive {
		return meta
	}
	for _, found := range s.slots {
		meta.Generation = max(meta.Generation, found.record.Generation)
	}
	meta.Generation++
	return meta
}
