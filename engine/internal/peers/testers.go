package peers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"savescope/engine/history"
	"savescope/engine/internal/settings"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Testers gives each of a collector's peers a directory. It implements replica.Collector.
type Testers struct {
	Book     Book
	Store    *history.Store
	Folder   func() (*slot.Folder, int)
	Settings settings.Source
}

// DirOf implements replica.Collector. A tester keeps its directory whatever it calls itself later.
func (t Testers) DirOf(peer replica.Peer) (dir string, err error) {
	folder, _ := t.Folder()
	if folder == nil {
		return "", errors.New("the collector's folder is gone")
	}
	var entries []slot.Entry
	if entries, err = folder.List("."); err != nil {
		return "", fmt.Errorf("the collector's folder cannot be read: %w", err)
	}
	var taken []string
	for _, e := range entries {
		taken = append(taken, slot.Fold(e.Name))
	}
	for name := range t.Store.Counter.Usages() { // a directory that was removed still has its history
		first, _, _ := strings.Cut(name, "/")
		taken = append(taken, slot.Fold(first))
	}
	err = t.Book.Meta.Update(func(stored *history.Meta) bool {
		known := history.Peer{ID: peer.ID, Name: peer.Name}
		for _, p := range stored.Peers {
			taken = append(taken, slot.Fold(p.Dir))
			if p.ID == peer.ID {
				known = p
			}
		}
		if dir = known.Dir; dir != "" {
			return false
		}
		dir = freeDir(peer, taken, t.Settings().Filter)
		known.Dir = dir
		others := slices.DeleteFunc(slices.Clone(stored.Peers), func(p history.Peer) bool { return p.ID == peer.ID })
		stored.Peers = append(others, known)
		return true
	})
	return dir, err
}

// freeDir makes a directory's name from a tester's: one that every system can hold, and that nothing else has.
func freeDir(peer replica.Peer, taken []string, filter slot.Filter) string {
	const longest = 40
	name := strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' {
			return r
		}
		return '-'
	}, fmt.Sprintf("%.*s", longest, peer.Name)), "-_")
	id := strings.ToLower(strings.ReplaceAll(peer.ID, "-", ""))
	dir := cmp.Or(name, "tester")
	leftOut := func(dir string) bool { return !filter.Enters(dir) || filter.MayBeLog(dir+"/x") }
	unfit := func(dir string, n int) bool {
		return slices.Contains(taken, slot.Fold(dir)) || leftOut(dir) && n <= len(id) || slot.CheckName(dir) != nil
	}
	for n := 4; unfit(dir, n); n++ {
		dir = fmt.Sprintf("%s-%.*s", cmp.Or(name, "tester"), n, id)
		if n > len(id) {
			dir += fmt.Sprint("-", n)
		}
	}
	return dir
}
