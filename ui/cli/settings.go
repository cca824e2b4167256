package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"savescope/engine/config"
	"savescope/engine/replica"
	"savescope/engine/slot"
	"savescope/quictransport/pairing"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// nodeFlags are the flags of a command that starts a node. They are remembered.
type nodeFlags struct {
	command *cobra.Command
	peers   []string
	join    string
	yes     bool

	joinFailed bool // and the node is to start without it
}

func addNodeFlags(c *cobra.Command) *nodeFlags {
	f := &nodeFlags{command: c}
	c.Flags().SortFlags = false
	c.Flags().StringVar(&f.join, "join", "", "pair with the node that made this `INVITE`; once joined, it can stay on the command line")
	c.Flags().String("listen", "", "accept peers on this UDP `ADDR`, such as :47474")
	c.Flags().StringArrayVar(&f.peers, "peer", nil, "trust the node `ID[@HOST:PORT]`, and dial it if there is an address; repeatable")
	c.Flags().String("name", "", "the `NAME` by which peers know this node")
	c.Flags().String("mode", "", "`MODE` both, send (peers never write here), receive (nothing is sent) or collect (a folder for each peer)")
	c.Flags().BoolVarP(&f.yes, "yes", "y", false, "join without asking, and change the mode of a paired node")
	takesPassword(c)
	return f
}

// settings returns the flags that were given, as checked changes to the config.
func (f *nodeFlags) settings(h host.Host) (settings []config.Setting, err error) {
	cfg, err := h.LoadConfig()
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"listen", "name", "mode"} {
		if flag := f.command.Flag(key); flag.Changed {
			settings = append(settings, config.Setting{Key: key, Value: flag.Value.String()})
		}
	}
	if len(f.peers) > 0 {
		peers, err := pairing.AddPeers(cfg.Peers, f.peers)
		if err != nil {
			return nil, UsageError{err}
		}
		settings = append(settings, config.Setting{Key: "peers", Value: config.FormatList(peers)})
	}
	return settings, checkSettings(h, cfg, settings, f.yes)
}

// checkSettings tells a wrong command line from a wrong config file, before anything is changed.
func checkSettings(h host.Host, old config.Config, settings []config.Setting, yes bool) error {
	cfg, err := old.With(settings...)
	if err != nil {
		return UsageError{err}
	}
	if err := h.CheckPeers(cfg); err != nil {
		if before := h.CheckPeers(old); before != nil && before.Error() == err.Error() {
			return fmt.Errorf("%s: %w", h.ConfigFile(), err)
		}
		return UsageError{err}
	}
	if cfg.Mode != old.Mode && len(old.Peers) > 0 && !yes {
		if old.Mode == string(replica.Collect) && cfg.Mode != string(replica.Receive) {
			return usage("this node is a collector, and in mode %s every tester would get the others' saves; add --yes to change it", cfg.Mode)
		}
		return usage("this node is paired in mode %s, and mode %s changes whose saves replace whose; add --yes to change it", old.Mode, cfg.Mode)
	}
	return nil
}

// start runs a node on a DIR argument. If another has the folder, the error says how to reach that one.
func (a *app) start(ctx context.Context, dir string, flags *nodeFlags) (host.Running, error) {
	place, created, err := a.moves.prepare(ctx, dir)
	if err != nil {
		return host.Running{}, err
	}
	known := !created
	h, err := a.host(place)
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
	introduced, err := a.joinStopped(ctx, h, flags)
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
		return node, fmt.Errorf(`%w; as the user who runs it, open its screen with "%s"`, owned, words.Command(owned.Dir))
	}
	return refuse(fmt.Errorf(`%w, which overlaps %s; stop it, or open its screen with "%s"`, owned, h.Folder, words.Command(owned.Dir)))
}

// startWith reads the flags against the config as it is now, which a join may have changed.
func startWith(h host.Host, flags *nodeFlags) (host.Running, error) {
	settings, err := flags.settings(h)
	if err != nil {
		return host.Running{}, err
	}
	return h.Start(settings...)
}
