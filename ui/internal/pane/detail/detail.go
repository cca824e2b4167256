// Package detail is the pane of tabs about the selected slot or set. It reads from the node, and changes nothing there.
// It has one request of each kind under way at a time, so however fast saves come, only the latest is opened.
package detail

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// Pane shows the selected slot in one of several tabs.
type Pane struct {
	reader   inspect.Reader
	readOnly bool
	subject  subject
	sync     syncLoader
	version  versionLoader
	save     setLoader
	tabs     []tab
	current  int
	hidden   []tab // A set's tabs while a slot is selected, and the reverse.
	left     int   // The tab that showed last among those.
}

// New returns a pane with no slot selected. A read-only one gives no advice about keys that act.
func New(reader inspect.Reader, asker inquiry.Asker, readOnly bool) *Pane {
	p := &Pane{reader: reader, readOnly: readOnly}
	p.tabs, p.hidden = newTabs(&p.subject, asker)
	return p
}

// Select sets the slot that the pane is about. One with no name selects none. If it stands for a set, that is given.
func (p *Pane) Select(slot api.SlotStatus, set *api.SetStatus) {
	s := &p.subject
	if (set == nil) != (s.set == nil) {
		name := p.tabs[p.current].name
		p.tabs, p.hidden, p.current, p.left = p.hidden, p.tabs, p.left, p.current
		// A tab that only one kind has comes back with that kind. Otherwise the same tab stays.
		isInBoth := slices.ContainsFunc(p.hidden, func(t tab) bool { return t.name == p.tabs[p.current].name })
		if i := slices.Index(p.TabNames(), name); i >= 0 && isInBoth {
			p.current = i
		}
	}
	if slot.Name != s.slot.Name {
		*s = subject{peers: s.peers, standIn: s.standIn, marked: s.marked, marksSets: s.marksSets, revision: s.revision}
		p.sync.stale = true
	}
	slot.Sync, slot.Stages = s.slot.Sync, s.slot.Stages // Only the syncLoader reads these from the node.
	if set != nil {
		slot.Version, slot.Versions = s.slot.Version, s.slot.Versions // And only the setLoader these.
	}
	s.slot, s.set = slot, set
}

// Update implements pane.Pane.
func (p *Pane) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case pane.NodeChanged:
		p.subject.peers, p.subject.standIn = msg.Status.Peers, msg.Status.Copy
		p.subject.revision++
		p.sync.stale = true
		p.version.retry = true
	case pane.Reopen:
		p.version.reopen, p.save.reopen = true, true
	case setLoaded:
		p.save.finish(msg, &p.subject)
	case pane.Restored:
		p.subject.choose(0)
		p.subject.marked = nil
	case syncLoaded:
		p.sync.finish(msg, &p.subject)
	case versionLoaded:
		if needsRoom := p.version.finish(msg, &p.subject); needsRoom {
			p.updateTabs(releaseSaves{})
		}
	}
	p.updateTabs(msg)
}

func (p *Pane) updateTabs(msg tea.Msg) {
	ofSlot := p.tabs // They include the only one of a set's that needs messages.
	if p.subject.set != nil {
		ofSlot = p.hidden
	}
	for _, t := range ofSlot {
		if u, ok := t.Content.(updater); ok {
			u.update(msg)
		}
	}
}

// Load implements pane.Pane.
func (p *Pane) Load() tea.Cmd {
	var cmds []tea.Cmd
	if p.subject.set != nil {
		cmds = append(cmds, p.save.load(p.reader, &p.subject))
	} else if name := p.subject.slot.Name; name != "" {
		cmds = append(cmds, p.sync.load(p.reader.Node, name), p.version.load(p.reader, &p.subject))
	}
	if l, ok := p.tabs[p.current].Content.(loader); ok {
		cmds = append(cmds, l.load(p.reader))
	}
	return tea.Batch(cmds...)
}

// Press implements pane.Pane.
func (p *Pane) Press(pressed tea.KeyMsg) tea.Msg {
	switch msg := p.tabs[p.current].Press(pressed).(type) {
	case chooseVersion:
		p.subject.choose(msg.version)
	case showChanges:
		p.subject.choose(msg.version)
		p.current = changesIndex
	case showFieldChange:
		p.subject.endComparison()
		p.subject.choose(msg.version)
		turnTo[*changesTab](p).seekPath(msg.path)
	case showInTree:
		turnTo[*treeTab](p).seek(false, func(n *tree.Node) bool { return n == msg.value })
	default:
		return msg
	}
	return nil
}

// TabNames returns the names of the tabs, in order.
func (p *Pane) TabNames() (names []string) {
	for _, t := range p.tabs {
		names = append(names, t.name)
	}
	return names
}

// TurnTabs moves some tabs forward or back, and wraps around.
func (p *Pane) TurnTabs(by int) { p.current = (p.current + by + len(p.tabs)) % len(p.tabs) }

// ShowTab turns to a tab, and reports whether there is one of that name. Only the Trace tab uses the field.
func (p *Pane) ShowTab(name, field string) bool {
	i := slices.Index(p.TabNames(), name)
	if i < 0 {
		return false
	}
	p.current = i
	if t, ok := p.tabs[i].Content.(*traceTab); ok {
		t.trace(field)
	}
	return true
}

// ShowField shows a version of the selected slot in the Tree tab, and moves to a field once that version is open.
// It stays on that version when a save arrives, even if it was the latest.
func (p *Pane) ShowField(version int, path string) {
	p.subject.endComparison()
	p.subject.chosen, p.subject.displaced = version, 0
	turnTo[*treeTab](p).seekPath(path)
}

// TraceField shows a field of the selected slot in the Trace tab.
func (p *Pane) TraceField(path string) { turnTo[*traceTab](p).trace(path) }

// FollowIfLatest has the pane follow new saves again, if ShowField has left it on the latest version.
func (p *Pane) FollowIfLatest() { p.subject.followIfLatest() }

// Shown describes the version that the pane shows.
func (p *Pane) Shown() pane.Shown {
	s := &p.subject
	if p.isHidden() {
		return pane.Shown{Hidden: true, Marked: len(s.marked) > 0}
	}
	shown := pane.Shown{Past: s.past(), Marked: len(s.marked) > 0}
	if s.version() > 0 {
		shown.Version = inspect.Version(s.slot.Name, s.version())
	}
	if s.open != nil && s.open.after == shown.Version {
		shown.Label = s.open.info.Label
	}
	if s.save != nil && s.save.after.Name == shown.Version.String() {
		shown.Label = s.save.after.Info.Label
	}
	save, _ := s.openSave()
	shown.Locked = save != nil && save.Locked
	return shown
}

// ToggleMark marks a version, or unmarks it. The last two marks are kept, and compared in the Changes tab.
// Two versions of one slot are compared from the earlier to the later.
func (p *Pane) ToggleMark(version api.Source) tea.Msg {
	s := &p.subject
	if isSet := s.set != nil; isSet != s.marksSets {
		s.marked, s.marksSets = nil, isSet
	}
	if i := slices.Index(s.marked, version); i >= 0 {
		s.marked = slices.Delete(s.marked, i, i+1)
		return nil
	}
	s.marked = append(s.marked[max(0, len(s.marked)-1):], version)
	if len(s.marked) == 1 {
		advice := "mark another, in any slot, to compare the two"
		if s.marksSets {
			advice = "mark another, in any set, to compare the two"
		}
		return widget.Notify(themes.Plain, "marked "+version.String()+"; "+advice)
	}
	if first := s.marked[0]; first.Slot == version.Slot && compareNumbers(first.Version, version.Version) > 0 {
		slices.Reverse(s.marked)
	}
	p.current = changesIndex
	return nil
}

// compareNumbers orders two whole numbers that are written in decimal.
func compareNumbers(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// Back drops the marks or, if there are none, returns to the latest version. It reports whether it did either.
// A filter that would keep the latest version from showing is cleared.
func (p *Pane) Back() bool {
	p.FollowIfLatest()
	switch s := &p.subject; {
	case len(s.marked) > 0:
		s.marked = nil
	case s.chosen > 0 || p.isHidden():
		if list := p.filteredList(); list != nil {
			list.SetFilter("")
		}
		s.choose(0)
	default:
		return false
	}
	return true
}

// Hints implements pane.Pane.
func (p *Pane) Hints() []key.Binding { return append(p.tabs[p.current].Hints(), keys.NextTab) }

// Filterable implements pane.Pane.
func (p *Pane) Filterable() pane.Filter {
	f, _ := p.tabs[p.current].Content.(pane.Filter)
	return f
}
