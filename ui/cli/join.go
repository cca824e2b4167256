package cli

import (
	"context"
	"errors"
	"strings"

	"savescope/engine/config"
	"savescope/quictransport"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// joins reports whether there is a --join that has not been carried out before. It opens no node, so
// that one which stays in a launch command costs nothing.
func (f *nodeFlags) joins(h host.Host) (bool, error) {
	if !f.command.Flag("join").Changed || f.joinFailed {
		return false, nil
	}
	token, err := quictransport.ParseToken(f.join)
	if err != nil {
		return false, UsageError{err}
	}
	cfg, err := h.LoadConfig()
	if err != nil {
		return false, err
	}
	joined, err := h.Pairer().HasJoined(cfg, token)
	return !joined, err
}

// joinStopped carries out --join for a node that is about to start, and reports whether the inviter may now know its key.
func (a *app) joinStopped(ctx context.Context, h host.Host, flags *nodeFlags) (known bool, err error) {
	if joins, err := flags.joins(h); err != nil || !joins {
		return false, err
	}
	cfg, err := h.LoadConfig()
	if err == nil {
		err = h.CheckFree(cfg)
	}
	if err != nil {
		return false, err
	}
	h.Name = strings.TrimSpace(flags.command.Flag("name").Value.String()) // the look at the folder records versions, with their origin
	node, err := h.Reach(ctx, "")
	if err != nil {
		return false, err
	}
	plan, err := flags.plan(ctx, h, node)
	if err := errors.Join(err, node.Close()); err != nil {
		return false, err
	}
	err = a.join(ctx, h.Folder, plan, flags, func(ctx context.Context) error {
		_, err := peek(ctx, h, func(node control.Node) (struct{}, error) { return struct{}{}, h.Join(ctx, node, plan) })
		return err
	})
	return err == nil || errors.Is(err, quictransport.ErrUnanswered), err
}

func (f *nodeFlags) plan(ctx context.Context, h host.Host, node control.Node) (host.JoinPlan, error) {
	plan, err := h.PlanJoin(ctx, node, f.join)
	if err != nil {
		return plan, err
	}
	if mode := f.command.Flag("mode"); mode.Changed {
		plan = plan.InMode(strings.ToLower(strings.TrimSpace(mode.Value.String())))
	}
	if from, changes := plan.ChangesMode(); changes && !f.yes {
		return plan, usage("this node is paired in mode %s, and the invite is for mode %s, which changes whose saves replace whose; add --yes to change it, or --mode %[1]s to keep it", from, plan.Mode)
	}
	return plan, nil
}

// join shows a plan, asks if there is someone to ask, and carries it out.
func (a *app) join(
	ctx context.Context, folder string, plan host.JoinPlan, flags *nodeFlags, carryOut func(context.Context) error,
) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	if (consent{yes: flags.yes}).asks() {
		a.previewJoin(folder, plan)
		answered := make(chan error, 1)
		go func() { answered <- a.confirm("Join " + plan.Name + "?") }()
		select {
		case err := <-answered:
			if err != nil {
				return err
			}
		case <-ctx.Done(): // the command has caught Ctrl-C, so the read goes on
			a.log.line("")
			return errDeclined
		}
	}
	return carryOut(ctx)
}

func (a *app) previewJoin(folder string, plan host.JoinPlan) {
	before, after := plan.Terms(folder)
	for _, sentence := range before {
		a.log.line("%s", sentence)
	}
	var rows [][]string
	for _, file := range plan.Files[:min(len(plan.Files), previewRows)] {
		rows = append(rows, []string{"  " + file.Name, words.Size(file.Size)})
	}
	if a.log.table(rows); len(plan.Files) > previewRows {
		a.log.line("  and %d more", len(plan.Files)-previewRows)
	}
	for _, sentence := range after {
		a.log.line("%s", sentence)
	}
}

// applyFlags gives the flags to a node that is already running. If --join fails, none of them is applied.
func (a *app) applyFlags(ctx context.Context, h host.Host, node control.Node, flags *nodeFlags) error {
	settings, err := flags.settings(h)
	if err != nil {
		return err
	}
	switch joins, err := flags.joins(h); {
	case err != nil:
		return err
	case joins:
		return a.joinRunning(ctx, h, node, flags, settings)
	case len(settings) > 0:
		_, err = control.Configure.Call(ctx, node, control.ConfigureRequest{Changes: settings})
		return err
	}
	return nil
}

func (a *app) joinRunning(
	ctx context.Context, h host.Host, node control.Node, flags *nodeFlags, settings []config.Setting,
) error {
	plan, err := flags.plan(ctx, h, node)
	if err != nil {
		return err
	}
	plan.Settings = settings
	return a.join(ctx, h.Folder, plan, flags, func(ctx context.Context) error { return h.Join(ctx, node, plan) })
}
