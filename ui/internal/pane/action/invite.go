package action

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"savescope/engine/config"
	"savescope/quictransport/pairing"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// inviter makes invites and cancels them.
type inviter struct {
	client    Client
	host      *host.Host
	clipboard Clipboard
}

func (v inviter) askUses() tea.Msg {
	return widget.NewPrompt("how many machines? (default 1)", "", func(text string) tea.Msg {
		uses, err := strconv.Atoi(cmp.Or(strings.TrimSpace(text), "1"))
		if err != nil || uses < 1 {
			return widget.Notify(themes.Bad, "no invite was made: give a number of 1 or more")
		}
		return v.askAddresses(uses)
	})
}

func (v inviter) askAddresses(uses int) tea.Msg {
	return widget.NewPrompt("HOST:PORT to dial (default: this machine)", "", func(text string) tea.Msg {
		req := pairing.InviteRequest{Uses: uses, Addresses: strings.Fields(strings.ReplaceAll(text, ",", " "))}
		if err := req.Check(); err != nil {
			return widget.Notify(themes.Bad, "no invite was made: "+err.Error())
		}
		return pane.Prepare{Title: "Invite", Build: func() (*widget.Dialog, widget.Notice) { return v.invite(req) }}
	})
}

// invite makes an invite, copies its token, and returns the dialog that shows it.
func (v inviter) invite(req pairing.InviteRequest) (*widget.Dialog, widget.Notice) {
	c := v.client
	made, err := v.host.Invite(c.ctx, c.node, req)
	if err != nil {
		return nil, pane.Failure(err)
	}
	cfg, err := control.Config.Call(c.ctx, c.node, control.None{})
	if err != nil {
		return nil, pane.Failure(err)
	}
	copied := widget.Notify(themes.Plain, "copied, if your terminal allows it; it is shown only once")
	copyAgain := pane.Task{Doing: "copying", Do: func() (tea.Msg, error) { return copied, v.clipboard(made.Token) }}
	d := &widget.Dialog{Title: "Invite", StaysOpen: true}
	d.Body = func(a widget.Area) []widget.Line { return inviteLines(a, made, cfg) }
	d.Offer(widget.Relabel(keys.CopyValue, "copy again"), returning(copyAgain))
	if err := v.clipboard(made.Token); err != nil {
		return d, pane.Failure(err)
	}
	return d, copied
}

// inviteLines puts the token first, where the smallest terminal shows all of it.
// It can be selected together with the borders beside it, since joining skips those.
func inviteLines(a widget.Area, made pairing.Invitation, cfg config.Config) (lines []widget.Line) {
	say := func(role themes.Role, text string) { lines = append(lines, a.Paragraph(role, text)...) }
	for row := range strings.SplitSeq(ansi.Hardwrap(made.Token, a.TextWidth()-1, false), "\n") {
		lines = append(lines, widget.Styled(themes.Accent, " "+row))
	}
	lines = append(lines, nil)
	if cfg.Paused {
		say(themes.Warn, "No one can join while this node is paused.")
	}
	say(themes.Plain, fmt.Sprintf("This lets in %s until %s, at %s. Send it privately.",
		words.Count(made.Uses, "node"), words.Clock(made.Expires), strings.Join(made.Addresses, " or ")))
	say(themes.Plain, `On the other machine: "savescope DIR --join INVITE", or i and J on its screen.`)
	if _, port, err := net.SplitHostPort(cfg.Listen); err == nil {
		say(themes.Faint, "UDP port "+port+" must be open here. "+
			"From another network, forward it and invite with the public address.")
	}
	return lines
}

func (v inviter) cancelAll() tea.Msg {
	return pane.Task{Doing: "cancelling", Do: func() (tea.Msg, error) {
		cancelled, err := v.host.CancelInvites()
		return widget.Notify(themes.Good, "cancelled "+words.Count(cancelled, "open invite")+"; peers stay"), err
	}}
}
