package ui

import (
	"errors"
	"fmt"
	"slices"

	"github.com/charmbracelet/bubbles/key"

	"savescope/engine/api"
	"savescope/themes"
)

const noticeLines = 3

// notice is the outcome of an action. It stays until the next key.
type notice struct {
	role themes.Role
	text string
}

var nodeStopped = notice{themes.Bad, "the node has stopped; try again when it is back"}

func failure(err error) notice {
	if errors.Is(err, api.ErrClosed) {
		return nodeStopped
	}
	return notice{themes.Bad, err.Error()}
}

func (n notice) request() request { return just(func(m *model) { m.notice = n }) }

func (m *model) noticeLines() []line {
	if m.notice.text == "" {
		return nil
	}
	lines := indent(paragraph(m.notice.role, m.notice.text, m.width-2))
	return atMost(min(noticeLines, m.bodyHeight()-paneCount*least), lines, m.width)
}

func hint(b key.Binding) line {
	return styled(themes.Accent, " "+b.Help().Key).add(themes.Plain, " "+b.Help().Desc+" ")
}

func hints(keys []key.Binding) (l line) {
	for _, b := range keys {
		l = l.join(hint(b))
	}
	return l
}

// offers lists the keys that would do something now, each once, the most pressing first.
func (m *model) offers() (keys []key.Binding) {
	offer := func(when bool, more ...key.Binding) {
		for _, b := range more {
			if when && m.works(b) && !slices.ContainsFunc(keys, func(k key.Binding) bool { return k.Help().Key == b.Help().Key }) {
				keys = append(keys, b)
			}
		}
	}
	p, slot := m.panes()[m.focus], m.slots.selected()
	offer(m.feed.frozen, relabel(keyFreeze, "resume"))
	offer(m.status.Paused, relabel(keyPause, "sync again"))
	offer(m.zoomed, relabel(keyZoom, "all panes"))
	offer(len(slot.Rivals) > 0, relabel(keyConflict, "resolve"))
	save, _ := m.detail.save()
	offer(save != nil && save.Locked, relabel(keyPassword, "password"))
	offer(len(m.detail.marked) > 0, relabel(keyBack, "unmark"))
	offer(m.detail.chosen > 0, relabel(keyRestore, fmt.Sprintf("restore @%d", m.detail.chosen)), relabel(keyBack, "latest"))
	offer(true, p.hints()...)
	offer(m.Host != nil && len(m.status.Peers) == 0, relabel(keyPeers, "pair"))
	offer(slot.Name != "", keySnapshot, keyResync, keyRestore)
	offer(slot.Name != "" && m.status.Mode == collectMode, relabel(keyMark, "compare"), relabel(keySend, "send"))
	offer(p.filterable() != nil, keyFilter)
	offer(true, keyFreeze, relabel(keyPeers, "peers"), keyNextTab, keyNextPane)
	return keys
}

// footer offers as many keys as fit, and always help and the way out.
func (m *model) footer() line {
	switch {
	case m.prompt != nil:
		return m.prompt.draw(m.width)
	case m.dialog != nil:
		keys := m.dialog.hints()
		if hints(keys).width() > m.width { // the arrows go without saying
			keys = keys[:len(m.dialog.choices)+1]
		}
		return hints(keys).clip(m.width)
	}
	keys, quit := m.offers(), keyQuit
	if m.Attached {
		quit = relabel(keyQuit, "detach")
	}
	last := hints([]key.Binding{keyHelp, quit})
	for len(keys) > 0 && hints(keys).width()+last.width() > m.width {
		keys = keys[:len(keys)-1]
	}
	return hints(keys).join(last)
}
