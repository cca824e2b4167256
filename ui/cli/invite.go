package cli

import (
	"context"
	"errors"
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

func (a *app) inviteCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "invite DIR", Short: "Print a token with which another machine can join", Args: takes(1, 1),
		Long: "Print an invite, for --join on the other machine. Whoever holds it can pair with this node, so send it privately.\n" +
			"A node that does not listen yet will, on UDP 47474 or the next free port.",
		Example: "  savescope invite ~/saves\n  savescope invite ~/playtest --addr lab.example.com:47474 --uses 20 --expires 7d",
	}
	var req pairing.InviteRequest
	c.Flags().SortFlags = false
	c.Flags().StringArrayVar(&req.Addresses, "addr", nil, "the `HOST:PORT` that joiners dial; repeatable (default: this machine's addresses)")
	c.Flags().IntVar(&req.Uses, "uses", 1, "let in `N` nodes")
	expires := c.Flags().String("expires", "24h", "stop working after `D`, such as 30m or 7d")
	cancel := c.Flags().Bool("cancel", false, "make none, and cancel every invite that is still open; peers stay")
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		now := time.Now()
		then, err := words.ParseMoment(*expires+" ago", now)
		if req.Expires = now.Sub(then); err != nil || req.Expires <= 0 {
			return usage("--expires takes a duration such as 30m, 24h or 7d, not %q", *expires)
		} else if req.Uses < 1 {
			return usage("--uses takes a number of 1 or more")
		} else if err := req.Check(); err != nil {
			return UsageError{err}
		}
		if outer, ok := a.enclosing(ctx, args[0]); ok {
			return fmt.Errorf(`%s is part of a watched folder, and a peer would get the whole of that; see "%s"`, args[0], words.Command("invite", outer.Folder))
		}
		h, err := a.folder(ctx, args[0])
		if err != nil {
			return err
		} else if *cancel {
			return a.cancelInvites(h, *asJSON)
		}
		return a.invite(ctx, h, req, *asJSON)
	}
	return c
}

func (a *app) invite(ctx context.Context, h host.Host, req pairing.InviteRequest, asJSON bool) error {
	var status api.Status
	made, err := peek(ctx, h, func(node control.Node) (made pairing.Invitation, err error) {
		if made, err = h.Invite(ctx, node, req); err == nil {
			status, err = control.Status.Call(ctx, node, control.StatusRequest{})
		}
		return made, err
	})
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(a.out, made, true)
	}
	cfg, err := h.LoadConfig()
	if err != nil {
		return err
	}
	a.out.line("%s", made.Token)
	a.log.line("This invite lets in %s until %s, at %s. Send it privately.", words.Count(made.Uses, "node"), words.Clock(made.Expires), strings.Join(made.Addresses, " or "))
	if status.Mode == string(replica.Collect) {
		a.log.line("Each tester runs: savescope run DIR --join INVITE --name NAME -- GAME")
	} else {
		a.log.line("On the other machine: savescope DIR --join INVITE")
	}
	if made.Uses > 1 && status.Mode == string(replica.Both) {
		a.log.line(`All who join will share one set of saves. To keep testers apart, run "%s" and make a new invite.`, words.Command("config", h.Folder, "mode", "collect"))
	}
	if _, port, err := net.SplitHostPort(cfg.Listen); err == nil {
		a.log.line("UDP port %s must be open here. From another network, forward it and give --addr PUBLIC-HOST:PORT.", port)
	}
	if status.Paused {
		a.log.line(`No one can join while this node is paused; see "%s".`, words.Command("resume", h.Folder))
	} else if !status.Running {
		a.log.line(`No one can join until this node runs; start it with "%s".`, words.Command("serve", h.Folder))
	}
	return nil
}

func (a *app) cancelInvites(h host.Host, asJSON bool) error {
	cancelled, err := h.CancelInvites()
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(a.out, struct {
			Cancelled int `json:"cancelled"`
		}{cancelled}, true)
	}
	a.out.line("cancelled %s", words.Count(cancelled, "invite"))
	return nil
}

// peek is ask for a host, with no look at the folder.
func peek[T any](ctx context.Context, h host.Host, fn func(control.Node) (T, error)) (result T, err error) {
	node, err := h.Peek(ctx)
	if err != nil {
		return result, err
	}
	result, err = fn(node)
	return result, errors.Join(err, node.Close())
}
