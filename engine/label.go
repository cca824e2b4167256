package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
)

// labeller puts labels on versions.
type labeller struct{ operator }

// label marks the version of a slot or of a set. A slot in a set, with no version named, stands for all that the set
// has now.
func (l labeller) label(ctx context.Context, source api.Source, text string) (api.Version, error) {
	name := l.index.Named(source.Slot)
	if name != "" && source.Version == "" { // What is in the slot may have just been saved.
		if err := l.applySettled(ctx, name, saves.Settle{}).Err; err != nil {
			return api.Version{}, fmt.Errorf("label %s: %w", name, err)
		}
	}
	if set, isSet := l.index.Sets().Named(name); isSet {
		return l.labelSave(set, source.Version, text)
	}
	ref := source.Version
	if view := l.index.View(name); view != nil && ref == "" {
		ref = strconv.Itoa(view.Record.Disk.Number)
	}
	h, err := l.reader.History(name)
	if err != nil {
		return api.Version{}, err
	}
	v, err := h.Find(ref)
	if err != nil {
		return v, err
	}
	if set, inSet := l.index.Sets().Of(name); inSet && source.Version == "" {
		if _, err := l.labelSave(set, "", text); err != nil {
			return v, err
		}
	}
	if err := l.mark(name, v.Version, v.SHA256, text); err != nil {
		return v, err
	}
	return l.labelled(name, v, text), nil
}

// labelSave marks each file that a save has changed.
func (l labeller) labelSave(set saves.SetView, ref, text string) (api.Version, error) {
	v, files, err := l.reader.Sets().Changes(set, ref)
	if err != nil {
		return v, err
	}
	for _, f := range files {
		if err := l.mark(f.Slot, f.Number, f.Version.Hash, text); err != nil {
			return v, err
		}
	}
	return l.labelled(set.Name, v, text), nil
}

func (l labeller) mark(name string, number int, hash envelope.Hash, text string) (err error) {
	if text != "" && !hash.IsZero() {
		_, err = l.reader.Load(name, hash) // That mends what can be mended.
	}
	if errors.Is(err, history.ErrDamaged) {
		return fmt.Errorf("label %s@%d: it cannot be kept: %w", name, number, err)
	}
	if err == nil {
		marks := map[int]func(*history.Marks){number: func(m *history.Marks) { m.Label = text }}
		err = l.apply(name, saves.Annotate{Marks: marks}).Err
	}
	if errors.Is(err, history.ErrNotFound) {
		return fmt.Errorf("%s@%d has just been pruned; label another version", name, number)
	}
	return err
}

func (l labeller) labelled(name string, v api.Version, text string) api.Version {
	v.Label = text
	message := fmt.Sprintf("@%d labelled %q", v.Version, text)
	if text == "" {
		message = fmt.Sprintf("@%d has no label now", v.Version)
	}
	l.emit(name, v.Version, message)
	l.retention.Wake()
	return v
}
