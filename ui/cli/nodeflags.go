package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/config"
	"savescope/engine/replica"
	"savescope/quictransport"
	"savescope/quictransport/pairing"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

// nodeFlags are the flags of a command that starts a node. They are remembered.
type nodeFlags struct {
	command *cobra.Command
	peers   []string
	join    string
	yes     bool

	joinFailed bool // The node is to start without the join.
}

func addNodeFlags(c *cobra.Command) *nodeFlags {
	f := &nodeFlags{command: c}
	c.Flags().SortFlags = false
	c.Flags().StringVar(&f.join, "join", "",
		"pair with the node that made this `INVITE`; once joined, it can stay on the command line")
	c.Flags().String("listen", "", "accept peers on this UDP `ADDR`, such as :47474")
	c.Flags().StringArrayVar(&f.peers, "peer", nil,
		"trust the node `ID[@HOST:PORT]`, and dial it if there is an address; repeatable")
	c.Flags().String("name", "", "the `NAME` by which peers know this node")
	c.Flags().String("mode", "",
		"`MODE` both, send (peers never write here), receive (nothing is sent) or collect (a folder for each peer)")
	c.Flags().BoolVarP(&f.yes, "yes", "y", false, "join without asking, and change the mode of a paired node")
	passwordFlag(c)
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
			return usage("this node is a collector, and in mode %s every tester would get the others' saves; "+
				"add --yes to change it", cfg.Mode)
		}
		return usage("this node is paired in mode %s, and mode %s changes whose saves replace whose; "+
			"add --yes to change it", old.Mode, cfg.Mode)
	}
	return nil
}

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

func (f *nodeFlags) plan(ctx context.Context, h host.Host, node control.Node) (host.JoinPlan, error) {
	plan, err := h.PlanJoin(ctx, node, f.join)
	if err != nil {
		return plan, err
	}
	if mode := f.command.Flag("mode"); mode.Changed {
		plan = plan.InMode(strings.ToLower(strings.TrimSpace(mode.Value.String())))
	}
	if from, changes := plan.ChangesMode(); changes && !f.yes {
		return plan, usage("this node is paired in mode %s, and the invite is for mode %s, "+
			"which changes whose saves replace whose; add --yes to change it, or --mode %[1]s to keep it",
			from, plan.Mode)
	}
	return plan, nil
}
