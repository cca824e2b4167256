package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"savescope/engine/config"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// configFlags say how a VALUE changes a setting.
type configFlags struct{ add, remove, yes bool }

func (a *app) configCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "config DIR [KEY [VALUE]]", Short: "Show or change a node's settings", Args: takes(1, 3),
		Long: "Show every setting, show one, or change one. A running node takes the change at once.\n" +
			"VALUE replaces the whole of a list, unless you give --add or --remove.",
		Example: "  savescope config ~/saves\n  savescope config ~/saves ignore '*.png,cache/'\n" +
			`  savescope config ~/saves alert --add '{field = "npcs[*].hp", min = 0}'`,
	}
	asJSON := jsonFlag(c)
	var flags configFlags
	c.Flags().BoolVar(&flags.add, "add", false, "add VALUE to a list, and keep its other entries")
	c.Flags().BoolVar(&flags.remove, "remove", false, "take VALUE out of a list")
	c.Flags().BoolVarP(&flags.yes, "yes", "y", false, "replace a list, or change the mode of a paired node, unasked")
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		if err := flags.check(args); err != nil {
			return err
		}
		if outer, ok := a.enclosing(ctx, args[0]); ok {
			return fmt.Errorf(`%s is part of a watched folder, which has the settings; see "%s"`, args[0], words.Command("config", outer.Folder))
		}
		h, err := a.folder(ctx, args[0])
		if err != nil {
			return err
		}
		cfg, err := h.LoadConfig()
		if err != nil {
			return err
		}
		loss, err := h.ConfigLoss()
		if err != nil {
			return err
		}
		if loss != "" && len(args) < 3 {
			a.log.line("warning: %s", loss)
		}
		if len(args) == 1 {
			return a.printConfig(h, cfg, *asJSON)
		}
		key, err := config.FindKey(args[1])
		if err != nil {
			return UsageError{err}
		}
		if len(args) == 3 {
			if cfg, err = a.changeSetting(ctx, h, cfg, key, args[2], flags); err != nil {
				return err
			}
			if loss != "" {
				a.log.line("config.toml had been emptied or deleted, and has been written again with the last settings")
			}
		}
		if *asJSON {
			return a.printSetting(cfg, key)
		}
		a.out.line("%s", key.Get(cfg))
		return nil
	}
	return c
}

func (f configFlags) check(args []string) error {
	switch {
	case f.add && f.remove:
		return usage("give --add or --remove, not both")
	case (f.add || f.remove) && len(args) < 3:
		return usage("--add and --remove need a KEY and a VALUE")
	}
	return nil
}

// changeSetting names the entries of a list that go, and asks first if the command did not say to remove them.
func (a *app) changeSetting(ctx context.Context,
	h host.Host, old config.Config, key config.Key, value string, flags configFlags,
) (config.Config, error) {
	changes := []config.Setting{{Key: key.Name, Value: value}}
	if flags.add || flags.remove {
		var err error
		if changes, err = listEdits(old, key, value, flags.add); err != nil {
			return old, err
		}
	}
	if err := checkSettings(h, old, changes, flags.yes); err != nil {
		return old, err
	}
	planned, err := old.With(changes...)
	if err != nil {
		return old, err
	}
	going := dropped(key, old, planned)
	replaces := len(going) > 0 && !flags.add && !flags.remove
	if replaces && (consent{yes: flags.yes}).asks() {
		a.log.line("This replaces the whole list, so these entries of %s go (--add keeps them):", key.Name)
		for _, entry := range going {
			a.log.line("  %s", entry)
		}
		if err := a.confirm("Replace the list?"); err != nil {
			return old, err
		}
	}
	cfg, warnings, err := configure(ctx, h, key, changes)
	if err != nil {
		return old, err
	}
	for _, entry := range dropped(key, old, cfg) {
		a.log.line("removed from %s: %s", key.Name, entry)
	}
	if replaces && len(key.Items(cfg)) > 0 {
		a.log.line("VALUE replaced the whole list; --add keeps the other entries")
	}
	for _, warning := range warnings {
		a.log.line("warning: %s", warning)
	}
	return cfg, nil
}

// configure makes changes, and returns the node's warnings that mention the setting.
func configure(
	ctx context.Context, h host.Host, key config.Key, changes []config.Setting,
) (_ config.Config, warnings []string, err error) {
	node, err := h.Peek(ctx)
	if err != nil {
		return config.Config{}, nil, err
	}
	defer func() { err = errors.Join(err, node.Close()) }()
	cfg, err := control.Configure.Call(ctx, node, control.ConfigureRequest{Changes: changes})
	if err != nil {
		return cfg, nil, err
	}
	// A field is looked for in the recorded saves, and a node that is not running may have recorded none yet.
	namesFields := slices.Contains([]string{"alert", "mute", "pin"}, key.Name) && len(key.Items(cfg)) > 0
	if offline, ok := node.(control.Local); ok && namesFields {
		if err := offline.Engine.CatchUp(ctx, ""); err != nil {
			return cfg, nil, err
		}
	}
	status, err := control.Status.Call(ctx, node, control.StatusRequest{})
	warnings = slices.DeleteFunc(status.Warnings, func(w string) bool { return !strings.Contains(w, key.Name) })
	return cfg, warnings, err
}

func (a *app) printConfig(h host.Host, cfg config.Config, asJSON bool) error {
	if asJSON {
		return printJSON(a.out, cfg, true)
	}
	a.out.line("# %s", h.ConfigFile())
	var rows [][]string
	for _, k := range config.Keys() {
		rows = append(rows, []string{k.Name, k.Get(cfg), "# " + k.Help})
	}
	a.out.table(rows)
	return nil
}

// printSetting writes one member of the config's JSON.
func (a *app) printSetting(cfg config.Config, key config.Key) error {
	value, err := json.Marshal(cfg)
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(key.Name, ".") {
		var members map[string]jsontext.Value
		if err := json.Unmarshal(value, &members); err != nil {
			return err
		}
		value = members[name]
	}
	return printJSON(a.out, jsontext.Value(value), false)
}
