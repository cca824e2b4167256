package simulation

import (
	"slices"
	"strings"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// setFiles are the names that the game with a save of several files can write.
var setFiles = [...]string{"w/p.sav", "w/q.sav", "w/r.sav", "w/x.sav"}

// image is what each of setFiles has in one folder. A file that is absent has a zero hash.
type image [len(setFiles)]envelope.Hash

// group is some of setFiles, a bit for each.
type group uint8

const allFiles group = 1<<len(setFiles) - 1

func (g group) has(i int) bool { return g>>i&1 == 1 }

// place is one copy of the save: a node's own, or the one that a collector has for a tester.
type place struct {
	n   *node
	dir string // It is empty, or ends in a slash.
}

func placesOf(n *node) (places []place) {
	if n.mode() != replica.Collect {
		return []place{{n, ""}}
	}
	for _, tester := range n.s.nodes {
		places = append(places, placeFor(n, tester))
	}
	return places
}

// placeFor returns where a node keeps what a peer sends.
func placeFor(n, peer *node) place { return place{n, n.nameFor(peer, "")} }

// fileNumber returns a slot's place in setFiles.
func fileNumber(name string) int {
	return slices.IndexFunc(setFiles[:], func(file string) bool { return strings.HasSuffix(name, file) })
}

func (p place) slot(i int) string { return p.dir + setFiles[i] }

func (p place) imageOf(hash func(name string) envelope.Hash) (im image) {
	for i := range im {
		im[i] = hash(p.slot(i))
	}
	return im
}

func (p place) disk() image { return p.imageOf(p.n.files.hash) }

func (p place) heads() image {
	return p.imageOf(func(name string) envelope.Hash { return p.n.state(name).Head.Hash })
}

// setOf returns the files that the running node has in one set with a file.
func (p place) setOf(i int) (g group) {
	for _, name := range p.n.process.index.Sets().Members(p.slot(i)) {
		g |= 1 << fileNumber(name)
	}
	return g
}

// known returns the files that are there, or that peers are told are not.
func (p place) known() (g group) {
	for i := range setFiles {
		if record := p.n.store.record(p.slot(i)); record.Disk.Present() || record.State.Head.Exists() {
			g |= 1 << i
		}
	}
	return g
}

// conflicted returns the slots that have a rival.
func (p place) conflicted() (names []string) {
	for i := range setFiles {
		if len(p.n.state(p.slot(i)).Rivals) > 0 {
			names = append(names, p.slot(i))
		}
	}
	return names
}

// rivals returns the other sides of the conflict in a slot's set.
func (p place) rivals(name string) []replica.SetRival {
	return replica.RivalsOf(p.n.process.index.Sets().SetsOf([]string{name}))
}

// unfinished returns the files that a recorded write to a set has yet to be done with.
func (p place) unfinished() (g group) {
	for i := range setFiles {
		if intent := p.n.store.record(p.slot(i)).Intent; intent.InSet() && !intent.NoFile {
			g |= 1 << i
		}
	}
	return g
}

// only returns the image without the files that are outside a group.
func (im image) only(g group) image {
	for i := range im {
		if !g.has(i) {
			im[i] = envelope.Hash{}
		}
	}
	return im
}

func (t *truth) describeImage(im image) string {
	var names []string
	for _, hash := range im {
		names = append(names, t.name(hash))
	}
	return "(" + strings.Join(names, " ") + ")"
}
