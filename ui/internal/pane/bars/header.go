// Package bars draws the lines above and below the panes: the folder tabs, the header and the footer.
// They have no state of their own. Each is drawn from the values that the root model gives it for one frame.
package bars

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// MinCaptionHeight is the height of the smallest terminal that has room for a caption.
const MinCaptionHeight = 18

const (
	captionLines    = 2
	problemLines    = 2
	maxPeerWidth    = 20
	minPathWidth    = 14
	minTrafficWidth = 72 // In a narrower terminal, the totals would leave no room for the peers.
)

// Node is what the bars show of one node.
type Node struct {
	Folder   string
	Status   api.Status
	Err      error // Why the node does not answer. The status is then the last one that it gave.
	ReadOnly bool
	Glyphs   *themes.Glyphs
}

// IsStored reports whether the status is that of a folder's stored history, with no node running.
func (n Node) IsStored() bool { return n.Status.ID != "" && !n.Status.Running }

// Header is the top of the screen.
type Header struct {
	Node
	Frozen     bool
	NewEvents  int  // The number of events that have arrived while the screen is frozen.
	HasCaption bool // Rows are kept for the caption, even while it is empty.
	Caption    string
}

// Draw returns a line that names the folder and the peers. Under that come the caption, and the worst problem
// or else a warning about the settings.
func (h Header) Draw(width, height int) []widget.Line {
	lines := []widget.Line{h.topLine(width)}
	if h.HasCaption && height >= MinCaptionHeight {
		caption := make([]widget.Line, captionLines)
		text := widget.Indent(widget.Wrap(themes.Accent, h.Caption, width-2))
		copy(caption, widget.AtMost(captionLines, text, width))
		lines = append(lines, caption...)
	}
	note := widget.Notify(themes.Bad, cmp.Or(h.whyNoAnswer(), h.Status.Problem, words.UploadProblem(h.Status.Cloud)))
	if note.Text == "" {
		note = widget.Notify(themes.Warn, firstWarning(h.Status.Warnings))
	}
	return append(lines, note.Draw(width, problemLines)...)
}

func (h Header) topLine(width int) widget.Line {
	right := h.traffic(width)
	if h.Frozen {
		right = widget.Styled(themes.Warn, fmt.Sprintf("frozen, %d new ", h.NewEvents))
	}
	left := widget.Styled(themes.Strong, " savescope  ")
	if h.ReadOnly {
		left = widget.Styled(themes.Strong, " savescope ").Add(themes.Accent, h.kind()+"  ")
	}
	room := width - left.Width() - right.Width() - 3
	peers := h.peers(room - minPathWidth)
	path := widget.Tail(words.Path(h.Folder), max(minPathWidth, room-peers.Width()))
	left = left.Add(themes.Plain, path+"  ").Join(peers)
	return left.Clip(width-right.Width()-1).Spread(right, width)
}

// kind says what a read-only screen shows.
func (h Header) kind() string {
	if h.Status.Copy != nil {
		return string(h.Status.Copy.Kind)
	}
	return "read-only"
}

// whyNoAnswer returns "" if the node answers.
func (h Header) whyNoAnswer() string {
	switch {
	case h.Err == nil:
		return ""
	case !errors.Is(h.Err, api.ErrClosed):
		return h.Err.Error()
	case h.ReadOnly && h.Status.Folder == "":
		return "No node is running here, and a read-only screen starts none. " +
			`It will attach when "savescope serve" does.`
	}
	return "The node has stopped: nothing is syncing. This is how it last stood."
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

func (h Header) traffic(width int) widget.Line {
	verb, t := "sent", h.Status.Sent
	if h.Status.Received.FileBytes > t.FileBytes {
		verb, t = "got", h.Status.Received
	}
	if t.FileBytes == 0 || width < minTrafficWidth {
		return nil
	}
	return widget.Styled(themes.Faint, fmt.Sprintf("%s %s of %s ", verb, words.Size(t.Bytes), words.Size(t.FileBytes)))
}

// peers lists the peers if they fit, and otherwise counts them.
func (h Header) peers(room int) (l widget.Line) {
	g, peers := h.Glyphs, h.Status.Peers
	switch {
	case h.Err != nil: // What the node last said of its peers may not be true any more.
		return widget.Styled(themes.Faint, "waiting for the node")
	case h.Status.Copy != nil && h.Status.Copy.Kind == api.CopyBundle:
		return widget.Styled(themes.Faint, "read-only; made "+words.Clock(h.Status.Copy.Made))
	case h.Status.Copy != nil:
		return widget.Styled(themes.Faint, "read-only; as it was at "+words.Clock(h.Status.Copy.Made))
	case h.IsStored():
		return widget.Styled(themes.Warn, "stored history; no node is running")
	case h.Status.Paused:
		return widget.Styled(themes.Warn, "paused: not syncing")
	case len(peers) == 0:
		return widget.Styled(themes.Faint, "no peers")
	}
	for _, p := range peers {
		name := " " + ansi.Truncate(widget.Printable(pane.PeerName(p)), maxPeerWidth, "…") + " "
		switch {
		case p.Connected && p.RTTMS > 0:
			l = l.Add(themes.Good, g.On).Add(themes.Plain, name).Add(themes.Faint, words.Millis(p.RTTMS)+"  ")
		case p.Connected:
			l = l.Add(themes.Good, g.On).Add(themes.Plain, name+" ")
		case p.LastSeen.IsZero():
			l = l.Add(themes.Faint, g.Off+name+"offline  ")
		default:
			l = l.Add(themes.Faint, g.Off+name+"left at "+words.Clock(p.LastSeen)+"  ")
		}
	}
	if l.Width() <= room || len(peers) == 1 {
		return l
	}
	online := len(slices.DeleteFunc(slices.Clone(peers), func(p api.PeerStatus) bool { return !p.Connected }))
	return widget.Styled(themes.Plain, fmt.Sprintf("%d of %d peers online", online, len(peers)))
}
