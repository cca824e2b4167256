package cli

import (
	"math"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/query"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// historyCommand is "savescope history".
type historyCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
}

func (cmd *historyCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "history PATH",
		Short: "List the versions of a slot, a set or a whole folder, oldest first",
		Args:  argCount(1, math.MaxInt),
		Example: "  savescope history ~/saves/slot1.sav\n  savescope history ~/saves/world1\n" +
			"  savescope history ~/saves",
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *historyCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	choice, rest := chooseSlots(args)
	if len(rest) > 0 {
		return usage("%q is left over; give one path, and put quotes around a glob", rest[0])
	}
	if err := cmd.nodes.awaitNewest(ctx, listWait, []string{choice.path}); err != nil {
		return err
	}
	var timeline *folderHistory
	history, err := withNode(ctx, cmd.nodes, choice.path, func(node control.Node, name string) (api.History, error) {
		b := control.Bind(ctx, node)
		if name != "" && choice.glob == "" { // The watched folder is a timeline even if all of it is one set.
			name = parseSource(ctx, node, choice.path, name).Slot
			if history, err := b.History(name); err == nil {
				return history, nil
			}
		}
		all, err := b.Timeline(api.TimelineRequest{Scope: name}) // For a slot, it fails as History did.
		timeline = &folderHistory{Scope: name, Versions: query.Timeline(query.Matching(all, choice.globIn(name)))}
		if name == "" && choice.glob == "" {
			timeline.set = setOrSlot(ctx, node, name)
		}
		return api.History{}, err
	})
	switch {
	case err != nil:
		return err
	case timeline != nil:
		return cmd.printFolder(choice.path, *timeline)
	case cmd.asJSON:
		return printJSON(cmd.out, history, true)
	}
	rows := [][]string{historyHeads}
	for _, v := range history.Versions {
		rows = append(rows, historyCells(history.Slot, v))
	}
	cmd.out.table(rows)
	if history.Set != "" && !history.IsSet() {
		h, name, err := cmd.nodes.find(ctx, args[0])
		if err != nil {
			return err
		}
		command := words.Command("history", pathIn(typedFolder(args[0], name, h.Folder), history.Set))
		cmd.log.line(`%s is one file of the set %s; "%s" lists its saves`, history.Slot, history.Set, command)
	}
	return nil
}

// folderHistory is the JSON of a directory's history.
type folderHistory struct {
	Scope    string        `json:"scope"`
	Versions []query.Entry `json:"versions"`

	set string // the one that has all of the folder's slots, or ""
}

func (cmd *historyCommand) printFolder(path string, timeline folderHistory) error {
	if timeline.set != "" {
		command := words.Command("history", pathIn(path, timeline.set))
		defer cmd.log.line(`these slots are one set; "%s" lists its saves`, command)
	}
	if cmd.asJSON {
		return printJSON(cmd.out, timeline, true)
	}
	if len(timeline.Versions) == 0 {
		cmd.log.line("there are no saves there yet")
		return nil
	}
	rows := [][]string{append([]string{"SLOT"}, historyHeads...)}
	for _, e := range timeline.Versions {
		rows = append(rows, append([]string{e.Slot}, historyCells(e.Slot, e.Version)...))
	}
	cmd.out.table(rows)
	return nil
}

var historyHeads = []string{"VERSION", "TIME", "SIZE", "DELTA", "SHA-256", "FROM"}

func historyCells(name string, v api.Version) []string {
	return []string{
		versionMark(v.Version), v.Time.Local().Format(time.DateTime),
		words.Size(v.Size), words.Size(v.DeltaBytes), v.SHA256.Short(), v.Origin,
		words.Join("; ", words.SaveFiles(name, v.Files, filesShown), words.VersionNote(v)),
	}
}
