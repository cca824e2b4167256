package simulation

import (
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
)

// mixCheck fails a run in which a disk rests on a mix: files of one set that no game and no person has made one save.
//
// It allows what no node can prevent:
//   - A game saves during a write, or makes a file that the watcher has yet to report. The game's files must all stay,
//     and the others must be the whole old save or the whole new one.
//   - A game saves to a file of a write that a crash or a failing disk leaves unfinished. The game may have loaded the
//     mix, so that is its save. If a swap has displaced the game's file, it is a rival by itself, which an operator may
//     choose.
//   - Files are not known to be a set yet, or were not when they were saved. Even so, each file must come with the set
//     that its game's node knew.
//   - A file goes from a set that its node found by the files' times. That may be a wrong guess and the file another
//     save, so the node may call it missing, and peers then keep it.
type mixCheck struct {
	s         *simulation
	whole     []image
	company   map[envelope.Hash]group // The set that a content was in when its game's node recorded it.
	displaced map[envelope.Hash]bool  // Files that the game saved in the moment before a swap.
	folders   map[place]*folderTruth
}

// folderTruth is what has happened in a place since it was last judged.
type folderTruth struct {
	expected  image // What it had then, and what the game has written since.
	overlay   group // The files that the game has written during a write.
	gameOwns  bool  // The game has saved to a file of a write that was left unfinished.
	commanded bool  // An operator has asked for a write.
	gameSaves bool  // The game is between two files of one save.
}

func newMixCheck(s *simulation) *mixCheck {
	return &mixCheck{
		s: s, whole: []image{{}}, company: map[envelope.Hash]group{}, displaced: map[envelope.Hash]bool{},
		folders: map[place]*folderTruth{},
	}
}

func (m *mixCheck) folder(p place) *folderTruth {
	if m.folders[p] == nil {
		m.folders[p] = &folderTruth{}
	}
	return m.folders[p]
}

// allow notes a save that a game or a person has made. One with a damaged file can match on no other disk.
func (m *mixCheck) allow(im image) {
	if !slices.Contains(m.whole, im) {
		m.whole = append(m.whole, im)
	}
}

// isWhole reports whether some files have what they had in one save.
func (m *mixCheck) isWhole(im image, g group) bool {
	return slices.ContainsFunc(m.whole, func(whole image) bool { return whole.only(g) == im.only(g) })
}

// gameWrote follows each file that a game writes or removes.
func (m *mixCheck) gameWrote(p place, i int, duringWrite bool) {
	f := m.folder(p)
	f.expected[i] = p.n.files.hash(p.slot(i))
	if duringWrite || p.unfinished() != 0 {
		f.overlay |= 1 << i
	}
}

// judge is called between Applies.
func (m *mixCheck) judge(p place) {
	f, now := m.folder(p), p.disk()
	if unfinished := p.unfinished(); unfinished != 0 {
		f.gameOwns = f.gameOwns || f.overlay&unfinished != 0
		return
	}
	for i := range now {
		if now[i] != f.expected[i] && !f.gameOwns {
			m.judgeFile(p, now, i)
		}
	}
	f.expected, f.overlay, f.gameOwns, f.commanded = now, 0, false, false
	if !f.gameSaves {
		m.allow(now)
		m.allowSeparateSets(p, now)
		m.allowMissingFromFoundSet(p, now)
	}
	m.allowSeparateSets(p, p.heads())
	m.allowOlderSides(p)
}

// allowMissingFromFoundSet allows the game's save together with the files that the node has not dared to remove.
func (m *mixCheck) allowMissingFromFoundSet(p place, now image) {
	if len(m.s.sets) > 0 || !p.n.running() {
		return
	}
	for i, head := range p.heads() {
		set, _ := p.n.process.index.Sets().Of(p.slot(i))
		if now[i].IsZero() && set.Learnt&history.FoundTogether != 0 {
			now[i] = head
		}
	}
	m.allow(now)
}

// allowOlderSides allows each side of a conflict that is older than its learnt set. Its other files are this node's.
func (m *mixCheck) allowOlderSides(p place) {
	if len(m.s.sets) > 0 || !p.n.running() {
		return
	}
	for _, name := range p.conflicted() {
		for _, rival := range p.rivals(name) {
			im := p.heads()
			for _, d := range rival.Differences {
				im[fileNumber(d.Slot)] = d.Theirs.Hash
			}
			if !slices.ContainsFunc(im[:], func(hash envelope.Hash) bool { return !m.isWhole(im, m.company[hash]) }) {
				m.allow(im)
			}
		}
	}
}

// judgeFile takes a file that the node has changed.
func (m *mixCheck) judgeFile(p place, now image, i int) {
	f, truth := m.folder(p), m.s.truth
	if f.overlay.has(i) && !p.n.store.wasInSlot(content{p.slot(i), f.expected[i]}) {
		m.s.failf("a mix: %s has %s, and its game has just saved %s", p.n.id, truth.describeImage(now),
			truth.describeImage(f.expected.only(f.overlay)))
	}
	if f.commanded && m.displaced[now[i]] {
		return
	}
	var byGame group
	for j := range now {
		if now[j] == f.expected[j] && (f.overlay.has(j) || m.isUnreported(p, j)) {
			byGame |= 1 << j
		}
	}
	groups := []group{m.company[now[i]]}
	// A save that an operator asks for, or that a collector catches up on, may be older than what the node has learnt.
	if len(m.s.sets) > 0 || !f.commanded && p.n.mode() != replica.Collect {
		groups = append(groups, m.setOf(p, i)&^m.yetToCome(now, f.expected))
	}
	for _, g := range groups {
		if !m.isWhole(now, g&^byGame) {
			m.s.failf("a mix: %s rests on %s%s, after %s, in the set %04b", p.n.id, p.dir, truth.describeImage(now),
				truth.describeImage(f.expected), g)
		}
	}
}

// yetToCome returns the files that are still absent. Where sets are learnt, the sender may have them in another one.
func (m *mixCheck) yetToCome(now, before image) (g group) {
	for i := range now {
		if len(m.s.sets) == 0 && now[i].IsZero() && before[i].IsZero() {
			g |= 1 << i
		}
	}
	return g
}

func (m *mixCheck) isUnreported(p place, i int) bool {
	_, present := p.n.files.get(p.slot(i))
	return present && p.n.running() && p.n.process.index.Find(p.slot(i)) == nil
}

// setOf takes the node's word only for a set that has to be learnt.
func (m *mixCheck) setOf(p place, i int) group {
	switch {
	case len(m.s.sets) > 0:
		return allFiles
	case p.n.running():
		return p.setOf(i)
	}
	return 1 << i
}

// allowSeparateSets allows an image in which each of the node's sets is whole. A peer that has all of them in one set
// has to take them as they stand.
func (m *mixCheck) allowSeparateSets(p place, im image) {
	for i := range im {
		if g := m.setOf(p, i); !m.isWhole(im, g) && g != 1<<i {
			return
		}
	}
	if p.n.running() {
		m.allow(im)
	}
}
