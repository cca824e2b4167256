// Package slots is the pane that lists the folder: its slots and sets, their companions, the names that are skipped,
// and the pinned fields. It changes nothing on the node.
package slots

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// Pane lists the folder. The slot under its cursor is the one that the rest of the screen is about.
type Pane struct {
	widget.List
	asker      inquiry.Asker
	status     api.Status
	query      string
	rows       []slotRow
	sets       setList
	pins       pinList
	keepCursor bool // The cursor stays on its slot when others appear above it.
}

// New returns an empty pane. It uses the asker for the pinned fields.
func New(asker inquiry.Asker) *Pane { return &Pane{asker: asker} }

// Update implements pane.Pane.
func (p *Pane) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case pane.NodeChanged:
		p.pins.set(msg.Config.Pins)
		p.setStatus(msg.Status)
	case pane.Reopen:
		p.pins.retry()
	default:
		p.pins.update(msg)
	}
}

// Load implements pane.Pane.
func (p *Pane) Load() tea.Cmd { return p.pins.load(p.asker, p.status.Slots) }

// KeepCursor stops the cursor from moving to the first slot by itself, as it does while the node starts.
func (p *Pane) KeepCursor() { p.keepCursor = true }

// Size returns the number of rows in the list and the number of pinned fields.
func (p *Pane) Size() (rows, pins int) { return len(p.rows), len(p.pins.fields) }

func (p *Pane) row() (r slotRow) {
	if p.Cursor < len(p.rows) {
		r = p.rows[p.Cursor]
	}
	return r
}

// Selected returns the slot under the cursor, which has no name if there is none.
// On a set's row, pane.SetAsSlot made it.
func (p *Pane) Selected() (s api.SlotStatus) {
	if r := p.row(); r.slot != nil {
		s = *r.slot
	}
	return s
}

// Source returns the slot or the companion under the cursor.
func (p *Pane) Source() api.Source { return p.row().source() }

// SelectedSet returns the set whose own row is under the cursor, or nil.
func (p *Pane) SelectedSet() *api.SetStatus {
	if r := p.row(); r.isSet() {
		return r.set
	}
	return nil
}

// Select moves the cursor to a slot, and opens its set. It returns a notice if there is no such slot.
func (p *Pane) Select(name string) tea.Msg {
	i := slices.IndexFunc(p.status.Slots, func(s api.SlotStatus) bool { return s.Name == name })
	if i < 0 {
		return widget.Notify(themes.Plain, name+" is no longer in the folder")
	}
	p.query = ""
	p.fold(p.sets.sets[p.status.Slots[i].Set], true)
	p.moveTo(func(r slotRow) bool { return r.source() == api.Source{Slot: name} })
	return nil
}

// fold opens or closes a set, which may be nil.
func (p *Pane) fold(set *api.SetStatus, open bool) {
	if set != nil {
		p.sets.setOpen(set, open)
	}
	p.setStatus(p.status)
}

func (p *Pane) addTesters() {
	testers, loose := testersOf(&p.status)
	for _, t := range testers {
		if rows := p.sets.rows(t.slots, t, p.query); len(rows) > 0 || widget.Matches(p.query, t.name) {
			p.rows = append(append(p.rows, slotRow{tester: t}), rows...)
		}
	}
	p.rows = append(p.rows, p.sets.rows(loose, nil, p.query)...)
}

// setStatus makes the rows again, and keeps the cursor on its name. The cursor begins on the first slot.
// A starting node reads its files in no order, so the first slot is known only when none is unread.
func (p *Pane) setStatus(status api.Status) {
	was, hadSlots := p.row(), len(p.status.Slots) > 0
	p.status = status
	p.sets.setStatus(&p.status)
	if was.slot != nil && was.set == nil && p.keepCursor {
		p.sets.openAround(was.slot.Name) // The slot that someone is looking at may just have joined a set.
	}
	p.makeRows()
	if source := was.source(); source.Slot != "" {
		p.moveTo(func(r slotRow) bool { return r.isSet() && r.takesOver(was) })
		p.moveTo(func(r slotRow) bool { return r.source() == api.Source{Slot: source.Slot} })
		p.moveTo(func(r slotRow) bool { return r.source() == source })
	}
	first := slices.IndexFunc(p.rows, func(r slotRow) bool { return r.slot != nil })
	if first >= 0 && (!hadSlots || !p.keepCursor) {
		p.Cursor = first
	} else if was.isTester() {
		p.Cursor = 0
		p.moveTo(func(r slotRow) bool { return r.isTester() && r.tester.name == was.tester.name })
	}
	p.keepCursor = p.keepCursor || len(status.Slots) > 0 && status.Unread == 0
	p.Fit(len(p.rows), p.Height)
}

// moveTo puts the cursor on the first row that matches, if any does.
func (p *Pane) moveTo(match func(slotRow) bool) {
	if i := slices.IndexFunc(p.rows, match); i >= 0 {
		p.Cursor = i
	}
}

func (p *Pane) makeRows() {
	p.rows = nil
	if p.status.Mode == pane.CollectMode {
		p.addTesters()
	} else {
		var slots []*api.SlotStatus
		for i := range p.status.Slots {
			slots = append(slots, &p.status.Slots[i])
		}
		p.rows = p.sets.rows(slots, nil, p.query)
	}
	for i := range p.status.Skipped {
		if s := &p.status.Skipped[i]; widget.Matches(p.query, s.Name+" skipped") {
			p.rows = append(p.rows, slotRow{skipped: s})
		}
	}
	if len(p.status.Ignored) > 0 && len(p.rows) > 0 && p.query == "" {
		p.rows = append(p.rows, slotRow{ignored: p.status.Ignored})
	}
}

// Filterable implements pane.Pane.
func (p *Pane) Filterable() pane.Filter { return p }

// Filter implements pane.Filter.
func (p *Pane) Filter() string { return p.query }

// SetFilter implements pane.Filter.
func (p *Pane) SetFilter(query string) {
	p.query = query
	p.setStatus(p.status)
}

// Title implements pane.Pane.
func (p *Pane) Title(widget.Area) widget.Line {
	l := widget.Styled(themes.Strong, "Slots")
	if t := p.row().tester; t != nil { // The tester's own row may have scrolled away.
		l = l.Add(themes.Faint, " of "+t.name)
	}
	return l
}

// Arrange implements pane.Pane.
func (p *Pane) Arrange(a widget.Area) { p.Fit(len(p.rows), a.Height-p.pins.rows(a)) }

// Hints implements pane.Pane.
func (p *Pane) Hints() []key.Binding {
	switch r := p.row(); {
	case r.isSet() && !r.open:
		return []key.Binding{widget.Relabel(widget.KeyOpen, "files")}
	case r.isSet():
		return []key.Binding{keys.Fold}
	case r.set != nil:
		return []key.Binding{keys.Fold, widget.Relabel(keys.Independent, "take out")}
	}
	return nil
}

// Press implements pane.Pane.
func (p *Pane) Press(msg tea.KeyMsg) tea.Msg {
	switch r := p.row(); {
	case r.set != nil && key.Matches(msg, keys.Fold):
		p.fold(r.set, false)
	case r.isSet() && key.Matches(msg, keys.Unfold):
		p.fold(r.set, true)
	case r.isSet() && key.Matches(msg, widget.KeyOpen):
		p.fold(r.set, !r.open)
	case !key.Matches(msg, widget.KeyOpen):
		p.Move(msg)
	case r.skipped != nil:
		return widget.Notify(themes.Plain, r.skipped.Name+" is skipped: "+r.skipped.Reason)
	case r.ignored != nil:
		return widget.Notify(themes.Plain, "Left out: "+ignoredReasons(r.ignored))
	case r.isTester():
		return widget.Notify(themes.Plain, r.tester.summary())
	default:
		return pane.FocusDetail{}
	}
	return nil
}

const (
	cloudWidth   = 8
	sparkWidth   = 8
	minNameWidth = 20 // A name is not cut shorter than this to make room for the sparkline.
)

// Draw implements pane.Pane.
func (p *Pane) Draw(a widget.Area) []widget.Line {
	pins := p.pins.draw(a, len(p.status.Slots) > 1)
	a = a.Below(len(pins))
	slots := widget.AtMost(a.Height, p.drawSlots(a), a.Width)
	return slices.Concat(slots, make([]widget.Line, a.Height-len(slots)), pins)
}

func (p *Pane) drawSlots(a widget.Area) []widget.Line {
	switch {
	case len(p.rows) > 0:
	case p.query != "":
		return a.Paragraph(themes.Faint, "No slot matches. Esc clears the filter.")
	case p.status.Unread > 0:
		return a.Paragraph(themes.Faint, "Reading the saves in the folder.")
	case p.status.Mode == pane.CollectMode:
		return a.Paragraph(themes.Faint, "No testers yet. Each shows here on joining with an invite.")
	case len(p.status.Ignored) > 0:
		return a.Paragraph(themes.Faint, "No saves yet. Left out: "+ignoredReasons(p.status.Ignored)+".")
	case p.status.Folder != "":
		return a.Paragraph(themes.Faint, "No saves yet. Save in the game, and the file shows here.")
	}
	name := len("  .tmp") + 2
	for i, end := p.Window(); i < end; i++ {
		name = max(name, p.rows[i].indent()+p.rows[i].nameWidth())
	}
	room := a.TextWidth() - pane.StateWidth - pane.SizeWidth - 5
	if p.status.Cloud != nil {
		room -= cloudWidth + 1
	}
	name = min(name, max(room-sparkWidth, min(room, minNameWidth)))
	beside := a.TextWidth() - pane.StateWidth - len("saved 15:04:05") - 5
	if p.status.Mode == pane.CollectMode && beside >= minNameWidth/2 {
		name = min(name, beside) // so that the testers' rows and the slots' have the same columns
	}
	return p.DrawRows(a, func(i int) widget.Line {
		r := p.rows[i]
		if r.isTester() {
			return r.tester.draw(a, name)
		}
		l := widget.Gap(r.indent()).Join(r.draw(a.Glyphs, name-r.indent(), min(room-name, sparkWidth)))
		if r.isSet() {
			return l.OnClick(func() { p.fold(r.set, !r.open) })
		}
		return l
	})
}
