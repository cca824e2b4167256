package ui

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

func (m *model) askInvite() {
	m.prompt = newPrompt("how many machines? (default 1)", "")
	m.prompt.accept = func(m *model, text string) tea.Cmd {
		uses := 1
		if text = strings.TrimSpace(text); text != "" {
			var err error
			if uses, err = strconv.Atoi(text); err != nil || uses < 1 {
				m.notice = notice{themes.Bad, "no invite was made: give a number of 1 or more"}
				return nil
			}
		}
		m.prompt = newPrompt("HOST:PORT to dial (default: this machine)", "")
		m.prompt.accept = func(m *model, text string) tea.Cmd {
			return m.invite(host.InviteRequest{Uses: uses, Addresses: strings.Fields(strings.ReplaceAll(text, ",", " "))})
		}
		return nil
	}
}

func (m *model) invite(req host.InviteRequest) tea.Cmd {
	if err := req.Check(); err != nil {
		m.notice = notice{themes.Bad, "no invite was made: " + err.Error()}
		return nil
	}
	h, node, clipboard := m.Host, m.Node, m.clipboard
	return m.prepare("Invite", func() (*dialog, notice) {
		made, err := h.Invite(m.ctx, node, req)
		if err != nil {
			return nil, failure(err)
		}
		cfg, err := control.Config.Call(m.ctx, node, control.None{})
		if err != nil {
			return nil, failure(err)
		}
		copyToken := func() (notice, error) {
			return notice{themes.Plain, "copied, if your terminal allows it; it is shown only once"}, clipboard(made.Token)
		}
		d := &dialog{title: "Invite", stays: true, body: func(a area) []line { return inviteLines(a, made, cfg) }}
		d.choices = []choice{{relabel(keyCopyValue, "copy again"), func(m *model) tea.Cmd { return m.act("copying", copyToken) }}}
		outcome, err := copyToken()
		if err != nil {
			outcome = failure(err)
		}
		return d, outcome
	})
}

// inviteLines puts the token first, where the smallest terminal shows all of it.
// It can be selected with the borders beside it, which a joiner skips.
func inviteLines(a area, made host.Invitation, cfg config.Config) (lines []line) {
	for row := range strings.SplitSeq(ansi.Hardwrap(made.Token, a.text()-1, false), "\n") {
		lines = append(lines, styled(themes.Accent, " "+row))
	}
	if lines = append(lines, nil); cfg.Paused {
		lines = append(lines, a.say(themes.Warn, "No one can join while this node is paused.")...)
	}
	lines = append(lines, a.say(themes.Plain, fmt.Sprintf("This lets in %s until %s, at %s. Send it privately.",
		words.Count(made.Uses, "node"), words.Clock(made.Expires), strings.Join(made.Addresses, " or ")))...)
	lines = append(lines, a.say(themes.Plain, `On the other machine: "savescope DIR --join INVITE", or i and J on its screen.`)...)
	if _, port, err := net.SplitHostPort(cfg.Listen); err == nil {
		lines = append(lines, a.say(themes.Faint, "UDP port "+port+" must be open here. From another network, forward it and invite with the public address.")...)
	}
	return lines
}

func (m *model) cancelInvites() tea.Cmd {
	h := m.Host
	return m.act("cancelling", func() (notice, error) {
		cancelled, err := h.CancelInvites()
		return notice{themes.Good, "cancelled " + words.Count(cancelled, "open invite") + "; peers stay"}, err
	})
}

func askJoin(pasted string) request {
	return just(func(m *model) {
		m.prompt = newPrompt("paste the invite", pasted)
		m.prompt.accept = (*model).offerJoin
	})
}

func (m *model) offerJoin(token string) tea.Cmd {
	h, node := m.Host, m.Node
	return m.prepare("Join", func() (*dialog, notice) {
		plan, err := h.PlanJoin(m.ctx, node, token)
		if err != nil {
			return nil, failure(err)
		} else if plan.Joined {
			return nil, notice{themes.Plain, "this invite has already paired this node with " + plan.Name}
		}
		return joinDialog(h.Folder, plan), notice{}
	})
}

func joinDialog(folder string, plan host.JoinPlan) *dialog {
	d := &dialog{title: "Join " + plan.Name + "?", choices: []choice{{relabel(keyYes, "join"), join(plan)}}}
	from, changes := plan.ChangesMode()
	if changes {
		d.choices = append(d.choices, choice{keyKeepMode, just(func(m *model) { m.dialog = joinDialog(folder, plan.InMode(from)) })})
	}
	before, after := plan.Terms(words.Path(folder))
	d.body = func(a area) (lines []line) {
		if changes {
			lines = a.say(themes.Warn, fmt.Sprintf("This node is paired in mode %s. Joining puts it in mode %s, which changes whose saves replace whose.", from, plan.Mode))
		}
		for _, sentence := range before {
			lines = append(lines, a.say(themes.Plain, sentence)...)
		}
		return slices.Concat(lines, fileLines(a, plan.Files), a.say(themes.Plain, strings.Join(after, " ")))
	}
	return d
}

func fileLines(a area, files []api.SlotStatus) (lines []line) {
	shown, name := files[:min(len(files), previewRows)], 0
	for _, f := range shown {
		name = min(max(name, widthOf(f.Name)), a.text()-sizeWidth-4)
	}
	for _, f := range shown {
		lines = append(lines, gap(3).cell(themes.Strong, tail(f.Name, name), name).number(themes.Plain, words.Size(f.Size), sizeWidth))
	}
	if more := len(files) - len(shown); more > 0 {
		lines = append(lines, a.say(themes.Faint, fmt.Sprintf("  and %d more", more))...)
	}
	return lines
}

func join(plan host.JoinPlan) request {
	return func(m *model) tea.Cmd {
		h, node, outcome := m.Host, m.Node, notice{themes.Good, fmt.Sprintf("joined %s, in mode %s", plan.Name, plan.Mode)}
		if m.status.Paused {
			outcome = notice{themes.Warn, outcome.text + "; nothing syncs while this node is paused"}
		}
		return m.act("joining "+plan.Name, func() (notice, error) { return outcome, h.Join(context.Background(), node, plan) })
	}
}
