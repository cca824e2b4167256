package action

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/config"
	"savescope/engine/format"
	"savescope/engine/inspect"
	"savescope/engine/layer"
	"savescope/engine/savefile"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/rewrite"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// preview makes the change in memory and shows it. If that fails, again is given the reason, unless it is nil.
func (d draft) preview(again func(error) *widget.Dialog) pane.Prepare {
	return pane.Prepare{Title: "Edit " + d.slot, Build: func() (*widget.Dialog, widget.Notice) {
		e, err := d.prepare()
		if errors.Is(err, layer.ErrNoPassword) {
			err = fmt.Errorf("%w; P takes it", err)
		}
		switch {
		case err != nil && again != nil:
			return again(err), widget.Notice{}
		case err != nil:
			return nil, pane.Failure(fmt.Errorf("cannot %s %s: %w", words.EditVerb(d.op), d.path, err))
		case e.save.New == nil:
			return nil, widget.Notify(themes.Plain, e.path+" has that value already; nothing was changed")
		}
		return e.dialog(), widget.Notice{}
	}}
}

// preparedEdit is a change that has been made in memory.
type preparedEdit struct {
	client   Client
	op       format.Op
	path     string
	old, new *tree.Node // One is nil if the field is added or removed.
	report   checksum.Report
	playing  bool
	save     rewrite.File
	sidecars []rewrite.File
}

// prepare starts from the files as they are now, which a frozen screen may not show yet.
func (d draft) prepare() (preparedEdit, error) {
	e := preparedEdit{client: d.client, op: d.op}
	field, err := tree.ParseField(d.path)
	if err != nil {
		return e, err
	}
	status, err := d.client.reader.Node.Status(d.slot)
	if err != nil {
		return e, err
	}
	opener, err := d.client.reader.Opener()
	if err != nil {
		return e, err
	}
	if e.save, err = readToEdit(status.Folder, d.slot, opener.Config); err != nil {
		return e, err
	}
	target, err := opener.Target(opener.Open(d.slot, d.slot, e.save.Old), d.op, field)
	if err != nil {
		return e, err
	}
	beside, contents, err := readSidecars(status.Folder, e.save, opener.Config)
	if err != nil {
		return e, err
	}
	// The dialog says what cannot be verified, and takes another key for it.
	edit, err := target.Edit(d.text, checksum.Options{Sidecars: contents, Force: true})
	if err != nil {
		return e, err
	}
	e.path, e.old, e.new = target.Path, target.Value, edit.New
	e.report, e.playing, e.save.New = edit.Report, status.Playing, edit.Data
	for _, changed := range edit.Sidecars {
		file := beside[changed.Name]
		file.New = changed.Data
		e.sidecars = append(e.sidecars, file)
	}
	return e, nil
}

func readToEdit(folder, name string, cfg config.Config) (file rewrite.File, err error) {
	file = rewrite.File{Path: filepath.Join(folder, filepath.FromSlash(name)), Name: name, Bak: cfg.Bak}
	file.Old, err = savefile.Read(file.Path, cfg.MaxFileSize)
	return file, err
}

// readSidecars looks in the folder, since a checksum file that is no slot must also be kept right.
func readSidecars(
	folder string, save rewrite.File, cfg config.Config,
) (byName map[string]rewrite.File, contents []checksum.Sidecar, err error) {
	paths, err := savefile.Sidecars(save.Path)
	if err != nil {
		return nil, nil, err
	}
	byName = map[string]rewrite.File{}
	for _, found := range paths {
		name := filepath.Base(found)
		file, err := readToEdit(folder, path.Join(path.Dir(save.Name), name), cfg)
		if err != nil {
			return nil, nil, err
		}
		if len(file.Old) <= checksum.MaxSidecarSize {
			byName[name] = file
			contents = append(contents, checksum.Sidecar{Name: name, Data: file.Old})
		}
	}
	return byName, contents, nil
}

func (e preparedEdit) dialog() *widget.Dialog {
	d := &widget.Dialog{Title: "Change " + e.save.Name + "?", Body: e.body}
	yes := widget.Relabel(keys.Yes, words.EditVerb(e.op)+" it")
	if len(e.report.Unverified) > 0 {
		yes = keys.Anyway
	}
	d.Offer(yes, returning(pane.Task{Doing: "writing", Do: e.write}))
	return d
}

// body puts the warnings first, so that a long value cannot push them out of sight.
func (e preparedEdit) body(a widget.Area) (lines []widget.Line) {
	if e.playing {
		lines = a.Paragraph(themes.Warn, words.GameRunning)
	}
	for _, note := range (checksum.Report{Unverified: e.report.Unverified}).Notes() {
		lines = append(lines, a.Paragraph(themes.Bad, note)...)
	}
	if lines != nil {
		lines = append(lines, nil)
	}
	lines = append(lines, a.Field(words.EditVerb(e.op), e.path)...)
	lines = append(lines, a.Field("value", e.values(2*a.Width))...)
	for _, note := range (checksum.Report{Recomputed: e.report.Recomputed}).Notes() {
		lines = append(lines, a.Field("checksum", note)...)
	}
	return append(lines, menuNote(a, "The edit is a new version, so it syncs, and history keeps the one before.")...)
}

func (e preparedEdit) values(width int) string {
	switch e.op {
	case format.Remove:
		return e.old.Summary(width)
	case format.Add:
		return e.new.Summary(width)
	}
	return e.old.Summary(width) + " → " + e.new.Summary(width)
}

// write changes nothing if the save is no longer the one that the preview was made from.
func (e preparedEdit) write() (tea.Msg, error) {
	const valueWidth = 20
	c, why, version := e.client, words.EditVerb(e.op)+" "+e.path, 0
	err := savefile.WithLock(e.save.Path, func() (err error) {
		if version, err = e.save.Through(c.ctx, c.node, why); err != nil {
			return fmt.Errorf("edit %s: %w", e.save.Name, err)
		}
		for _, sidecar := range e.sidecars {
			if _, err := sidecar.Through(c.ctx, c.node, why); err != nil {
				return rewrite.SidecarError(e.save.Name, sidecar.Name, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%s, as %s@%d", words.FieldEdit(e.path, e.old, e.new, valueWidth), e.save.Name, version)
	undo, err := e.undo(version)
	if err != nil {
		text += "; its undo is not known: " + err.Error()
	} else if undo.From.Slot != "" {
		text += "; u undoes it"
	}
	return pane.Several{pane.Restored{Undo: undo}, widget.Notify(themes.Good, text)}, nil
}

// undo names no slot where to restore the save alone would leave its checksum file wrong.
func (e preparedEdit) undo(version int) (api.RestoreRequest, error) {
	history, err := e.client.reader.Node.History(e.save.Name)
	previous, found := inspect.Previous(history, version)
	if err != nil || !found || len(e.sidecars) > 0 {
		return api.RestoreRequest{}, err
	}
	return api.RestoreRequest{From: inspect.Version(e.save.Name, previous.Version), Only: true}, nil
}
