package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// detail is the pane of tabs about the selected slot. It asks the node for one thing of each kind at
// a time, so however fast saves come, only the latest is opened.
type detail struct {
	reader inspect.Reader
	subject
	tabs     []tab
	current  int
	readOnly bool

	stale, asking  bool // of the reconciler's state
	retry, opening bool // of the version
	afresh         bool // the settings or the password have changed since it was opened
	madeRoom       bool // the last attempt lacked memory, and the earlier saves have been let go since
}

type tab struct {
	name string
	content
}

func newDetail(reader inspect.Reader) *detail {
	d := &detail{reader: reader}
	d.tabs = []tab{
		{"Changes", &changesTab{subject: &d.subject}},
		{"Tree", &treeTab{subject: &d.subject}},
		{"History", &historyTab{subject: &d.subject}},
		{"Trace", &traceTab{subject: &d.subject}},
		{"Sync", &syncTab{subject: &d.subject}},
		{"Hex", &hexTab{subject: &d.subject}},
		{"Pipeline", &pipelineTab{subject: &d.subject}},
	}
	return d
}

func (d *detail) turn(by int) { d.current = (d.current + by + len(d.tabs)) % len(d.tabs) }

func indexOf[T content](d *detail) int {
	return slices.IndexFunc(d.tabs, func(t tab) bool {
		_, ok := t.content.(T)
		return ok
	})
}

// tabOf returns the tab of this type.
func tabOf[T content](d *detail) T { return d.tabs[indexOf[T](d)].content.(T) }

// showTab turns to it too.
func showTab[T content](d *detail) T {
	d.current = indexOf[T](d)
	return tabOf[T](d)
}

// working is a tab that has things of its own to read. Only the one on show does.
type working interface {
	work(inspect.Reader) tea.Cmd // nil if there is nothing to do now
	forget()                     // what depends on the settings or the password
}

func (d *detail) work() tea.Cmd {
	if w, ok := d.tabs[d.current].content.(working); ok {
		return w.work(d.reader)
	}
	return nil
}

func (d *detail) reopen() {
	d.afresh = true
	for _, t := range d.tabs {
		if w, ok := t.content.(working); ok {
			w.forget()
		}
	}
}

// outdate says that the node has changed. A version that could not be opened is then tried again.
func (d *detail) outdate() { d.stale, d.retry, d.revision = true, true, d.revision+1 }

// follow returns the commands that bring the pane up to date with the selected slot.
func (d *detail) follow(slot api.SlotStatus, peers []api.PeerStatus) tea.Cmd {
	if slot.Name != d.slot.Name {
		d.subject, d.stale = subject{marked: d.marked, revision: d.revision}, true
	}
	slot.Sync, slot.Stages, d.peers = d.slot.Sync, d.slot.Stages, peers
	if d.slot = slot; slot.Name == "" {
		return nil
	}
	return tea.Batch(d.askSync(), d.openVersion())
}

func (d *detail) askSync() tea.Cmd {
	if !d.stale || d.asking {
		return nil
	}
	d.stale, d.asking = false, true
	node, name := d.reader.Node, d.slot.Name
	return func() tea.Msg {
		status, err := node.Status(name) // the header says so when the node does not answer
		return just(func(*model) {
			if d.asking = false; err == nil && d.slot.Name == name && len(status.Slots) > 0 {
				d.slot.Sync, d.slot.Stages = status.Slots[0].Sync, status.Slots[0].Stages
			}
		})
	}
}

func (d *detail) openVersion() tea.Cmd {
	reader, name, last := d.reader, d.slot.Name, d.opened
	want, ok := d.wanted()
	if d.afresh {
		last = nil
	}
	if d.opening || !ok || last != nil && last.choiceOfVersion == want && (last.err == nil || !d.retry) {
		return nil
	}
	d.opening, d.retry, d.afresh = true, false, false
	return func() tea.Msg {
		o := open(reader, want, last)
		return just(func(*model) {
			if d.opening = false; d.slot.Name == name {
				d.show(o)
			}
		})
	}
}

// title leaves out the tabs that are furthest from the one on show, until the name has room.
func (d *detail) title(a area) line {
	name, role := d.slot.Name, themes.Strong
	if d.opened != nil {
		name = d.opened.after.String()
	}
	if d.chosen > 0 || len(d.marked) == 2 {
		role = themes.Warn
	}
	const margin, leastName = 7, 24 // enough for a tester's folder too
	from, to := 0, len(d.tabs)
	for to-from > 1 && d.tabLine(from, to).width() > a.width-margin-min(widthOf(name), leastName) {
		if d.current-from > to-1-d.current {
			from++
		} else {
			to--
		}
	}
	tabs := d.tabLine(from, to)
	if name == "" {
		return tabs
	}
	return styled(role, tail(name, a.width-tabs.width()-margin)+" ").join(tabs)
}

func (d *detail) tabLine(from, to int) (l line) {
	for i, t := range d.tabs {
		switch {
		case i == d.current:
			l = l.add(themes.Accent, "["+t.name+"]")
		case i == from-1, i == to:
			l = l.join(styled(themes.Faint, "…").onClick(func() { d.current = i }))
		case i >= from && i < to:
			l = l.join(styled(themes.Faint, " "+t.name+" ").onClick(func() { d.current = i }))
		}
	}
	return l
}

// banner says what is wrong with the slot, above any tab.
func (d *detail) banner(a area) []line {
	if len(d.marked) == 2 {
		return atMost(1, a.say(themes.Warn, "comparing "+d.marked[0].String()+" → "+d.marked[1].String()), a.width)
	}
	if d.slot.Detail == "" {
		if save, _ := d.save(); save != nil && save.Locked {
			which := "the"
			if d.reader.Keys.Given() != "" {
				which = "another"
			}
			return atMost(max(1, a.height/2), a.say(themes.Warn, save.Cause+"; P asks for "+which+" password. It syncs and keeps history either way."), a.width)
		} else if d.slot.Flag != "" {
			return atMost(1, a.say(themes.Warn, "! "+d.slot.Flag), a.width)
		}
		return nil
	}
	advice := ""
	switch d.slot.State {
	case api.Damaged:
		advice = "peers keep the last good save, and b restores it here"
	case api.Missing:
		advice = "b restores it"
	case api.Conflict:
		advice = "c compares the two and resolves it"
	}
	if d.readOnly {
		advice = ""
	}
	_, role := stateLook(a.glyphs, d.slot.State)
	lines := a.say(role, words.Join("; ", string(d.slot.State)+": "+d.slot.Detail, advice))
	return atMost(max(1, a.height/2), lines, a.width)
}

func (d *detail) arrange(a area) { d.tabs[d.current].arrange(a.below(len(d.banner(a)))) }

func (d *detail) draw(a area) []line {
	banner := d.banner(a)
	return atMost(a.height, append(banner, d.tabs[d.current].draw(a.below(len(banner)))...), a.width)
}

func (d *detail) place() string { return d.tabs[d.current].place() }

func (d *detail) press(msg tea.KeyMsg) request { return d.tabs[d.current].press(msg) }

func (d *detail) hints() []key.Binding { return append(d.tabs[d.current].hints(), keyNextTab) }

func (d *detail) filterable() filtered {
	f, _ := d.tabs[d.current].content.(filtered)
	return f
}
