package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/config"
	"savescope/engine/slot"
	"savescope/themes"
	"savescope/ui"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/words"
)

// startupWait is how long a node that has claimed the folder is given to open its socket.
const startupWait = 3 * time.Second

// screenCommand is "savescope" with no command, which opens the screen.
type screenCommand struct {
	nodes     *nodeFinder
	passwords *passwords
	files     *fileReader
	starter   *nodeStarter

	nodeFlags       *nodeFlags
	readOnly, ascii bool
	theme           string
}

func (cmd *screenCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use: "savescope [DIR|FILE...]",
		Long: "savescope watches a game's save folder, keeps every version, " +
			"syncs it with other machines and shows it live.\n\n" +
			"Given a folder, it opens the screen. That starts a node, or attaches to the one that is running.\n" +
			"Several folders become tabs. With none, it offers the save folders that it can find.\n" +
			"Given a file or a bundle, it shows that alone, and starts no node.",
		Example:                    "  savescope demo\n  savescope ~/Foundry/saves\n  savescope bug.zip",
		Version:                    thisBuild().String(),
		SuggestionsMinimumDistance: 2,
		Args:                       cmd.checkPaths,
	}
	c.SetVersionTemplate("{{.Version}}\n")
	cmd.nodeFlags = addNodeFlags(c)
	addDecoderFlag(c)
	c.Flags().BoolVar(&cmd.readOnly, "read-only", false, "only look: offer no action, and start no node")
	c.Flags().StringVar(&cmd.theme, "theme", "",
		"`NAME|FILE`: "+themes.Names+", or a TOML file (default $SAVESCOPE_THEME)")
	c.Flags().BoolVar(&cmd.ascii, "ascii", false, "draw with ASCII characters only")
	c.RunE = cmd.run
	return c
}

func (cmd *screenCommand) run(c *cobra.Command, dirs []string) error {
	ctx := c.Context()
	if err := cmd.checkFlags(c, dirs); err != nil {
		return err
	}
	interactive := terminal.Interactive(os.Stdout)
	if len(dirs) == 0 && !interactive {
		return c.Help()
	}
	theme, err := themes.Choose(cmd.theme, cmd.ascii)
	if err != nil {
		return UsageError{err}
	}
	for _, dir := range dirs { // all of them, before any node starts
		if cmd.isCopy(dir) && !interactive {
			return cmd.needsTerminal(dir)
		} else if cmd.isCopy(dir) {
			continue
		}
		if _, err := cmd.nodes.home.Locate(dir); err != nil {
			return err
		}
	}
	if !interactive {
		return fmt.Errorf(`the screen needs a terminal; without one, use "%s", or "ssh -t"`,
			words.Command("serve", dirs[0]))
	}
	return cmd.show(ctx, dirs, theme)
}

// checkPaths tells a mistyped command from a folder that is not there.
func (cmd *screenCommand) checkPaths(c *cobra.Command, args []string) error {
	if slices.Contains(args, "") {
		return errors.New("the path is empty")
	}
	if len(args) == 0 || isDir(args[0]) || cmd.isCopy(args[0]) {
		return nil
	}
	if near := c.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("there is no command or folder %q (did you mean %q?)", args[0], near[0])
	} else if len(args) > 1 && filepath.Base(args[0]) == args[0] {
		return fmt.Errorf("there is no command or folder %q", args[0])
	}
	return nil
}

// checkFlags refuses the flags that change a node, which are all but the screen's own, where they would not be clear.
func (cmd *screenCommand) checkFlags(c *cobra.Command, dirs []string) error {
	ofNode := c.Flags().NFlag()
	for _, own := range []string{"read-only", "theme", "ascii", "password-file", decoderFlag} {
		if c.Flags().Changed(own) {
			ofNode--
		}
	}
	onlyFiles := len(dirs) > 0 && !slices.ContainsFunc(dirs, func(path string) bool { return !cmd.isCopy(path) })
	switch {
	case c.Flags().Changed(decoderFlag) && !onlyFiles:
		return usage(`--decoder is for a file; for a folder, use "savescope config DIR decoder"`)
	case ofNode > 0 && cmd.readOnly:
		return usage("--read-only does not go with flags that change the node, such as --listen and --mode")
	case ofNode > 0 && slices.ContainsFunc(dirs, cmd.isCopy):
		return usage("flags such as --listen and --mode are for a folder, and a file has no node")
	case ofNode > 0 && len(dirs) > 1:
		return usage("flags such as --listen and --mode are for one folder; " +
			"give them once with that folder alone, and they are remembered")
	}
	return nil
}

func (cmd *screenCommand) show(ctx context.Context, paths []string, theme themes.Theme) (err error) {
	stopped, stop := untilStopped(ctx)
	defer stop()
	defer context.AfterFunc(cmd.starter.closingNotice(), stop)()
	choices, err := cmd.chooseFolders(stopped, paths, theme)
	if len(choices) == 0 || err != nil {
		return err
	}
	var screens []ui.Options
	defer func() {
		for _, s := range screens {
			err = errors.Join(err, s.Node.Close())
		}
	}()
	for _, choice := range choices {
		s, err := cmd.open(ctx, choice.Folder, screens)
		if s.Node != nil {
			s.Theme, s.Password, s.Invite = &theme, cmd.passwords.keys.Given(), choice.Invite
			screens = append(screens, s)
		}
		if err != nil {
			return err
		}
	}
	return ui.Run(stopped, screens...)
}

// open returns the screen for a path. That has no node if the folder is open already. It may have one to close even
// with an error.
func (cmd *screenCommand) open(ctx context.Context, path string, opened []ui.Options) (s ui.Options, err error) {
	if cmd.isCopy(path) {
		return cmd.openCopy(ctx, path)
	}
	place, err := cmd.nodes.moves.locate(ctx, path)
	if err != nil || slices.ContainsFunc(opened, func(s ui.Options) bool { return s.Folder == place.Folder }) {
		return s, err
	}
	s = ui.Options{Folder: place.Folder, Attached: true, ReadOnly: cmd.readOnly}
	if cmd.readOnly {
		s.Node, err = cmd.watchOnly(place)
		return s, err
	}
	if s.Node, s.Attached, err = cmd.attachOrStart(ctx, path); err != nil {
		return s, err
	}
	h, err := cmd.nodes.folder(ctx, path) // the node may have been made just now
	s.Host = &h
	return s, err
}

// chooseFolders returns the paths to open, or none if the user would rather leave the picker.
func (cmd *screenCommand) chooseFolders(ctx context.Context, paths []string, theme themes.Theme) ([]ui.Choice, error) {
	var choices []ui.Choice
	for _, path := range paths {
		choices = append(choices, ui.Choice{Folder: path})
	}
	if len(choices) > 0 {
		return choices, nil
	}
	picked, err := ui.Pick(ctx, cmd.nodes.home, theme)
	if picked.Folder == "" || err != nil {
		return nil, err
	}
	return []ui.Choice{picked}, nil
}

func isFile(path string) bool { return exists(path) && !isDir(path) }

// watchOnly returns a node that shows the stored history, if there is any, until the folder's node runs. It fails if
// none could start there.
func (cmd *screenCommand) watchOnly(place config.Place) (control.Node, error) {
	if outer, name, err := host.Find(cmd.nodes.home, place.Folder); err == nil && name != "" && host.IsRunning(outer) {
		return nil, fmt.Errorf(`%s is part of a running node's folder; open that with "%s"`,
			place.Folder, words.Command("--read-only", outer.Folder))
	}
	if !exists(place.State) {
		return control.NewClient(place.State), nil
	}
	h, err := cmd.nodes.host(place)
	if err != nil {
		return nil, err
	}
	h.Warn = nil // It would tear the screen, whose header shows the damage.
	return h.Onlooker(), nil
}

func (cmd *screenCommand) attachOrStart(ctx context.Context, dir string) (node control.Node, attached bool, err error) {
	for deadline := time.Now().Add(startupWait); ; {
		if h, name, err := cmd.nodes.find(ctx, dir); err == nil && name == "" {
			if client := control.NewClient(h.State); client.Running() {
				return client, true, cmd.starter.applyFlags(ctx, h, client, cmd.nodeFlags)
			}
		}
		node, err = cmd.starter.start(ctx, dir, cmd.nodeFlags)
		if !errors.As(err, new(*slot.OwnedError)) || time.Now().After(deadline) {
			return node, false, err
		}
	}
}
