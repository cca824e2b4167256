package ui

import (
	"cmp"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// showPeers lists them as they come and go. It offers pairing only on a screen that has the node's key.
func (m *model) showPeers() {
	d := &dialog{title: "Peers", stays: true}
	d.menu = func(a area) []line { return peerRows(a, m.status.Peers) }
	d.body = func(a area) []line {
		if len(m.status.Peers) == 0 {
			return m.noPeers(a)
		}
		p := m.status.Peers[d.cursor]
		lines := slices.Concat([]line{nil}, a.say(themes.Faint, words.Join(", ", p.ID, cmp.Or(p.Address, "dials in"))))
		if p.Problem != "" {
			lines = append(lines, a.say(themes.Warn, p.Problem)...)
		}
		return lines
	}
	if m.Host != nil {
		d.pasted = askJoin
		d.choices = []choice{
			{keyInvite, just((*model).askInvite)},
			{keyJoin, askJoin("")},
			{keyRevoke, just(func(m *model) { m.askRevoke(d.cursor) })},
			{keyCancelInvites, (*model).cancelInvites},
		}
	}
	m.dialog = d
}

func (m *model) noPeers(a area) []line {
	if m.Host == nil {
		return a.say(themes.Plain, "No peers yet.")
	}
	return a.say(themes.Plain, "No peers yet. Press i to make an invite for another machine, or J to paste one that was made there.")
}

// peerName is what a peer is called here, which on a collector no other is.
func peerName(p api.PeerStatus) string { return cmp.Or(p.Folder, p.Name, p.ID) }

func peerRows(a area, peers []api.PeerStatus) (rows []line) {
	states, name, state := make([]string, len(peers)), 0, 0
	for i, p := range peers {
		p.Problem = "" // too long for a column
		states[i] = words.PeerState(p)
		name, state = min(max(name, widthOf(peerName(p))), a.width/3), max(state, widthOf(states[i]))
	}
	for i, p := range peers {
		glyph, role := a.glyphs.Off, themes.Faint
		if p.Connected {
			glyph, role = a.glyphs.On, themes.Good
		}
		l := styled(role, glyph+" ").cell(themes.Strong, peerName(p), name).join(gap(1)).cell(role, states[i], state)
		if mode := " mode " + p.Mode; p.Mode != "" && l.width()+len(mode) <= a.text() {
			l = l.add(themes.Faint, mode)
		}
		rows = append(rows, l)
	}
	return rows
}

func (m *model) askRevoke(row int) {
	if row >= len(m.status.Peers) {
		m.notice = notice{themes.Plain, "there is no peer to revoke"}
		return
	}
	h, node, peer := m.Host, m.Node, m.status.Peers[row]
	revoke := func(m *model) tea.Cmd {
		m.showPeers()
		return m.act("revoking", func() (notice, error) {
			if _, err := h.Revoke(m.ctx, node, peer.ID); err != nil {
				return notice{}, err
			}
			open, err := h.OpenInvites()
			if open > 0 {
				return notice{themes.Warn, fmt.Sprintf("revoked %s; with a new key, whoever holds an open invite can still join, and C cancels %s",
					peerName(peer), words.Count(open, "invite"))}, err
			}
			return notice{themes.Good, "revoked " + peerName(peer)}, err
		})
	}
	m.dialog = &dialog{title: "Revoke " + peerName(peer) + "?", choices: []choice{{relabel(keyYes, "revoke"), revoke}}, body: func(a area) []line {
		return a.say(themes.Plain, fmt.Sprintf("%s (%s) is dropped at once, and needs a new invite to return. Its saves and their history stay.", peerName(peer), peer.ID))
	}}
}
