package slots

import (
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// tester is one directory of a collector's folder, or a peer that has none yet.
type tester struct {
	name  string
	peer  *api.PeerStatus // nil for a directory that is no peer's
	slots []*api.SlotStatus
	saved time.Time
}

// testersOf groups a collector's slots by tester. The loose slots, at the top of the folder, belong to none.
func testersOf(status *api.Status) (testers []*tester, loose []*api.SlotStatus) {
	byFolder := map[string]*tester{}
	for i := range status.Peers {
		p := &status.Peers[i]
		t := &tester{name: pane.PeerName(*p), peer: p}
		testers = append(testers, t)
		byFolder[p.Folder] = t
	}
	for i := range status.Slots {
		s := &status.Slots[i]
		folder, _, nested := strings.Cut(s.Name, "/")
		if !nested {
			loose = append(loose, s)
			continue
		}
		t := byFolder[folder]
		if t == nil {
			t = &tester{name: folder}
			testers = append(testers, t)
			byFolder[folder] = t
		}
		t.slots = append(t.slots, s)
		if s.Modified.After(t.saved) {
			t.saved = s.Modified
		}
	}
	slices.SortStableFunc(testers, func(a, b *tester) int {
		return strings.Compare(strings.ToLower(a.name), strings.ToLower(b.name))
	})
	return testers, loose
}

func (t *tester) presence(g *themes.Glyphs) (glyph, word string, role themes.Role) {
	switch {
	case t.peer == nil:
		return g.Off, "unpaired", themes.Faint
	case t.peer.Connected:
		return g.On, "online", themes.Good
	}
	return g.Off, "offline", themes.Faint
}

func (t *tester) lastSave() string {
	if t.saved.IsZero() {
		return "no saves yet"
	}
	return "saved " + words.ShortClock(t.saved)
}

// draw lines up with the slots' columns where there is room, and else shortens the name to keep the time.
func (t *tester) draw(a widget.Area, name int) widget.Line {
	glyph, word, role := t.presence(a.Glyphs)
	name = max(4, min(name, a.TextWidth()-pane.StateWidth-widget.WidthOf(t.lastSave())-4))
	l := widget.Styled(role, glyph+" ").Cell(themes.Strong, t.name, name)
	return l.Cell(role, word, pane.StateWidth).Add(themes.Faint, t.lastSave())
}

func (t *tester) summary() string {
	state := "is not a peer"
	if t.peer != nil {
		state = words.PeerState(*t.peer)
	}
	return t.name + ": " + words.Join("; ", state, words.Count(len(t.slots), "slot"), t.lastSave())
}
