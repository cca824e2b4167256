package action

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// resolveSet is Resolve for a set, from its own row or from one of its files'.
func resolveSet(c Client, name string) tea.Msg {
	return pane.Prepare{Title: "Resolve " + name, Build: func() (*widget.Dialog, widget.Notice) {
		set, err := c.reader.Set(name)
		switch {
		case err != nil:
			return nil, pane.Failure(err)
		case len(set.Rivals) == 0:
			return nil, widget.Notify(themes.Plain, "this set has no conflict")
		case len(set.Rivals) == 1:
			return setConflictDialog(c, set, set.Rivals[0])
		}
		rows := func(a widget.Area) []widget.Line { return sideRows(a, set.Rivals) }
		return rivalsDialog(set.Name, rows, func(i int) (*widget.Dialog, widget.Notice) {
			return setConflictDialog(c, set, set.Rivals[i])
		}), widget.Notice{}
	}}
}

func sideRows(a widget.Area, sides []api.SetSide) (rows []widget.Line) {
	name := 0
	for _, s := range sides {
		name = min(max(name, widget.WidthOf(s.Origin)), a.Width/3)
	}
	for _, s := range sides {
		l := widget.Line{}.Cell(themes.Strong, s.Origin, name)
		l = l.Add(themes.Plain, "differs in "+words.Count(len(s.Files), "file")+", saved "+words.Clock(s.Saved))
		rows = append(rows, l.Add(themes.Faint, "  "+s.OriginID))
	}
	return rows
}

func setConflictDialog(c Client, set api.SetStatus, side api.SetSide) (*widget.Dialog, widget.Notice) {
	conflict, err := c.reader.SetConflict(set, side)
	if err != nil {
		return nil, pane.Failure(err)
	}
	d := sidesDialog(c, set.Name, len(set.Rivals), api.Rival{Origin: side.Origin, OriginID: side.OriginID})
	text := fmt.Sprintf("Ours was saved %s, and theirs, from %s, %s. ",
		words.Clock(set.Modified), side.Origin, words.Clock(side.Saved))
	text += "Whichever stays goes to every node as a whole; the other remains in history."
	merge, err := conflict.Merge(false)
	if err != nil {
		text += whyNoMerge(err)
	} else {
		text += " A merge takes each file from the side that changed it, and joins the fields of those that both did."
		for _, name := range slices.Sorted(maps.Keys(merge.Checksums)) {
			text += mergeNotes(merge.Checksums[name])
		}
		d.Offer(keys.Merge, returning(resolveTask(c, "a merge", merge.Requests...)))
	}
	d.Body = func(a widget.Area) []widget.Line {
		lines := append(a.Paragraph(themes.Plain, text), nil)
		for _, f := range conflict.Files {
			lines = append(lines, sideFileLines(a, set.Name, side.Origin, f)...)
		}
		return lines
	}
	return d, widget.Notice{}
}

func sideFileLines(a widget.Area, set, origin string, f inspect.SideFile) []widget.Line {
	heading := widget.Styled(themes.Strong, " "+widget.Tail(words.InSet(set, f.Name), a.Width/2))
	lines := []widget.Line{heading.Add(themes.Faint, "  "+words.SideFile(f.SideFile, origin))}
	switch c := f.Conflict; {
	case f.Problem != nil:
		return append(lines, a.Paragraph(themes.Warn, f.Problem.Error())...)
	case c == nil:
		return lines
	case len(c.Fields) > 0:
		return append(lines, threeWayTable(a, *c, strings.TrimPrefix(c.Ancestor.Name, f.Name))...)
	default:
		return append(lines, fieldLines(a, c.Comparison)...)
	}
}

func whyNoMerge(err error) string {
	if errors.As(err, new(*checksum.UnverifiedError)) {
		const advice = "The command resolve --keep merge --force does it anyway."
		return " They are not merged here, since " + err.Error() + ". " + advice
	}
	return " They cannot be merged: " + err.Error() + "."
}

func mergeNotes(report checksum.Report) (text string) {
	for _, note := range report.Notes() {
		text += " In a merge, " + note + "."
	}
	return text
}
