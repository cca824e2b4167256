package detail

import (
	"cmp"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// syncTab is the reconciler's state for the slot, and for each peer.
type syncTab struct {
	*subject
	widget.Page
}

func (t *syncTab) Arrange(a widget.Area) { t.SetLines(a, t.body(a)) }

func (t *syncTab) body(a widget.Area) []widget.Line {
	if t.standIn != nil {
		return a.Paragraph(themes.Faint, fmt.Sprintf("This is a %s with no node, so nothing syncs.", t.standIn.Kind))
	}
	var lines []widget.Line
	if s := t.slot.Sync; s != nil {
		offered := "nothing: no good version yet"
		if s.Vector != "" {
			offered = fmt.Sprintf("%s, from %s; vector %s", cmp.Or(s.Head.Short(), "a delete"), s.Origin, s.Vector)
		}
		lines = a.Field("offered", offered)
	}
	for _, rival := range t.slot.Rivals {
		text := fmt.Sprintf("%s, from %s", cmp.Or(rival.SHA256.Short(), "a delete"), rival.Origin)
		lines = append(lines, a.Field("rival", text)...)
	}
	if u := t.slot.Upload; u != nil {
		lines = append(lines, a.Field("cloud", words.Join(": ", words.Upload(u), u.Error))...)
	} else if len(t.peers) == 0 {
		const text = `Saves stay on this machine until it has a peer; "savescope serve --help" shows how to pair.`
		lines = append(lines, a.Paragraph(themes.Faint, text)...)
	}
	for _, p := range t.peers {
		lines = append(lines, t.peer(a, p)...)
	}
	return lines
}

func (t *syncTab) peer(a widget.Area, p api.PeerStatus) []widget.Line {
	if !p.Connected {
		return a.Paragraph(themes.Warn, a.Glyphs.Off+" "+p.Name+"  "+words.PeerState(p))
	}
	heading := widget.Styled(themes.Good, " "+a.Glyphs.On+" ").Add(themes.Strong, p.Name)
	lines := []widget.Line{heading.Add(themes.Faint, "  "+words.PeerState(p)+", mode "+p.Mode)}
	if t.slot.Sync == nil {
		return lines
	}
	for _, l := range t.slot.Sync.Links {
		if l.Peer != p.Name {
			continue
		}
		lines = slices.Concat(lines,
			a.Field("  sequence", fmt.Sprintf("sent #%d, received #%d", l.Sent, l.Received)),
			a.Field("  holds", cmp.Or(l.Hash.Short(), "nothing known")+"; base "+cmp.Or(l.Base.Short(), "none")),
			a.Field("  awaiting", cmp.Or(l.Awaiting, "nothing")),
			a.Field("  last Nack", cmp.Or(l.LastNack, "none")),
		)
	}
	return lines
}
