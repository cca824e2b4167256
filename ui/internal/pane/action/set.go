package action

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// fieldsPerFile is the most fields that a dialog lists for one file of a set.
const fieldsPerFile = 10

// saveShown names the save of a set that the detail pane shows, or that it shows one file of.
func saveShown(s api.SlotStatus, shown pane.Shown) api.Source {
	if pane.IsSet(s) || shown.Past > 0 {
		return shown.Version
	}
	return api.Source{Slot: s.Set}
}

// setLines lists every file that changes in a set, and the first fields of each that has been compared.
func setLines(a widget.Area, set string, changes []inspect.FileChange) []widget.Line {
	lines := append([]widget.Line{nil}, a.Paragraph(themes.Strong, "changes in "+words.Count(len(changes), "file"))...)
	for _, c := range changes {
		lines = append(lines, widget.Gap(1).Join(pane.FileLine(set, c, a.TextWidth())))
		if c.Fields != nil {
			lines = append(lines, fieldLines(a, *c.Fields)...)
		}
	}
	return lines
}

func fieldLines(a widget.Area, c inspect.Comparison) (lines []widget.Line) {
	const indent = 3
	shown, width := c.Changes[:min(len(c.Changes), fieldsPerFile)], a.Width-indent
	column := pane.PathColumn(shown, width)
	for _, change := range shown {
		lines = append(lines, widget.Gap(indent).Join(pane.ChangeLine(change, column, width)))
	}
	if more := len(c.Changes) - len(shown); more > 0 {
		lines = append(lines, widget.Gap(indent).Add(themes.Faint, fmt.Sprintf("and %d more", more)))
	}
	return lines
}

// MakeIndependent asks whether to take a file out of its set.
func MakeIndependent(c Client, s api.SlotStatus) tea.Msg {
	switch {
	case s.Set == "":
		return widget.Notify(themes.Plain, "select a file of a set first")
	case pane.IsSet(s):
		return widget.Notify(themes.Plain, "open the set with Enter, and select the file to take out")
	}
	glob := words.Glob(s.Name)
	task := configure(c, "changing the set", func(config.Config) (config.Setting, string) {
		return config.ListEdit("independent", glob, true), s.Name + " is a save by itself now"
	})
	text := fmt.Sprintf("It then syncs, conflicts and is restored by itself, apart from %s. ", s.Set) +
		fmt.Sprintf("This adds %s to the setting independent.", glob)
	body := func(a widget.Area) []widget.Line { return a.Paragraph(themes.Plain, text) }
	return confirm("Take "+s.Name+" out of its set?", keys.Independent.Help().Desc, task, body)
}
