package action

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Send asks which of a collector's testers to send a version to. The cursor begins on the tester whose save it is.
func Send(c Client, peers []api.PeerStatus, s api.SlotStatus, shown pane.Shown) tea.Msg {
	version := shown.Version
	if len(peers) == 0 {
		return widget.Notify(themes.Plain, "there is no tester to send it to")
	}
	d := &widget.Dialog{Title: "Send " + version.String() + " to whom?", StaysOpen: true}
	owner, name, nested := strings.Cut(version.Slot, "/")
	if nested {
		d.Cursor = max(0, slices.IndexFunc(peers, func(p api.PeerStatus) bool { return p.Folder == owner }))
	} else {
		name = version.Slot
	}
	becomes := name
	if s.Set != "" {
		becomes = strings.TrimPrefix(s.Set, owner+"/")
	}
	d.Menu = func(a widget.Area) []widget.Line { return peerRows(a, peers) }
	d.Body = func(a widget.Area) []widget.Line {
		return menuNote(a, "It becomes their "+becomes+", now or when they return.")
	}
	d.Offer(widget.Relabel(widget.KeyOpen, "preview"), func() tea.Msg {
		to := peers[d.Cursor]
		if s.Set == "" {
			return offerSend(c, version, to, name)
		}
		return pane.Prepare{Title: "Send " + s.Set, Build: func() (*widget.Dialog, widget.Notice) {
			preview, err := sendSetDialog(c, saveShown(s, shown), to)
			if err != nil {
				return nil, pane.Failure(err)
			}
			if !pane.IsSet(s) {
				preview.Offer(keys.Only, returning(offerSend(c, version, to, name)))
			}
			return preview, widget.Notice{}
		}}
	})
	return d
}

func offerSend(c Client, version api.Source, to api.PeerStatus, name string) pane.Prepare {
	tester := pane.PeerName(to)
	title := fmt.Sprintf("Send %s to %s?", version, tester)
	return pane.Prepare{Title: title, Build: func() (*widget.Dialog, widget.Notice) {
		data, err := control.Content.Call(c.ctx, c.node, version)
		if err != nil {
			return nil, pane.Failure(err)
		}
		req := api.SendRequest{Peer: to.ID, Slot: name, Data: data}
		_, preview, err := c.reader.Sending(req, version.String())
		if err != nil {
			return nil, pane.Failure(err)
		}
		body := func(a widget.Area) []widget.Line {
			text := fmt.Sprintf("It becomes %s on %s, where what it replaces is kept as .bak.", name, tester)
			lines := a.Paragraph(themes.Plain, text)
			if preview.After.Damaged() {
				lines = append(lines, a.Paragraph(themes.Warn, "This save is damaged: "+preview.After.Cause+".")...)
			}
			return withPreview(a, lines, preview)
		}
		return confirm(title, "send it", sendTask(c, req, tester), body), widget.Notice{}
	}}
}

func sendTask(c Client, req api.SendRequest, tester string) pane.Task {
	return pane.Task{Doing: "sending", Do: func() (tea.Msg, error) {
		sent, err := control.Send.Call(c.ctx, c.node, req)
		sent.Peer = tester
		if sent.Overtaken {
			return widget.Notify(themes.Warn, words.Sent(sent)), err
		}
		return widget.Notify(themes.Good, words.Sent(sent)), err
	}}
}
