package cli

import (
	"fmt"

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
}

func (cmd *statusCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "status PATH",
		Short:   "Show a node's peers and the state of its slots",
		Args:    argCount(1, 1),
		Example: "  savescope status ~/saves\n  savescope status ~/saves/slot1.sav --json",
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *statusCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	status, err := withNode(ctx, cmd.nodes, args[0], func(node control.Node, name string) (api.Status, error) {
		return statusOf(ctx, node, args[0], name)
	})
	if err != nil {
		return err
	}
	if cmd.asJSON {
		return printJSON(cmd.out, status, true)
	}
	cmd.printNode(status)
	cmd.out.line("")
	cmd.printSlots(status)
	printIgnored(cmd.out, status.Ignored)
	return nil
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
	for _, slot := range s.Slots {
		rows = append(rows, []string{
			slot.Name, string(slot.State), versionMark(slot.Version), words.Size(slot.Size), slot.SHA256.Short(),
			words.Join("; ", slot.Detail, slot.Flag, words.Upload(slot.Upload)),
		})
		for _, c := range slot.Companions {
			rows = append(rows, []string{"  └ " + c.Suffix, "", versionMark(c.Version), words.Size(c.Size)})
		}
	}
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
