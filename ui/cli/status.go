package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// statusCommand is "savescope status".
type statusCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
	check  bool
}

func (cmd *statusCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "status PATH",
		Short:   "Show a node's peers and the state of its slots and sets",
		Args:    argCount(1, 1),
		Example: "  savescope status ~/saves\n  savescope status ~/saves/slot1.sav --json",
	}
	jsonFlag(c, &cmd.asJSON)
	c.Flags().BoolVar(&cmd.check, "check", false, "exit with 1 if the node is not running, or anything needs a person")
	c.RunE = cmd.run
	return c
}

func (cmd *statusCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	var dir string
	status, err := withNode(ctx, cmd.nodes, args[0], func(node control.Node, name string) (api.Status, error) {
		status, err := statusOf(ctx, node, args[0], name)
		dir = pathIn(typedFolder(args[0], name, status.Folder), "")
		return status, err
	})
	if err == nil {
		err = cmd.print(status, dir)
	}
	if err == nil && cmd.check {
		err = checkStatus(status)
	}
	return err
}

func (cmd *statusCommand) print(status api.Status, dir string) error {
	if cmd.asJSON {
		return printJSON(cmd.out, status, true)
	}
	if status.Copy != nil {
		cmd.printBundle(status)
		return nil
	}
	cmd.printNode(status)
	cmd.out.line("")
	cmd.printSlots(status)
	printOverruling(cmd.out, status, dir)
	printIgnored(cmd.out, status.Ignored)
	return nil
}

func (cmd *statusCommand) printBundle(s api.Status) {
	cmd.out.table([][]string{
		{"bundle", s.Folder},
		{"made", s.Copy.Made.Local().Format(time.DateTime)},
		{"history", words.Count(s.History.Versions, "version") + " in " + words.Size(s.History.Bytes)},
	})
	cmd.out.line("")
	cmd.printSlots(s)
}

func (cmd *statusCommand) printNode(s api.Status) {
	running := "not running"
	if s.Running {
		running = "running"
	}
	if s.Paused {
		running += ", paused"
	}
	rows := [][]string{
		{"folder", s.Folder},
		{"node", words.Join(", ", s.Name, running, "mode "+s.Mode, listening(s))},
		{"id", s.ID},
		{"history", words.History(s.History)},
	}
	if s.Problem != "" {
		rows = append(rows, []string{"problem", withFolder(s.Folder, s.Problem)})
	}
	for _, warning := range s.Warnings {
		rows = append(rows, []string{"warning", warning})
	}
	if s.Cloud != nil {
		rows = append(rows, []string{"cloud", words.Cloud(s)})
	}
	if problem := words.UploadProblem(s.Cloud); problem != "" {
		rows = append(rows, []string{"problem", problem})
	}
	for _, p := range s.Peers {
		rows = append(rows, []string{"peer", words.Join("; ", p.Name+", "+words.PeerState(p), overQuota(p))})
	}
	cmd.out.table(rows)
}

func (cmd *statusCommand) printSlots(s api.Status) {
	rows := [][]string{{"SLOT", "STATE", "VERSION", "SIZE", "SHA-256"}}
	rows = append(rows, saveRows(s)...)
	for _, skipped := range s.Skipped {
		rows = append(rows, []string{skipped.Name, "skipped", "", "", "", skipped.Reason})
	}
	if len(rows) > 1 {
		cmd.out.table(rows)
	} else if s.Unread == 0 {
		cmd.out.line("No saves yet.")
	}
	if s.Unread > 0 {
		cmd.out.line("Still reading %s.", words.Count(s.Unread, "file"))
	}
}

// ignoredShown is how many names status prints for each reason. Its JSON has more.
const ignoredShown = 4

func printIgnored(out *printer, groups []api.Ignored) {
	if len(groups) == 0 {
		return
	}
	out.line("")
	out.line("Left out:")
	for _, group := range groups {
		out.line("  %s", words.Ignored(group, ignoredShown))
	}
}

func overQuota(p api.PeerStatus) string {
	if p.OverQuota == "" {
		return ""
	}
	return "past its quota, so " + p.OverQuota + " was refused"
}

func versionMark(number int) string {
	if number == 0 {
		return ""
	}
	return fmt.Sprintf("@%d", number)
}
