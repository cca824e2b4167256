package action

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/savefile"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// exportMember asks whether a file of a set is to be exported with the rest of its save.
func exportMember(c Client, folder string, s api.SlotStatus, shown pane.Shown) tea.Msg {
	text := fmt.Sprintf("%s is one file of %s. A game may need all of them to load it.", s.Name, s.Set)
	body := func(a widget.Area) []widget.Line { return a.Paragraph(themes.Plain, text) }
	d := confirm("Export the whole save?", "whole save", exportSet(c, folder, s.Set, saveShown(s, shown)), body)
	d.Offer(keys.Only, returning(exportFile(c, folder, shown.Version)))
	return d
}

// exportSet asks for the name of a new directory, and writes the files of one save there.
func exportSet(c Client, folder, set string, source api.Source) tea.Msg {
	name, subject := path.Base(strings.TrimSuffix(set, api.SetSuffix)), set
	if source.Slot == set {
		name, subject = words.Join("-", name, source.Version), source.String()
	}
	return widget.NewPrompt("export "+subject+" to", outside(folder, name), func(text string) tea.Msg {
		return pane.Task{Doing: "exporting", Do: func() (tea.Msg, error) {
			save, err := c.reader.SetSave(source)
			if err == nil {
				err = c.reader.LoadAll(save)
			}
			if err != nil {
				return nil, err
			}
			target, err := createDir(text, save)
			amount := words.Count(len(save.Files), "file") + ", " + words.Size(save.Size())
			outcome := fmt.Sprintf("exported %s to %s (%s)", save.Name, words.Path(target), amount)
			return widget.Notify(themes.Good, outcome), err
		}}
	})
}

// createDir writes a loaded save to a new directory at a typed path.
func createDir(typed string, save inspect.SetSave) (string, error) {
	target, err := typedPath(typed)
	if err != nil {
		return "", err
	}
	switch err := os.Mkdir(target, 0o777); {
	case errors.Is(err, fs.ErrExist):
		return "", fmt.Errorf("%s exists; give another name", target)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the folder %s does not exist", filepath.Dir(target))
	case err != nil:
		return "", err
	}
	for _, f := range save.Contents("") {
		if err := savefile.WriteIn(target, f, false); err != nil {
			return "", fmt.Errorf("write %s: %w", f.Name, err)
		}
	}
	return target, nil
}
