package ui

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/slot"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// onVersion makes a request of something to do with the version that is on show.
func onVersion(do func(*model, api.Source) tea.Cmd) request {
	return func(m *model) tea.Cmd {
		if m.detail.version() == 0 {
			m.notice = noSlot
			return nil
		}
		return do(m, inspect.Version(m.detail.slot.Name, m.detail.version()))
	}
}

// toggleMark keeps the last two marks. Two of one slot are compared from the earlier to the later.
func (m *model) toggleMark(version api.Source) tea.Cmd {
	d := m.detail
	if i := slices.Index(d.marked, version); i >= 0 {
		d.marked = slices.Delete(d.marked, i, i+1)
		return nil
	}
	if d.marked = append(d.marked[max(0, len(d.marked)-1):], version); len(d.marked) == 1 {
		m.notice = notice{themes.Plain, "marked " + version.String() + "; mark another, in any slot, to compare the two"}
		return nil
	}
	if first := d.marked[0]; first.Slot == version.Slot && cmp.Or(len(first.Version)-len(version.Version), strings.Compare(first.Version, version.Version)) > 0 {
		slices.Reverse(d.marked)
	}
	showTab[*changesTab](d)
	return nil
}

// inFolder reports whether the working directory is in a folder, or cannot be told.
func inFolder(folder string) bool {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return err != nil || strings.HasPrefix(here+string(filepath.Separator), folder+string(filepath.Separator))
}

func (m *model) askLabel(version api.Source) tea.Cmd {
	node, label := m.Node, ""
	if o := m.detail.opened; o != nil && o.after == version {
		label = o.info.Label
	}
	s, named := m.detail.slot, version.String()
	target := labelTarget{shown: s.Version, file: filepath.Join(m.status.Folder, s.Name)}
	file, err := os.Stat(target.file)
	newest := err == nil && version == inspect.Version(s.Name, s.Version) && label == ""
	if newest {
		target.saved = file.ModTime()
	}
	if newest && s.State == api.Writing {
		named, target.writing = "the new save in "+s.Name, true
	}
	m.prompt = newPrompt("label for "+named, label)
	m.prompt.accept = func(m *model, text string) tea.Cmd {
		return m.act("labelling", func() (notice, error) {
			req := api.LabelRequest{Version: version, Text: text}
			if newest {
				history, err := control.History.Call(m.ctx, node, control.HistoryRequest{Slot: version.Slot})
				if err != nil {
					return notice{}, err
				}
				req.Version = target.in(history)
			}
			labelled, err := control.Label.Call(m.ctx, node, req)
			return notice{themes.Good, words.Labelled(version.Slot, labelled)}, err
		})
	}
	return nil
}

// labelTarget is the save that was the newest when a label was asked for. The screen may not have heard of it yet.
// A save that comes while the label is being typed is not meant.
type labelTarget struct {
	shown   int
	writing bool
	file    string
	saved   time.Time // the file's time at that moment
}

// in returns the slot alone if its file still has that save, which the node then records first.
func (t labelTarget) in(history api.History) api.Source {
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
	file, err := os.Stat(t.file)
	if !replaced && err == nil && (t.writing || !file.ModTime().After(t.saved)) {
		return api.Source{Slot: history.Slot}
	}
	return inspect.Version(history.Slot, meant)
}

func (m *model) askExport(version api.Source) tea.Cmd {
	node, name := m.Node, path.Base(version.Slot)
	name = strings.TrimSuffix(name, path.Ext(name)) + "-" + version.Version + path.Ext(name)
	if inFolder(m.status.Folder) { // where it would become a slot
		name = filepath.Join("~", name)
	}
	m.prompt = newPrompt("export "+version.String()+" to", name)
	m.prompt.accept = func(m *model, text string) tea.Cmd {
		return m.act("exporting", func() (notice, error) {
			data, err := control.Content.Call(m.ctx, node, version)
			if err != nil {
				return notice{}, err
			}
			target, err := createFile(text, data)
			return notice{themes.Good, fmt.Sprintf("exported %s to %s (%s)", version, words.Path(target), words.Size(len(data)))}, err
		})
	}
	return nil
}

// createFile never replaces one.
func createFile(typed string, data []byte) (target string, err error) {
	if rest, ok := strings.CutPrefix(typed, "~"+string(filepath.Separator)); ok {
		if typed, err = os.UserHomeDir(); err != nil {
			return "", err
		}
		typed = filepath.Join(typed, rest)
	}
	if target, err = filepath.Abs(typed); err != nil {
		return "", err
	}
	folder, err := slot.Open(filepath.Dir(target))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist", filepath.Dir(target))
	} else if err != nil {
		return "", err
	}
	if _, err = folder.Replace(slot.Write{Name: filepath.Base(target), Writer: "export", Data: data}); errors.Is(err, slot.ErrChanged) || errors.Is(err, slot.ErrSpecial) {
		err = fmt.Errorf("%s exists; give another name", target)
	}
	return target, err
}
