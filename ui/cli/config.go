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

// configCommand is "savescope config".
type configCommand struct {
	console
	nodes *nodeFinder

	asJSON           bool
	add, remove, yes bool
}

func (cmd *configCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "config DIR [KEY [VALUE]]",
		Short: "Show or change a node's settings",
		Args:  argCount(1, 3),
		Long: "Show every setting, show one, or change one. A running node takes the change at once.\n" +
			"VALUE replaces the whole of a list, unless you give --add or --remove.",
		Example: "  savescope config ~/saves\n  savescope config ~/saves ignore '*.png,cache/'\n" +
			`  savescope config ~/saves alert --add '{when = "npcs[*].hp < 0"}'`,
	}
	jsonFlag(c, &cmd.asJSON)
	c.Flags().BoolVar(&cmd.add, "add", false, "add VALUE to a list, and keep its other entries")
	c.Flags().BoolVar(&cmd.remove, "remove", false, "take VALUE out of a list")
	c.Flags().BoolVarP(&cmd.yes, "yes", "y", false, "replace a list, or change the mode of a paired node, unasked")
	c.RunE = cmd.run
	return c
}

func (cmd *configCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.checkFlags(args); err != nil {
		return err
	}
	if outer, ok := cmd.nodes.enclosing(ctx, args[0]); ok {
		return fmt.Errorf(`%s is part of a watched folder, which has the settings; see "%s"`,
			args[0], words.Command("config", outer.Folder))
	}
	h, err := cmd.nodes.folder(ctx, args[0])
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
		cmd.log.line("warning: %s", loss)
	}
	if len(args) == 1 {
		return cmd.printConfig(h, cfg)
	}
	key, err := config.FindKey(args[1])
	if err != nil {
		return UsageError{err}
	}
	if len(args) == 3 {
		if cfg, err = cmd.changeSetting(ctx, h, cfg, key, args[2]); err != nil {
			return err
		}
		if loss != "" {
			cmd.log.line("config.toml had been emptied or deleted, and has been written again with the last settings")
		}
	}
	if cmd.asJSON {
		return cmd.printSetting(cfg, key)
	}
	cmd.out.line("%s", key.Get(cfg))
	return nil
}

func (cmd *configCommand) checkFlags(args []string) error {
	switch {
	case cmd.add && cmd.remove:
		return usage("give --add or --remove, not both")
	case (cmd.add || cmd.remove) && len(args) < 3:
		return usage("--add and --remove need a KEY and a VALUE")
	}
	return nil
}

// changeSetting names the entries of a list that go, and asks first if the command did not say to remove them.
func (cmd *configCommand) changeSetting(
	ctx context.Context, h host.Host, old config.Config, key config.Key, value string,
) (config.Config, error) {
	changes := []config.Setting{{Key: key.Name, Value: value}}
	if cmd.add || cmd.remove {
		var err error
		if changes, err = listEdits(old, key, value, cmd.add); err != nil {
			return old, err
		}
	}
	if err := checkSettings(h, old, changes, cmd.yes); err != nil {
		return old, err
	}
	planned, err := old.With(changes...)
	if err != nil {
		return old, err
	}
	going := dropped(key, old, planned)
	replaces := len(going) > 0 && !cmd.add && !cmd.remove
	if replaces && (consent{yes: cmd.yes}).asks() {
		cmd.log.line("This replaces the whole list, so these entries of %s go (--add keeps them):", key.Name)
		for _, entry := range going {
			cmd.log.line("  %s", entry)
		}
		if err := cmd.confirm("Replace the list?"); err != nil {
			return old, err
		}
	}
	cfg, warnings, err := configure(ctx, h, key, changes)
	if err != nil {
		return old, err
	}
	for _, entry := range dropped(key, old, cfg) {
		cmd.log.line("removed from %s: %s", key.Name, entry)
	}
	if replaces && len(key.Items(cfg)) > 0 {
		cmd.log.line("VALUE replaced the whole list; --add keeps the other entries")
	}
	for _, warning := range warnings {
		cmd.log.line("warning: %s", warning)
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

func (cmd *configCommand) printConfig(h host.Host, cfg config.Config) error {
	if cmd.asJSON {
		return printJSON(cmd.out, cfg, true)
	}
	cmd.out.line("# %s", h.ConfigFile())
	var rows [][]string
	for _, k := range config.Keys() {
		rows = append(rows, []string{k.Name, k.Get(cfg), "# " + k.Help})
	}
	cmd.out.table(rows)
	return nil
}

// printSetting writes one member of the config's JSON.
func (cmd *configCommand) printSetting(cfg config.Config, key config.Key) error {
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
	return printJSON(cmd.out, jsontext.Value(value), false)
}
