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

// joinStopped carries out --join for a node that is about to start. It reports whether the inviter may now know the
// node's key.
func (s *nodeStarter) joinStopped(ctx context.Context, h host.Host, flags *nodeFlags) (known bool, err error) {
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
	// The scan of the folder records versions, and their origin must have the new name.
	h.Name = strings.TrimSpace(flags.command.Flag("name").Value.String())
	node, err := h.Reach(ctx, "")
	if err != nil {
		return false, err
	}
	plan, err := flags.plan(ctx, h, node)
	if err := errors.Join(err, node.Close()); err != nil {
		return false, err
	}
	err = s.join(ctx, h.Folder, plan, flags, func(ctx context.Context) error {
		_, err := withUnscannedNode(ctx, h, func(node control.Node) (struct{}, error) {
			return struct{}{}, h.Join(ctx, node, plan)
		})
		return err
	})
	return err == nil || errors.Is(err, quictransport.ErrUnanswered), err
}

// join shows a plan, asks if there is someone to ask, and carries it out.
func (s *nodeStarter) join(
	ctx context.Context, folder string, plan host.JoinPlan, flags *nodeFlags, carryOut func(context.Context) error,
) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	if (consent{yes: flags.yes}).asks() {
		s.previewJoin(folder, plan)
		if err := s.confirmUntil(ctx, "Join "+plan.Name+"?"); err != nil {
			return err
		}
	}
	return carryOut(ctx)
}

func (s *nodeStarter) previewJoin(folder string, plan host.JoinPlan) {
	before, after := plan.Terms(folder)
	for _, sentence := range before {
		s.log.line("%s", sentence)
	}
	var rows [][]string
	for _, file := range plan.Files[:min(len(plan.Files), previewRows)] {
		rows = append(rows, []string{"  " + file.Name, words.Size(file.Size)})
	}
	s.log.table(rows)
	if len(plan.Files) > previewRows {
		s.log.line("  and %d more", len(plan.Files)-previewRows)
	}
	for _, sentence := range after {
		s.log.line("%s", sentence)
	}
}

func (s *nodeStarter) joinRunning(
	ctx context.Context, h host.Host, node control.Node, flags *nodeFlags, settings []config.Setting,
) error {
	plan, err := flags.plan(ctx, h, node)
	if err != nil {
		return err
	}
	plan.Settings = settings
	return s.join(ctx, h.Folder, plan, flags, func(ctx context.Context) error { return h.Join(ctx, node, plan) })
}
