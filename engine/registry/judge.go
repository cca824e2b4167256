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
	historyPatience = 5 * time.Second
	historyRetry    = 20 * time.Millisecond
)

// mostDoubts is how many nodes a person is asked about for one folder.
const mostDoubts = 3

// verdict says which node a path belongs to.
type verdict struct {
	folder string
	owner  *entry // nil if it has none; the owner has been moved here if its Folder is another
	doubts []Doubt

	leaver    *entry // the node that had the path, and whose directory was found elsewhere
	leftFor   string // where that was found
	replaced  bool   // the owner had another directory at this path
	unrelated bool   // and this one has none of its saves
}

// judge decides which node a path belongs to. It writes nothing.
type judge struct {
	*catalog
	running func(Place) ([]Save, bool, error)
	nearby  nearby
	samples map[*entry]sample
}

// decide goes from the surest evidence to the weakest: the path with its identity, a link, the identity alone, content.
func (j *judge) decide(folder string) verdict {
	own := j.at(folder)
	v := verdict{folder: folder, owner: own}
	here := identityOf(folder)
	if here.ID == "" || j.overlaps(folder) {
		return v
	}
	if own != nil && (own.Folder == "" || own.load().Identity.ID == "" || own.load().Identity.is(here)) {
		v.doubts = j.openDoubts(own, here)
		return v
	}
	if j.byLinkOrIdentity(&v, here) {
		return v
	}
	if own == nil {
		j.byContent(&v, here)
		return v
	}
	j.replacement(&v, here)
	return v
}

// others returns the nodes that could have been moved to a folder.
func (j *judge) others(own *entry) []*entry {
	return slices.DeleteFunc(slices.Clone(j.entries), func(e *entry) bool { return e == own || e.Folder == "" })
}

func (j *judge) doubt(e *entry, to string, why Reason) Doubt {
	return Doubt{Node: e.name(), From: e.Folder, Reason: why, To: to, Handle: j.handle(e)}
}

// openDoubts returns the questions about a folder that has its own node.
func (j *judge) openDoubts(own *entry, here identity) (doubts []Doubt) {
	n := own.load()
	for _, d := range n.Doubts {
		e := j.named(d.Node)
		if e != nil && e.Folder == d.From && (!d.Reason.endsWithReturn() || !inPlace(e)) {
			doubts = append(doubts, j.doubt(e, own.Folder, d.Reason))
		}
	}
	for _, e := range j.others(own) {
		moved := leadsTo(e.Folder, own.Folder) || !isDir(e.Folder) && e.load().Identity.proves(here)
		asked := slices.ContainsFunc(doubts, func(d Doubt) bool { return d.Node == e.name() })
		if moved && !asked && !e.load().Displaced && !slices.Contains(n.Declined, e.name()) {
			doubts = append(doubts, j.doubt(e, own.Folder, secondNode))
		}
	}
	return doubts
}

// byLinkOrIdentity reports whether it found the owner.
func (j *judge) byLinkOrIdentity(v *verdict, here identity) bool {
	var linked, renamed []*entry
	for _, e := range j.others(v.owner) {
		n := e.load()
		switch {
		case n.Retired:
		case !n.Displaced && leadsTo(e.Folder, v.folder):
			linked = append(linked, e)
		case !n.Identity.proves(here):
		case n.Identity.is(identityOf(e.Folder)) && !leadsTo(e.Folder, v.folder):
			// This is a snapshot of the disk, in which every identity is there twice.
		case !n.Displaced && isDir(e.Folder) && !hasNoLinks(e.Folder) && j.sample(e).compare(e.Folder).sharesNames():
			v.doubts = append(v.doubts, j.doubt(e, v.folder, takenPath)) // this is what was kept of a move with a link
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
	v.owner, v.doubts = found[max(i, 0)], nil
	return true
}

// replacement decides about another directory at a node's path. It keeps the node, as a folder that is restored from a
// backup must, unless it has none of the node's saves and there is a better claim on one or the other.
func (j *judge) replacement(v *verdict, here identity) {
	own := v.owner
	saves := j.sample(own)
	related := saves.compare(v.folder).sharesNames()
	original := j.nearby.find(own.Folder, own.load().Identity)
	// The top of a disk is not renamed. Its path shows another directory once it is unmounted, and it may be mounted twice.
	mountPoint := own.load().Version > 0 && own.load().Parent.ID == ""
	if original != "" && (mountPoint || j.at(original) != nil) {
		original = ""
	}
	if !related {
		j.byContent(v, here)
	}
	switch {
	case v.owner != own:
	case original == "":
		v.replaced = true
		v.unrelated = !related && len(saves.saves) > 0
	case related:
		v.replaced = true
		v.doubts = append(v.doubts, j.doubt(own, original, standIn))
	default:
		v.owner, v.leaver, v.leftFor = nil, own, original
	}
}

// byContent looks for a node that has lost its folder and whose saves are here.
func (j *judge) byContent(v *verdict, here identity) {
	if j.enclosed(v.folder) { // these files are another node's slots, as a tester's are on a collector
		return
	}
	var sure, namesakes []*entry
	for _, e := range j.others(v.owner) {
		if slices.ContainsFunc(v.doubts, func(d Doubt) bool { return d.Node == e.name() }) {
			continue
		}
		moved, why := j.compare(e, v.folder, here)
		switch {
		case moved:
			sure = append(sure, e)
		case why == namesAway:
			namesakes = append(namesakes, e)
		case why != "":
			v.doubts = append(v.doubts, j.doubt(e, v.folder, why))
		}
	}
	if len(sure) == 1 {
		v.owner, v.doubts = sure[0], nil
		return
	}
	for _, e := range sure {
		v.doubts = append(v.doubts, j.doubt(e, v.folder, severalAway))
	}
	for _, e := range namesakes { // the weakest evidence, which many nodes may share
		if len(v.doubts) < mostDoubts && j.nearby.find(e.Folder, e.load().Identity) == "" {
			v.doubts = append(v.doubts, j.doubt(e, v.folder, namesAway))
		}
	}
	v.doubts = v.doubts[:min(len(v.doubts), mostDoubts)]
}

// compare reports whether a node's folder was surely moved here, or else why that is unsure, or else neither.
func (j *judge) compare(e *entry, folder string, here identity) (moved bool, why Reason) {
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
	saves := j.sample(e)
	alike := saves.compare(folder)
	if !alike.resembles() {
		return false, ""
	}
	var there likeness
	if !n.Displaced {
		there = saves.compare(e.Folder)
	}
	switch {
	case alike.same == 0 && !there.sharesNames() && !inPlace(e):
		return false, namesAway
	case there.same > 0, there.sharesNames() && inPlace(e), j.nearby.find(e.Folder, n.Identity) != "":
		return false, "" // the original exists, so this is a copy
	case there.sharesNames(), inPlace(e):
		return false, takenPath
	case !saves.isIn(folder, alike):
		return false, partlyAway
	}
	return diskIsThere(e), diskAway
}

// sample returns some of a node's saves. If they cannot be read, it notes why and returns none.
func (j *judge) sample(e *entry) sample {
	s, known := j.samples[e]
	if known {
		return s
	}
	s, err := j.readSample(e)
	if err != nil {
		j.unread = append(j.unread, err)
	}
	j.samples[e] = s
	return s
}

func (j *judge) readSample(e *entry) (sample, error) {
	if errors.Is(e.problem, errBadNote) {
		return sample{}, e.problem
	}
	for deadline := time.Now().Add(historyPatience); ; time.Sleep(historyRetry) {
		s, err := storedSample(e.State)
		if !errors.Is(err, history.ErrLocked) || j.running == nil {
			return s, err
		}
		saves, running, askErr := j.running(e.Place)
		if running || askErr != nil {
			return sampleOf(saves), askErr
		}
		if time.Now().After(deadline) {
			return s, fmt.Errorf("%s: %w", e.State, err)
		}
	}
}
