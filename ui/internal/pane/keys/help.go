package keys

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"

	"savescope/themes"
	"savescope/ui/internal/widget"
)

const (
	helpColumn   = 38
	helpKeyWidth = 14
)

// Group is a section of the help. Related keys share a row, so that the help fits 80x24.
type Group struct {
	Title string
	Rows  [][]key.Binding
}

// Groups has every key of the panes, in the order of the help.
var Groups = []Group{
	{"Act", [][]key.Binding{
		{Snapshot}, {Resync, ResyncAll}, {Restore, Undo}, {Label, Export}, {Conflict}, {Send}, {Independent}, {Pause},
	}},
	{"View", [][]key.Binding{
		{Find, Filter}, {Peers}, {Freeze, Mark}, {Zoom}, {Heartbeats}, {Password}, {Help, widget.KeyBack},
		{Quit, Interrupt},
	}},
	{"Move", [][]key.Binding{
		{Pane}, {NextPane, PreviousPane}, {NextTab, PreviousTab}, {NextFolder, PreviousFolder},
		{widget.KeyUp, widget.KeyDown}, {widget.KeyPageUp, widget.KeyPageDown},
		{widget.KeyFirst, widget.KeyLast}, {widget.KeyOpen},
	}},
	{"In a save", [][]key.Binding{
		{Unfold, Fold}, {NextMatch, PreviousMatch}, {NextChange, PreviousChange},
		{CopyValue, CopyPath}, {Trace, Pin}, {Alert, Mute}, {Edit, AddField, RemoveField},
	}},
}

// HelpDialog lists the keys that work on a screen.
func HelpDialog(scope Scope) *widget.Dialog {
	var groups []Group
	for _, group := range Groups {
		kept := Group{Title: group.Title}
		for _, row := range group.Rows {
			row = slices.DeleteFunc(slices.Clone(row), func(b key.Binding) bool { return !scope.Allows(b) })
			if len(row) > 0 {
				kept.Rows = append(kept.Rows, row)
			}
		}
		if len(kept.Rows) > 0 {
			groups = append(groups, kept)
		}
	}
	return &widget.Dialog{Title: "Keys", Body: func(a widget.Area) []widget.Line { return helpBody(a, groups) }}
}

// helpRow draws related keys. If their help ends in the same word, it has that once, as in "next, previous tab".
func helpRow(keys []key.Binding) widget.Line {
	var labels, helps []string
	for i, b := range keys {
		labels, helps = append(labels, b.Help().Key), append(helps, b.Help().Desc)
		if space := strings.LastIndexByte(helps[i], ' '); i > 0 && space >= 0 {
			helps[i-1] = strings.TrimSuffix(helps[i-1], helps[i][space:])
		}
	}
	list := func(parts []string) string { return strings.Join(slices.Compact(parts), ", ") }
	return widget.Line{}.Cell(themes.Accent, list(labels), helpKeyWidth).Add(themes.Plain, list(helps))
}

// helpBody puts each group in the column that is shortest so far.
func helpBody(a widget.Area, groups []Group) []widget.Line {
	columns := make([][]widget.Line, max(1, a.TextWidth()/helpColumn))
	for _, group := range groups {
		shortest := &columns[0]
		for i := range columns {
			if len(columns[i]) < len(*shortest) {
				shortest = &columns[i]
			}
		}
		if len(*shortest) > 0 {
			*shortest = append(*shortest, nil)
		}
		*shortest = append(*shortest, widget.Styled(themes.Strong, group.Title))
		for _, row := range group.Rows {
			*shortest = append(*shortest, helpRow(row))
		}
	}
	var lines []widget.Line
	for i, column := range columns {
		lines = append(lines, make([]widget.Line, max(0, len(column)-len(lines)))...)
		for row, l := range column {
			lines[row] = lines[row].Fit(i * helpColumn).Join(l)
		}
	}
	return widget.Indent(lines)
}
