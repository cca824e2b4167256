package ui

import (
	"cmp"
	"fmt"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// syncTab is the reconciler's state for the slot, and for each peer.
type syncTab struct {
	*subject
	page
}

func (t *syncTab) arrange(a area) { t.set(a, t.body(a)) }

func (t *syncTab) body(a area) []line {
	var lines []line
	if s := t.slot.Sync; s != nil {
		offered := "nothing: no good version yet"
		if s.Vector != "" {
			offered = fmt.Sprintf("%s, from %s; vector %s", cmp.Or(s.Head.Short(), "a delete"), s.Origin, s.Vector)
		}
		lines = fieldLines(a, []field{{"offered", offered}})
	}
	for _, rival := range t.slot.Rivals {
		lines = append(lines, fieldLines(a, []field{{"rival", fmt.Sprintf("%s, from %s", cmp.Or(rival.SHA256.Short(), "a delete"), rival.Origin)}})...)
	}
	if u := t.slot.Upload; u != nil {
		lines = append(lines, fieldLines(a, []field{{"cloud", words.Join(": ", words.Upload(u), u.Error)}})...)
		if len(t.peers) == 0 {
			return lines
		}
	}
	if len(t.peers) == 0 {
		return append(lines, a.say(themes.Faint, `Saves stay on this machine until it has a peer; "savescope serve --help" shows how to pair.`)...)
	}
	for _, p := range t.peers {
		lines = append(lines, t.peer(a, p)...)
	}
	return lines
}

func (t *syncTab) peer(a area, p api.PeerStatus) []line {
	if !p.Connected {
		return a.say(themes.Warn, a.glyphs.Off+" "+p.Name+"  "+words.PeerState(p))
	}
	lines := []line{styled(themes.Good, " "+a.glyphs.On+" ").add(themes.Strong, p.Name).add(themes.Faint, "  "+words.PeerState(p)+", mode "+p.Mode)}
	if t.slot.Sync == nil {
		return lines
	}
	for _, l := range t.slot.Sync.Links {
		if l.Peer == p.Name {
			lines = append(lines, fieldLines(a, []field{
				{"  sequence", fmt.Sprintf("sent #%d, received #%d", l.Sent, l.Received)},
				{"  holds", fmt.Sprintf("%s; base %s", cmp.Or(l.Hash.Short(), "nothing known"), cmp.Or(l.Base.Short(), "none"))},
				{"  awaiting", cmp.Or(l.Awaiting, "nothing")},
				{"  last Nack", cmp.Or(l.LastNack, "none")},
			})...)
		}
	}
	return lines
}
