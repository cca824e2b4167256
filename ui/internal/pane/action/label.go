package action

import (
	"path/filepath"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/savefile"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Label asks for a label for the version that shows, which is one of this slot's in this folder.
func Label(c Client, folder string, s api.SlotStatus, shown pane.Shown) tea.Msg {
	if s.Set != "" {
		return labelSet(c, s, shown)
	}
	version, name := shown.Version, shown.Version.String()
	target := labelTarget{shown: s.Version, file: filepath.Join(folder, s.Name)}
	// The file's time is read here and not in a command, because the prompt must be open for the very next key.
	modified, err := savefile.Modified(target.file)
	newest := err == nil && version == inspect.Version(s.Name, s.Version) && shown.Label == ""
	if newest {
		target.saved = modified
	}
	if newest && s.State == api.Writing {
		name, target.writing = "the new save in "+s.Name, true
	}
	return widget.NewPrompt("label for "+name, shown.Label, func(text string) tea.Msg {
		return pane.Task{Doing: "labelling", Do: func() (tea.Msg, error) {
			req := api.LabelRequest{Version: version, Text: text}
			if newest {
				history, err := control.History.Call(c.ctx, c.node, control.HistoryRequest{Slot: version.Slot})
				if err != nil {
					return nil, err
				}
				req.Version = target.findIn(history)
			}
			labelled, err := control.Label.Call(c.ctx, c.node, req)
			return widget.Notify(themes.Good, words.Labelled(version.Slot, labelled)), err
		}}
	})
}

// labelSet labels the save that shows, or that one file shows of. If the game is writing the next, that is meant.
func labelSet(c Client, s api.SlotStatus, shown pane.Shown) tea.Msg {
	version, name, label := saveShown(s, shown), shown.Version.String(), shown.Label
	switch {
	case shown.Past == 0 && (s.State == api.Writing || !pane.IsSet(s)):
		version, name, label = api.Source{Slot: s.Set}, "the newest save of "+s.Set, ""
	case !pane.IsSet(s):
		name = "the save with " + name
	}
	return widget.NewPrompt("label for "+name, label, func(text string) tea.Msg {
		return pane.Task{Doing: "labelling", Do: func() (tea.Msg, error) {
			if version.Slot != s.Set {
				save, err := c.reader.SetSave(version)
				if err != nil {
					return nil, err
				}
				version = inspect.Version(save.Set, save.Info.Version)
			}
			labelled, err := control.Label.Call(c.ctx, c.node, api.LabelRequest{Version: version, Text: text})
			return widget.Notify(themes.Good, words.Labelled(version.Slot, labelled)), err
		}}
	})
}

// labelTarget is the save that was the newest when a label was asked for. The screen may not have heard of it yet.
// A save that comes while the label is being typed is not meant.
type labelTarget struct {
	shown   int
	writing bool
	file    string
	saved   time.Time // the file's time at that moment
}

// findIn returns the version of that save. If the slot's file still has it, it returns the slot with no version,
// and the node then records the file before it labels it.
func (t labelTarget) findIn(history api.History) api.Source {
	meant, replaced := t.shown, false
	for _, v := range inspect.Timeline(history) {
		if v.Version <= t.shown {
			continue
		}
		if v.Written {
			replaced = true
			break
		}
		if t.writing || !v.Saved.After(t.saved) {
			meant, t.writing = v.Version, false
		}
	}
	modified, err := savefile.Modified(t.file)
	if !replaced && err == nil && (t.writing || !modified.After(t.saved)) {
		return api.Source{Slot: history.Slot}
	}
	return inspect.Version(history.Slot, meant)
}
