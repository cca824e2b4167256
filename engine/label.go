package engine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/slot"
)

const maxLabel = 200 // characters

// versionToLabel brings the slot up to date if no version is named.
func versionToLabel(n *Node, s api.Source) (api.Version, error) {
	if s.Slot != "" && s.Version == "" {
		number, err := settledVersion(n, s.Slot)
		if err != nil {
			return api.Version{}, fmt.Errorf("label %s: %w", s.Slot, err)
		}
		s.Version = strconv.Itoa(number)
	}
	h, err := n.history(s.Slot)
	if err != nil {
		return api.Version{}, err
	}
	return h.Find(s.Version)
}

// settledVersion records a save that has just been made, and returns the number of the version that the slot holds.
func settledVersion(n *Node, name string) (int, error) {
	h, err := n.holdSettled(name)
	if err != nil {
		return 0, err
	}
	defer h.Release()
	switch {
	case h.waiting != nil:
		return 0, errStillWriting
	case h.unreadable != nil && !errors.Is(h.unreadable, slot.ErrFolderGone):
		return 0, h.unreadable
	}
	return h.record.Disk.Number, nil
}

// Label names a version on this node, which keeps it from pruning, and returns it.
func (n *Node) Label(req api.LabelRequest) (api.Version, error) {
	return call(n, func() (api.Version, error) {
		text := strings.TrimSpace(req.Text)
		if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxLabel {
			return api.Version{}, fmt.Errorf("a label is at most %d characters of UTF-8; shorten it", maxLabel)
		}
		name := n.slotOf(req.Version.Slot)
		v, err := versionToLabel(n, api.Source{Slot: name, Version: req.Version.Version})
		if err == nil && text != "" && !v.Deleted {
			_, err = n.loadContent(name, v.SHA256) // which mends what can be mended
		}
		if errors.Is(err, history.ErrDamaged) {
			err = fmt.Errorf("label %s: it cannot be kept: %w", req.Version, err)
		}
		if err == nil {
			err = n.amend(name, map[int]func(*history.Marks){v.Version: func(m *history.Marks) { m.Label = text }}, nil)
		}
		if errors.Is(err, history.ErrNotFound) {
			err = fmt.Errorf("%s has just been pruned; label another version", req.Version)
		}
		if err != nil {
			return v, err
		}
		message := fmt.Sprintf("@%d labelled %q", v.Version, text)
		if v.Label = text; text == "" {
			message = fmt.Sprintf("@%d has no label now", v.Version)
		}
		n.emit(api.Event{Kind: api.KindAction, Slot: name, Version: v.Version, Message: message})
		n.upkeep.wake()
		return v, nil
	})
}

// lock keeps a slot that has versions from being written, without looking at its file.
func (n *Node) lock(name string) *tracked {
	n.mu.Lock()
	t := n.roster.slots[name]
	n.mu.Unlock()
	if t == nil { // only history's figures have the name
		t = &tracked{name: name}
	}
	t.work.Lock()
	return t
}

// amend changes the marks on some of a slot's versions and, unless flag is nil, has that change the slot's flag.
func (n *Node) amend(name string, edits map[int]func(*history.Marks), flag func(*history.Record) error) error {
	t := n.lock(name)
	defer t.work.Unlock()
	c := history.Change{Slot: name, Record: t.record}
	if flag != nil {
		if err := flag(&c.Record); err != nil {
			return err
		}
	}
	for number, edit := range edits {
		e, err := n.store.Entry(name, number)
		if err != nil {
			return err
		}
		edit(&e.Marks)
		c.Entries = append(c.Entries, e)
	}
	if err := n.store.Commit(c); err != nil {
		return err
	}
	n.change(func() { t.record = c.Record })
	return nil
}
