package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/planner"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// findSet returns the save of several files that is to be sent, or nil for one file. A file of a set stands for all
// of it, unless --only or --as says that the file is meant.
func (cmd *sendCommand) findSet(ctx context.Context, arg string) (*setArg, error) {
	find := cmd.sets.around
	if cmd.only || cmd.as != "" {
		find = cmd.sets.find
	}
	set, err := find(ctx, arg)
	if err == nil && set == nil {
		set, err = cmd.sets.directory(ctx, arg, config.Default())
	}
	if err == nil && set != nil && cmd.only {
		err = usage("%s is a save of several files; with --only, name one of them", arg)
	}
	return set, err
}

// prepareSet makes the request for a whole save.
func (cmd *sendCommand) prepareSet(ctx context.Context, set *setArg) error {
	dir, err := cmd.testersDir(set)
	if err != nil {
		return err
	}
	if err := cmd.sets.loadAll(ctx, set); err != nil {
		return err
	}
	if cmd.req, err = planner.SetRequest(set.SetSave, dir); err != nil {
		return UsageError{withAdvice(err, "name their directory with --as DIR")}
	}
	cmd.req.Force = cmd.force
	cmd.save, cmd.file = set.SetSave, file{path: set.path, config: set.config, watched: set.watched}
	return nil
}

// testersDir returns the directory that the files get on a tester's machine, which is "" for the top of their folder.
func (cmd *sendCommand) testersDir(set *setArg) (string, error) {
	switch dir := filepath.ToSlash(cmd.as); {
	case strings.HasSuffix(dir, api.SetSuffix):
		return withoutDot(path.Dir(dir)), nil
	case dir != "":
		return withoutDot(path.Clean(dir)), nil
	case set.watched:
		return planner.TestersDir(set.Dir, set.config), nil
	}
	absolute, err := filepath.Abs(set.path)
	return filepath.Base(absolute), err
}

func withoutDot(dir string) string {
	if dir == "." {
		return ""
	}
	return dir
}

func (cmd *sendCommand) previewSet(ctx context.Context, node control.Node, plan planner.Send, rows int) error {
	reader := cmd.nodes.reader(ctx, node)
	opener, err := reader.Opener()
	if err != nil {
		return err
	}
	if damage := opener.Damage(cmd.save); damage != "" {
		if err := cmd.warnOfDamage(fmt.Sprintf("%s is damaged (%s)", cmd.save.Name, damage)); err != nil {
			return err
		}
	}
	for _, d := range plan.Ready() {
		req := cmd.req
		req.Peer = d.PeerID
		changes, replaces, err := reader.SendingSet(req)
		switch {
		case err != nil:
			return err
		case !replaces:
			cmd.log.line("%s has no %s, so it replaces nothing; --as DIR names the save to replace", d.Peer, d.Slot)
		case cmd.consent.asks() || cmd.consent.dryRun:
			amount := words.Count(len(changes), "file")
			cmd.log.line("%s on %s would be replaced by %s: changes in %s", d.Slot, d.Peer, cmd.save.Name, amount)
			cmd.log.files(changes, rows)
		}
	}
	return nil
}

// warnOfDamage refuses a damaged save where there is no one to warn: the tester would take it for a good one.
func (cmd *sendCommand) warnOfDamage(damage string) error {
	if !cmd.consent.asks() && !cmd.consent.dryRun {
		return errors.New(damage + "; --yes sends it anyway")
	}
	cmd.log.line("%s", damage)
	return nil
}
