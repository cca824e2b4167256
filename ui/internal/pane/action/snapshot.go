package action

import (
	"cmp"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Snapshot sends a slot in full to every peer. It asks first if the save is damaged.
func Snapshot(c Client, s api.SlotStatus) tea.Msg {
	switch {
	case s.Name == "":
		return NoSlot
	case s.State != api.Damaged:
		return snapshotTask(c, api.SnapshotRequest{Scope: cmp.Or(s.Set, s.Name)})
	case s.Set != "":
		return snapshotDamagedSet(c, s)
	}
	return pane.Prepare{Title: "Snapshot " + s.Name, Build: func() (*widget.Dialog, widget.Notice) {
		preview, err := c.reader.Forcing(s.Name)
		if err != nil {
			return nil, pane.Failure(err)
		}
		text := damageWarning(s)
		force := snapshotTask(c, api.SnapshotRequest{Scope: s.Name, Force: true})
		body := func(a widget.Area) []widget.Line { return withPreview(a, a.Paragraph(themes.Warn, text), preview) }
		return confirm("Send a damaged save?", "send it", force, body), widget.Notice{}
	}}
}

func snapshotDamagedSet(c Client, s api.SlotStatus) tea.Msg {
	return pane.Prepare{Title: "Snapshot " + s.Set, Build: func() (*widget.Dialog, widget.Notice) {
		save, err := c.reader.SetSave(api.Source{Slot: s.Set})
		if err != nil {
			return nil, pane.Failure(err)
		}
		good, err := c.reader.PreviousSave(save)
		if err != nil {
			return nil, pane.Failure(err)
		}
		files := c.reader.Preview(inspect.CompareSets(good, save))
		body := func(a widget.Area) []widget.Line {
			return append(a.Paragraph(themes.Warn, damageWarning(s)), setLines(a, s.Set, files)...)
		}
		force := snapshotTask(c, api.SnapshotRequest{Scope: s.Set, Force: true})
		return confirm("Send a damaged save?", "send it", force, body), widget.Notice{}
	}}
}

func damageWarning(s api.SlotStatus) string {
	return fmt.Sprintf("%s is damaged: %s. ", s.Name, s.Detail) +
		"Peers keep their last good save. A snapshot would put this one in its place."
}

func snapshotTask(c Client, req api.SnapshotRequest) pane.Task {
	return pane.Task{Doing: "sending " + req.Scope, Do: func() (tea.Msg, error) {
		outcome, err := control.Snapshot.Call(c.ctx, c.node, req)
		return outcomeNotice(outcome, func(s api.SlotOutcome) string { return words.Snapshot(s, outcome.Peers) }), err
	}}
}

// Resync resyncs one slot with every peer.
func Resync(c Client, slot string) tea.Msg {
	if slot == "" {
		return NoSlot
	}
	return resyncTask(c, slot)
}

// ResyncAll resyncs every slot.
func ResyncAll(c Client) tea.Msg { return resyncTask(c, "") }

func resyncTask(c Client, scope string) pane.Task {
	return pane.Task{Doing: "resyncing", Do: func() (tea.Msg, error) {
		outcome, err := control.Resync.Call(c.ctx, c.node, control.ResyncRequest{Scope: scope})
		return outcomeNotice(outcome, func(s api.SlotOutcome) string {
			return fmt.Sprintf("resynced %s with %s; %s", s.Name, strings.Join(outcome.Peers, ", "), words.SlotState(s))
		}), err
	}}
}
