package action

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/replica"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

var noConflict = widget.Notify(themes.Plain, "this slot has no conflict")

// Resolve compares the sides of a slot's conflict, and asks which to keep.
func Resolve(c Client, shown api.SlotStatus) tea.Msg {
	if shown.Set != "" {
		return resolveSet(c, shown.Set)
	}
	if len(shown.Rivals) == 0 {
		return noConflict
	}
	return pane.Prepare{Title: "Resolve " + shown.Name, Build: func() (*widget.Dialog, widget.Notice) {
		s, err := c.reader.Slot(shown.Name) // What a frozen screen shows may be out of date.
		switch {
		case err != nil:
			return nil, pane.Failure(err)
		case len(s.Rivals) == 0:
			return nil, noConflict
		case len(s.Rivals) > 1:
			rows := func(a widget.Area) []widget.Line { return rivalRows(a, s.Rivals) }
			return rivalsDialog(s.Name, rows, func(i int) (*widget.Dialog, widget.Notice) {
				return conflictDialog(c, s, s.Rivals[i])
			}), widget.Notice{}
		}
		return conflictDialog(c, s, s.Rivals[0])
	}}
}

// rivalsDialog asks which of several peers' saves to compare with ours.
func rivalsDialog(
	name string, rows func(widget.Area) []widget.Line, compare func(row int) (*widget.Dialog, widget.Notice),
) *widget.Dialog {
	d := &widget.Dialog{Title: "Resolve " + name + ": whose save?", StaysOpen: true, Menu: rows}
	d.Body = func(a widget.Area) []widget.Line {
		return menuNote(a, "Each of these differs from ours. "+
			"Compare one, then keep it or ours; the rest remain in history.")
	}
	d.Offer(widget.Relabel(widget.KeyOpen, "compare with ours"), func() tea.Msg {
		row := d.Cursor
		return pane.Prepare{Title: "Resolve " + name, Build: func() (*widget.Dialog, widget.Notice) {
			return compare(row)
		}}
	})
	return d
}

func rivalRows(a widget.Area, rivals []api.Rival) (rows []widget.Line) {
	name := 0
	for _, r := range rivals {
		name = min(max(name, widget.WidthOf(r.Origin)), a.Width/3)
	}
	for _, r := range rivals {
		l := widget.Line{}.Cell(themes.Strong, r.Origin, name)
		if r.SHA256.IsZero() {
			l = l.Add(themes.Warn, "deleted it")
		} else {
			l = l.Number(themes.Plain, words.Size(r.Size), pane.SizeWidth)
			l = l.Add(themes.Plain, " saved "+words.Clock(r.Saved))
		}
		rows = append(rows, l.Add(themes.Faint, "  "+r.OriginID))
	}
	return rows
}

// sidesDialog returns a dialog with no body, which offers to keep ours or one rival of a slot or a set.
func sidesDialog(c Client, name string, rivals int, rival api.Rival) *widget.Dialog {
	theirs, theirsName := replica.Theirs, string(replica.Theirs)
	if rivals > 1 { // Two peers may have the same name, so the ID says which.
		theirs, theirsName = replica.Side(rival.OriginID), "the save from "+rival.Origin
	}
	keep := func(side replica.Side, kept string) func() tea.Msg {
		return returning(resolveTask(c, kept, api.ResolveRequest{Slot: name, Keep: side}))
	}
	d := &widget.Dialog{Title: "Resolve " + name + ": ours → theirs"}
	d.Offer(keys.Ours, keep(replica.Ours, string(replica.Ours)))
	d.Offer(keys.Theirs, keep(theirs, theirsName))
	return d
}

func conflictDialog(c Client, s api.SlotStatus, rival api.Rival) (*widget.Dialog, widget.Notice) {
	conflict, exists, err := c.reader.Conflict(s, rival)
	if err != nil {
		return nil, pane.Failure(err)
	}
	d := sidesDialog(c, s.Name, len(s.Rivals), rival)
	text := fmt.Sprintf("Ours is %s, saved %s. ", words.Size(s.Size), words.Clock(s.Modified))
	text += fmt.Sprintf("Theirs, from %s, is %s, ", rival.Origin, words.Size(rival.Size))
	text += fmt.Sprintf("saved %s. ", words.Clock(rival.Saved))
	text += "Whichever stays goes to every node; the other remains in history."
	merge, err := conflict.Merge(false)
	if err != nil {
		text += whyNoMerge(err)
	} else {
		text += mergeNotes(merge.Report)
		conflict = conflict.Without(merge.Report)
		d.Offer(keys.Merge, returning(resolveTask(c, "a merge", merge.Requests...)))
	}
	d.Body = func(a widget.Area) []widget.Line {
		switch {
		case !exists:
			return a.Paragraph(themes.Plain, "It was deleted on "+rival.Origin+".")
		case len(conflict.Fields) == 0:
			return withPreview(a, a.Paragraph(themes.Plain, text), conflict.Comparison)
		}
		table := threeWayTable(a, conflict, strings.TrimPrefix(conflict.Ancestor.Name, s.Name))
		return slices.Concat(a.Paragraph(themes.Plain, text), []widget.Line{nil}, table)
	}
	return d, widget.Notice{}
}

// resolveTask reports the outcome of the first request. Any others are for the slot's sidecar files.
func resolveTask(c Client, kept string, requests ...api.ResolveRequest) pane.Task {
	return pane.Task{Doing: "resolving", Do: func() (tea.Msg, error) {
		outcome, err := control.Resolve.Call(c.ctx, c.node, requests[0])
		if err != nil {
			return nil, err
		}
		for _, req := range requests[1:] {
			if _, err := control.Resolve.Call(c.ctx, c.node, req); err != nil {
				return nil, err
			}
		}
		return outcomeNotice(outcome, func(s api.SlotOutcome) string {
			return fmt.Sprintf("%s: kept %s; %s", s.Name, kept, words.SlotState(s))
		}), nil
	}}
}

// threeWayTable shows each changed field in the ancestor and on both sides.
func threeWayTable(a widget.Area, c inspect.Conflict, ancestor string) []widget.Line {
	shown, path := c.Fields[:min(len(c.Fields), previewRows)], len("field")
	for _, f := range shown {
		path = max(path, widget.WidthOf(f.Path))
	}
	path = min(path, a.Width*2/5)
	width := min((a.TextWidth()-path-6)/3, 40)
	heading := widget.Gap(3).
		Cell(themes.Strong, "field", path).
		Cell(themes.Strong, "ancestor "+ancestor, width).
		Cell(themes.Strong, "ours", width).
		Add(themes.Strong, "theirs")
	lines := []widget.Line{heading}
	for _, f := range shown {
		sign, role, columns := "   ", themes.Plain, f.Columns(width)
		if f.Clashes() {
			sign, role = " ! ", themes.Bad
		}
		row := widget.Styled(role, sign).
			Cell(role, widget.Tail(f.Path, path), path).
			Cell(themes.Faint, columns[0], width).
			Cell(role, columns[1], width).
			Add(role, columns[2])
		lines = append(lines, row)
	}
	if more := len(c.Fields) - len(shown); more > 0 {
		lines = append(lines, a.Paragraph(themes.Faint, fmt.Sprintf("and %d more", more))...)
	}
	return lines
}
