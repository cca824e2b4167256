package ui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// chooseTester begins on the one whose save it is.
func (m *model) chooseTester(version api.Source) tea.Cmd {
	peers := m.status.Peers
	if len(peers) == 0 {
		m.notice = notice{themes.Plain, "there is no tester to send it to"}
		return nil
	}
	d := &dialog{title: "Send " + version.String() + " to whom?", stays: true}
	owner, name, nested := strings.Cut(version.Slot, "/")
	if nested {
		d.cursor = max(0, slices.IndexFunc(peers, func(p api.PeerStatus) bool { return p.Folder == owner }))
	} else {
		name = version.Slot
	}
	d.menu = func(a area) []line { return peerRows(a, peers) }
	d.body = func(a area) []line {
		return append([]line{nil}, a.say(themes.Faint, "It becomes their "+name+", now or when they return.")...)
	}
	d.choices = []choice{{relabel(keyOpen, "preview"), func(m *model) tea.Cmd {
		return m.offerSend(version, peers[d.cursor], name)
	}}}
	m.dialog = d
	return nil
}

func (m *model) offerSend(version api.Source, to api.PeerStatus, name string) tea.Cmd {
	node, reader, title := m.Node, m.detail.reader, fmt.Sprintf("Send %s to %s?", version, peerName(to))
	return m.prepare(title, func() (*dialog, notice) {
		data, err := control.Content.Call(m.ctx, node, version)
		if err != nil {
			return nil, failure(err)
		}
		req := api.SendRequest{Peer: to.ID, Slot: name, Data: data}
		_, preview, err := reader.Sending(req, version.String())
		if err != nil {
			return nil, failure(err)
		}
		send := func(m *model) tea.Cmd {
			return m.act("sending", func() (notice, error) {
				sent, err := control.Send.Call(m.ctx, node, req)
				sent.Peer = peerName(to)
				if sent.Overtaken {
					return notice{themes.Warn, words.Sent(sent)}, err
				}
				return notice{themes.Good, words.Sent(sent)}, err
			})
		}
		return &dialog{title: title, choices: []choice{{relabel(keyYes, "send it"), send}}, body: func(a area) []line {
			lines := a.say(themes.Plain, fmt.Sprintf("It becomes %s on %s, where what it replaces is kept as .bak.", name, peerName(to)))
			if preview.After.Damaged() {
				lines = append(lines, a.say(themes.Warn, "This save is damaged: "+preview.After.Cause+".")...)
			}
			return slices.Concat(lines, []line{nil}, previewLines(a, preview))
		}}, notice{}
	})
}
