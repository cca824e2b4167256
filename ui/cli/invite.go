package cli

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/replica"
	"savescope/quictransport/pairing"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// inviteCommand is "savescope invite".
type inviteCommand struct {
	console
	nodes *nodeFinder

	expires string
	cancel  bool
	asJSON  bool
	request pairing.InviteRequest
}

func (cmd *inviteCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "invite DIR",
		Short: "Print a token with which another machine can join",
		Args:  argCount(1, 1),
		Long: "Print an invite, for --join on the other machine. " +
			"Whoever holds it can pair with this node, so send it privately.\n" +
			"A node that does not listen yet will, on UDP 47474 or the next free port.",
		Example: "  savescope invite ~/saves\n" +
			"  savescope invite ~/playtest --addr lab.example.com:47474 --uses 20 --expires 7d",
	}
	c.Flags().SortFlags = false
	c.Flags().StringArrayVar(&cmd.request.Addresses, "addr", nil,
		"the `HOST:PORT` that joiners dial; repeatable (default: this machine's addresses)")
	c.Flags().IntVar(&cmd.request.Uses, "uses", 1, "let in `N` nodes")
	c.Flags().StringVar(&cmd.expires, "expires", "24h", "stop working after `D`, such as 30m or 7d")
	c.Flags().BoolVar(&cmd.cancel, "cancel", false, "make none, and cancel every invite that is still open; peers stay")
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *inviteCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	now := time.Now()
	then, err := api.ParseMoment(cmd.expires+" ago", now)
	cmd.request.Expires = now.Sub(then)
	if err != nil || cmd.request.Expires <= 0 {
		return usage("--expires takes a duration such as 30m, 24h or 7d, not %q", cmd.expires)
	} else if cmd.request.Uses < 1 {
		return usage("--uses takes a number of 1 or more")
	} else if err := cmd.request.Check(); err != nil {
		return UsageError{err}
	}
	if outer, ok := cmd.nodes.enclosing(ctx, args[0]); ok {
		return fmt.Errorf(`%s is part of a watched folder, and a peer would get the whole of that; see "%s"`,
			args[0], words.Command("invite", outer.Folder))
	}
	h, err := cmd.nodes.folder(ctx, args[0])
	if err != nil {
		return err
	} else if cmd.cancel {
		return cmd.cancelInvites(h)
	}
	return cmd.invite(ctx, h)
}

func (cmd *inviteCommand) invite(ctx context.Context, h host.Host) error {
	var status api.Status
	made, err := withUnscannedNode(ctx, h, func(node control.Node) (made pairing.Invitation, err error) {
		if made, err = h.Invite(ctx, node, cmd.request); err == nil {
			status, err = control.Status.Call(ctx, node, control.StatusRequest{})
		}
		return made, err
	})
	if err != nil {
		return err
	} else if cmd.asJSON {
		return printJSON(cmd.out, made, true)
	}
	cfg, err := h.LoadConfig()
	if err != nil {
		return err
	}
	cmd.out.line("%s", made.Token)
	cmd.log.line("This invite lets in %s until %s, at %s. Send it privately.",
		words.Count(made.Uses, "node"), words.Clock(made.Expires), strings.Join(made.Addresses, " or "))
	if status.Mode == string(replica.Collect) {
		cmd.log.line("Each tester runs: savescope run DIR --join INVITE --name NAME -- GAME")
	} else {
		cmd.log.line("On the other machine: savescope DIR --join INVITE")
	}
	if made.Uses > 1 && status.Mode == string(replica.Both) {
		cmd.log.line(`All who join will share one set of saves. To keep testers apart, run "%s" and make a new invite.`,
			words.Command("config", h.Folder, "mode", "collect"))
	}
	if _, port, err := net.SplitHostPort(cfg.Listen); err == nil {
		cmd.log.line("UDP port %s must be open here. "+
			"From another network, forward it and give --addr PUBLIC-HOST:PORT.", port)
	}
	if status.Paused {
		cmd.log.line(`No one can join while this node is paused; see "%s".`, words.Command("resume", h.Folder))
	} else if !status.Running {
		cmd.log.line(`No one can join until this node runs; start it with "%s".`, words.Command("serve", h.Folder))
	}
	return nil
}

func (cmd *inviteCommand) cancelInvites(h host.Host) error {
	cancelled, err := h.CancelInvites()
	if err != nil {
		return err
	} else if cmd.asJSON {
		return printJSON(cmd.out, struct {
			Cancelled int `json:"cancelled"`
		}{cancelled}, true)
	}
	cmd.out.line("cancelled %s", words.Count(cancelled, "invite"))
	return nil
}
