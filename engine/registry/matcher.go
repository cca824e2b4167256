package registry

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"savescope/engine/history"
)

// How long a command that has a history open is waited for.
const (
	historyTimeout = 5 * time.Second
	historyRetry   = 20 * time.Millisecond
)

// maxDoubts is how many nodes a person is asked about for one folder.
const maxDoubts = 3

// decision says which node a path belongs to.
type decision struct {
	folder string
	owner  *entry // nil if it has none; the owner has been moved here if its Folder is another
	doubts []Doubt

	movedAway *entry // the node that had the path, and whose directory was found elsewhere
	movedTo   string // where that was found
	replaced  bool   // the owner had another directory at this path
	unrelated bool   // and this one has none of its saves
}

// matcher decides which node a path belongs to. It writes nothing.
type matcher struct {
	*catalog
	running func(Place) ([]Save, bool, error)
	nearby  nearby
	samples map[*entry]sample
}

// decide tries the evidence from the strongest to the weakest: the path with its identity, a link, the identity alone,
// and the content.
func (m *matcher) decide(folder string) decision {
	own := m.at(folder)
	dec := decision{folder: folder, owner: own}
	here := identityOf(folder)
	if here.ID == "" || m.overlaps(folder) {
		return dec
	}
	if own != nil && (own.Folder == "" || own.load().Identity.ID == "" || own.load().Identity.is(here)) {
		dec.doubts = m.openDoubts(own, here)
		return dec
	}
	if m.byLinkOrIdentity(&dec, here) {
		return dec
	}
	if own == nil {
		m.byContent(&dec, here)
		return dec
	}
	m.replacement(&dec, here)
	return dec
}

// others returns the nodes that could have been moved to a folder.
func (m *matcher) others(own *entry) []*entry {
	return slices.DeleteFunc(slices.Clone(m.entries), func(e *entry) bool { return e == own || e.Folder == "" })
}

func (m *matcher) doubt(e *entry, to string, why Reason) Doubt {
	return Doubt{Node: e.name(), From: e.Folder, Reason: why, To: to, Handle: m.handle(e)}
}

// openDoubts returns the questions about a folder that has its own node.
func (m *matcher) openDoubts(own *entry, here identity) (doubts []Doubt) {
	n := own.load()
	for _, d := range n.Doubts {
		e := m.named(d.Node)
		if e != nil && e.Folder == d.From && (!d.Reason.endsWithReturn() || !inPlace(e)) {
			doubts = append(doubts, m.doubt(e, own.Folder, d.Reason))
		}
	}
	for _, e := range m.others(own) {
		moved := leadsTo(e.Folder, own.Folder) || !isDir(e.Folder) && e.load().Identity.proves(here)
		asked := slices.ContainsFunc(doubts, func(d Doubt) bool { return d.Node == e.name() })
		if moved && !asked && !e.load().Displaced && !slices.Contains(n.Declined, e.name()) {
			doubts = append(doubts, m.doubt(e, own.Folder, secondNode))
		}
	}
	return doubts
}

// byLinkOrIdentity reports whether it found the owner.
func (m *matcher) byLinkOrIdentity(dec *decision, here identity) bool {
	var linked, renamed []*entry
	for _, e := range m.others(dec.owner) {
		n := e.load()
		switch {
		case n.Retired:
		case !n.Displaced && leadsTo(e.Folder, dec.folder):
			linked = append(linked, e)
		case !n.Identity.proves(here):
		case n.Identity.is(identityOf(e.Folder)) && !leadsTo(e.Folder, dec.folder):
			// This is a snapshot of the disk, in which every identity is there twice.
		case !n.Displaced && isDir(e.Folder) && !hasNoLinks(e.Folder) && m.sample(e).compare(e.Folder).sharesNames():
			// This may be the original, which was kept when the folder was copied and replaced by a link.
			dec.doubts = append(dec.doubts, m.doubt(e, dec.folder, takenPath))
		default:
			renamed = append(renamed, e)
		}
	}
	found := slices.Concat(linked, renamed)
	if len(found) == 0 {
		return false
	}
	// Of several, the one that had this very directory wins. The others come up as doubts at the next use.
	i := slices.IndexFunc(found, func(e *entry) bool { return e.load().Identity.is(here) })
	dec.owner, dec.doubts = found[max(i, 0)], nil
	return true
}

// replacement decides about another directory at a node's path. The directory keeps the node, as a folder that is
// restored from a backup must. The exception is a directory with none of the node's saves, when it belongs to another
// node or the node's own directory is found elsewhere.
func (m *matcher) replacement(dec *decision, here identity) {
	own := dec.owner
	saves := m.sample(own)
	related := saves.compare(dec.folder).sharesNames()
	original := m.nearby.find(own.Folder, own.load().Identity)
	// The top of a disk is not renamed. Its path shows another directory once it is unmounted, and it may be mounted
	// twice.
	mountPoint := own.load().Version > 0 && own.load().Parent.ID == ""
	if original != "" && (mountPoint || m.at(original) != nil) {
		original = ""
	}
	if !related {
		m.byContent(dec, here)
	}
	switch {
	case dec.owner != own:
	case original == "":
		dec.replaced = true
		dec.unrelated = !related && len(saves.saves) > 0
	case related:
		dec.replaced = true
		dec.doubts = append(dec.doubts, m.doubt(own, original, replacedByCopy))
	default:
		dec.owner, dec.movedAway, dec.movedTo = nil, own, original
	}
}

// byContent looks for a node that has lost its folder and whose saves are here.
func (m *matcher) byContent(dec *decision, here identity) {
	if m.enclosed(dec.folder) { // these files are another node's slots, as a tester's are on a collector
		return
	}
	var sure, sameNames []*entry
	for _, e := range m.others(dec.owner) {
		if slices.ContainsFunc(dec.doubts, func(d Doubt) bool { return d.Node == e.name() }) {
			continue
		}
		moved, why := m.compare(e, dec.folder, here)
		switch {
		case moved:
			sure = append(sure, e)
		case why == namesAway:
			sameNames = append(sameNames, e)
		case why != "":
			dec.doubts = append(dec.doubts, m.doubt(e, dec.folder, why))
		}
	}
	if len(sure) == 1 {
		dec.owner, dec.doubts = sure[0], nil
		return
	}
	for _, e := range sure {
		dec.doubts = append(dec.doubts, m.doubt(e, dec.folder, severalAway))
	}
	for _, e := range sameNames { // the weakest evidence, which many nodes may share
		if len(dec.doubts) < maxDoubts && m.nearby.find(e.Folder, e.load().Identity) == "" {
			dec.doubts = append(dec.doubts, m.doubt(e, dec.folder, namesAway))
		}
	}
	dec.doubts = dec.doubts[:min(len(dec.doubts), maxDoubts)]
}

// compare reports whether a node's folder was certainly moved here. If that is only possible, it returns the reason for
// the doubt. If there is no sign of a move, it returns neither.
func (m *matcher) compare(e *entry, folder string, here identity) (moved bool, why Reason) {
	n := e.load()
	occupied := hasEntries(e.Folder)
	switch {
	case n.Retired:
		return false, ""
	case slices.ContainsFunc(n.Former, func(former identity) bool { return former.proves(here) }):
		return !occupied && diskIsThere(e), formerFolder
	case occupied && len(n.Former) == 0 && (n.Identity.ID == "" || inPlace(e)):
		return false, ""
	}
	saves := m.sample(e)
	alike := saves.compare(folder)
	if !alike.resembles() {
		return false, ""
	}
	var there comparison
	if !n.Displaced {
		there = saves.compare(e.Folder)
	}
	switch {
	case alike.same == 0 && !there.sharesNames() && !inPlace(e):
		return false, namesAway
	case there.same > 0, there.sharesNames() && inPlace(e), m.nearby.find(e.Folder, n.Identity) != "":
		return false, "" // the original exists, so this is a copy
	case there.sharesNames(), inPlace(e):
		return false, takenPath
	case !saves.isIn(folder, alike):
		return false, partlyAway
	}
	return diskIsThere(e), diskAway
}

// sample returns some of a node's saves. If they cannot be read, it notes why and returns none.
func (m *matcher) sample(e *entry) sample {
	s, known := m.samples[e]
	if known {
		return s
	}
	s, err := m.readSample(e)
	if err != nil {
		m.unread = append(m.unread, err)
	}
	m.samples[e] = s
	return s
}

func (m *matcher) readSample(e *entry) (sample, error) {
	if errors.Is(e.problem, errBadNote) {
		return sample{}, e.problem
	}
	for deadline := time.Now().Add(historyTimeout); ; time.Sleep(historyRetry) {
		s, err := storedSample(e.State)
		if !errors.Is(err, history.ErrLocked) || m.running == nil {
			return s, err
		}
		saves, running, askErr := m.running(e.Place)
		if running || askErr != nil {
			return sampleOf(saves), askErr
		}
		if time.Now().After(deadline) {
			return s, fmt.Errorf("%s: %w", e.State, err)
		}
	}
}
