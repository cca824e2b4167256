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
	"savescope/engine/slot"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Export asks for a name, and writes there the version that shows, which is one of this slot's or set's in this folder.
func Export(c Client, folder string, s api.SlotStatus, shown pane.Shown) tea.Msg {
	switch {
	case pane.IsSet(s):
		return exportSet(c, folder, s.Set, shown.Version)
	case s.Set != "":
		return exportMember(c, folder, s, shown)
	}
	return exportFile(c, folder, shown.Version)
}

func exportFile(c Client, folder string, version api.Source) tea.Msg {
	name := path.Base(version.Slot)
	name = outside(folder, strings.TrimSuffix(name, path.Ext(name))+"-"+version.Version+path.Ext(name))
	return widget.NewPrompt("export "+version.String()+" to", name, func(text string) tea.Msg {
		return pane.Task{Doing: "exporting", Do: func() (tea.Msg, error) {
			data, err := control.Content.Call(c.ctx, c.node, version)
			if err != nil {
				return nil, err
			}
			target, err := createFile(text, data)
			outcome := fmt.Sprintf("exported %s to %s (%s)", version, words.Path(target), words.Size(len(data)))
			return widget.Notify(themes.Good, outcome), err
		}}
	})
}

// outside returns the path to offer for a name. A file in the watched folder would become a slot.
func outside(folder, name string) string {
	if inFolder(folder) {
		return filepath.Join("~", name)
	}
	return name
}

// inFolder reports whether the working directory is in a folder, or cannot be found.
func inFolder(folder string) bool {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return err != nil || strings.HasPrefix(here+string(filepath.Separator), folder+string(filepath.Separator))
}

// typedPath makes a path absolute. It may start with ~.
func typedPath(typed string) (string, error) {
	if rest, ok := strings.CutPrefix(typed, "~"+string(filepath.Separator)); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		typed = filepath.Join(home, rest)
	}
	return filepath.Abs(typed)
}

// createFile writes a new file at a typed path. It never replaces a file.
func createFile(typed string, data []byte) (string, error) {
	target, err := typedPath(typed)
	if err != nil {
		return "", err
	}
	folder, err := slot.Open(filepath.Dir(target))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist", filepath.Dir(target))
	} else if err != nil {
		return "", err
	}
	_, err = folder.Replace(slot.Write{Name: filepath.Base(target), Writer: "export", Data: data})
	if errors.Is(err, slot.ErrChanged) || errors.Is(err, slot.ErrSpecial) {
		err = fmt.Errorf("%s exists; give another name", target)
	}
	return target, err
}
