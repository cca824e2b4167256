package ui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/words"
)

const (
	captionLines  = 2
	longestPeer   = 20
	problemLines  = 2
	trafficWidth  = 72 // the least terminal in which the totals leave room for the peers
	captionHeight = 18 // the least terminal that has room for a story
)

// header names the folder and the peers. Under that come the story, if one is told, and the worst problem
// or else a warning about the settings.
func (m *model) header() []line {
	right := m.traffic()
	if m.feed.frozen {
		right = styled(themes.Warn, fmt.Sprintf("frozen, %d new ", len(m.feed.held.events)))
	}
	left := styled(themes.Strong, " savescope  ")
	if m.ReadOnly {
		left = styled(themes.Strong, " savescope ").add(themes.Accent, "read-only  ")
	}
	const leastPath = 14
	peers := m.peers(m.width - left.width() - right.width() - leastPath - 3)
	room := max(leastPath, m.width-left.width()-peers.width()-right.width()-3)
	left = left.add(themes.Plain, tail(words.Path(m.folder()), room)+"  ").join(peers)
	lines := []line{left.clip(m.width-right.width()-1).spread(right, m.width)}
	if m.folders != nil {
		lines = slices.Insert(lines, 0, m.folders())
	}
	if m.Captions != nil && m.height >= captionHeight {
		caption := append(atMost(captionLines, indent(paragraph(themes.Accent, m.caption, m.width-2)), m.width), nil)
		lines = append(lines, caption[:captionLines]...)
	}
	if problem := cmp.Or(m.trouble(), m.status.Problem, words.UploadProblem(m.status.Cloud)); problem != "" {
		lines = append(lines, atMost(problemLines, indent(paragraph(themes.Bad, problem, m.width-2)), m.width)...)
	} else if warning := firstWarning(m.status.Warnings); warning != "" {
		lines = append(lines, atMost(problemLines, indent(paragraph(themes.Warn, warning, m.width-2)), m.width)...)
	}
	return lines
}

// firstWarning says how many there are before it gives the first, which may be cut.
func firstWarning(warnings []string) string {
	switch len(warnings) {
	case 0:
		return ""
	case 1:
		return "warning: " + warnings[0]
	}
	return fmt.Sprintf(`warning 1 of %d ("savescope status" has all): %s`, len(warnings), warnings[0])
}

func (m *model) folder() string { return cmp.Or(m.status.Folder, m.Folder) }

func (m *model) traffic() line {
	verb, t := "sent", m.status.Sent
	if m.status.Received.FileBytes > t.FileBytes {
		verb, t = "got", m.status.Received
	}
	if t.FileBytes == 0 || m.width < trafficWidth {
		return nil
	}
	return styled(themes.Faint, fmt.Sprintf("%s %s of %s ", verb, words.Size(t.Bytes), words.Size(t.FileBytes)))
}

// peers lists them if they fit, and else counts them.
func (m *model) peers(room int) (l line) {
	g, peers := m.theme.Glyphs, m.status.Peers
	if m.feed.problem != nil { // what the node last said of them no longer holds
		return styled(themes.Faint, "waiting for the node")
	} else if m.status.Paused {
		return styled(themes.Warn, "paused: not syncing")
	} else if len(peers) == 0 {
		return styled(themes.Faint, "no peers")
	}
	for _, p := range peers {
		switch name := " " + ansi.Truncate(plain(peerName(p)), longestPeer, "…") + " "; {
		case p.Connected && p.RTTMS > 0:
			l = l.add(themes.Good, g.On).add(themes.Plain, name).add(themes.Faint, words.Millis(p.RTTMS)+"  ")
		case p.Connected:
			l = l.add(themes.Good, g.On).add(themes.Plain, name+" ")
		case p.LastSeen.IsZero():
			l = l.add(themes.Faint, g.Off+name+"offline  ")
		default:
			l = l.add(themes.Faint, g.Off+name+"left at "+words.Clock(p.LastSeen)+"  ")
		}
	}
	if l.width() <= room || len(peers) == 1 {
		return l
	}
	online := len(slices.DeleteFunc(slices.Clone(peers), func(p api.PeerStatus) bool { return !p.Connected }))
	return styled(themes.Plain, fmt.Sprintf("%d of %d peers online", online, len(peers)))
}
