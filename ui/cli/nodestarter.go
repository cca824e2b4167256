package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// nodeStarter starts a node in this process, or gives a command's nodeFlags to one that is running.
type nodeStarter struct {
	console
	nodes *nodeFinder

	notice context.Context // It is nil until closingNotice is called.
}

// start runs a node on a DIR argument. If another has the folder, the error says how to reach that one.
func (s *nodeStarter) start(ctx context.Context, dir string, flags *nodeFlags) (control.Node, error) {
	node, err := s.startHost(ctx, dir, flags)
	if err != nil {
		return nil, err
	}
	return newFlushingNode(s.closingNotice(), node), nil
}

func (s *nodeStarter) startHost(ctx context.Context, dir string, flags *nodeFlags) (host.Running, error) {
	if err := s.nodes.bundles.refuse(dir); err != nil {
		return host.Running{}, err
	}
	place, created, err := s.nodes.moves.prepare(ctx, dir)
	if err != nil {
		return host.Running{}, err
	}
	known := !created
	h, err := s.nodes.host(place)
	if err != nil {
		return host.Running{}, err
	}
	// A node that was refused must leave no state, or paths under its folder would be taken for its own from now on.
	refuse := func(err error) (host.Running, error) {
		if !known {
			err = errors.Join(err, os.RemoveAll(h.State))
		}
		return host.Running{}, err
	}
	if _, err := flags.settings(h); err != nil {
		return refuse(err)
	}
	introduced, err := s.joinStopped(ctx, h, flags)
	known = known || introduced // its key must stay, since an invite was spent on it
	var node host.Running
	if err == nil {
		node, err = startWith(h, flags)
	} else if !errors.As(err, new(*slot.OwnedError)) {
		return refuse(err)
	}
	owned, ok := errors.AsType[*slot.OwnedError](err)
	switch {
	case !ok:
		return node, err
	case owned.Dir == h.Folder:
		return node, fmt.Errorf(`%w; as the user who runs it, open its screen with "%s"`,
			owned, words.Command(owned.Dir))
	}
	return refuse(fmt.Errorf(`%w, which overlaps %s; stop it, or open its screen with "%s"`,
		owned, h.Folder, words.Command(owned.Dir)))
}

// startWith reads the flags against the config as it is now, which a join may have changed.
func startWith(h host.Host, flags *nodeFlags) (host.Running, error) {
	settings, err := flags.settings(h)
	if err != nil {
		return host.Running{}, err
	}
	return h.Start(settings...)
}

// applyFlags gives the flags to a node that is already running. If --join fails, none of them is applied.
func (s *nodeStarter) applyFlags(ctx context.Context, h host.Host, node control.Node, flags *nodeFlags) error {
	settings, err := flags.settings(h)
	if err != nil {
		return err
	}
	switch joins, err := flags.joins(h); {
	case err != nil:
		return err
	case joins:
		return s.joinRunning(ctx, h, node, flags, settings)
	case len(settings) > 0:
		_, err = control.Configure.Call(ctx, node, control.ConfigureRequest{Changes: settings})
		return err
	}
	return nil
}
