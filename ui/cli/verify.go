package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

const progressEvery = time.Second

// verification is verify's JSON.
type verification struct {
	OK       bool            `json:"ok"`
	Versions int             `json:"versions"`
	Slots    int             `json:"slots"`
	Findings []api.Finding   `json:"findings"`
	Repair   *history.Report `json:"repair,omitzero"` // with --repair; the other fields are from after it

	repairable bool
}

// verifyCommand is "savescope verify".
type verifyCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
	repair bool

	// These are set while the command runs.
	host        host.Host
	path, scope string
}

func (cmd *verifyCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "verify PATH",
		Short: "Check every stored version and every slot, or repair history",
		Args:  argCount(1, 1),
		Long: "Rebuild every version in history and check its hash, and check each slot's file against the index.\n" +
			"With --repair, recover every version that can be read: from a damaged history.db, " +
			"from any other in the\n" +
			"state directory, and from the stored files. The damaged file is kept, and no save is touched.",
		Example: "  savescope verify ~/saves\n  savescope verify ~/saves --repair",
	}
	jsonFlag(c, &cmd.asJSON)
	c.Flags().BoolVar(&cmd.repair, "repair", false,
		"recover what can be read of a damaged history, and keep the damaged file")
	c.RunE = cmd.run
	return c
}

func (cmd *verifyCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	h, scope, err := cmd.nodes.find(ctx, args[0])
	if err != nil {
		return err
	}
	if cmd.repair && h.IsBundle() {
		return host.OnlyReads(args[0])
	}
	h.Warn = nil // it is among the findings
	cmd.host, cmd.path, cmd.scope = h, args[0], scope
	check := cmd.check
	if cmd.repair {
		check = cmd.repairHistory
	}
	report, err := check(ctx)
	if err != nil {
		return err
	}
	return cmd.conclude(report)
}

func (cmd *verifyCommand) conclude(report verification) error {
	checked := fmt.Sprintf("%s of %s", words.Count(report.Versions, "version"), words.Count(report.Slots, "slot"))
	if cmd.asJSON {
		if err := printJSON(cmd.out, report, true); err != nil {
			return err
		}
	} else if report.OK {
		cmd.out.line("checked %s: history is sound", checked)
	}
	if report.OK {
		return nil
	}
	advice := "everything else can still be restored, and syncing goes on"
	if cmd.host.IsBundle() {
		advice = "everything else in the bundle can still be read"
	}
	if report.repairable && report.Repair == nil {
		advice += fmt.Sprintf(`; "%s" recovers what can be read`, words.Command("verify", cmd.host.Folder, "--repair"))
	}
	return fmt.Errorf("checked %s and found %s; %s", checked, words.Count(countBad(report.Findings), "fault"), advice)
}

func countBad(findings []api.Finding) (n int) {
	for _, f := range findings {
		if f.Bad {
			n++
		}
	}
	return n
}

// check prints each finding as it comes.
func (cmd *verifyCommand) check(ctx context.Context) (verification, error) {
	return cmd.checkWhile(ctx, func(part api.Verified) bool {
		cmd.print(part.Findings)
		return true
	})
}

func (cmd *verifyCommand) print(findings []api.Finding) {
	for _, f := range findings {
		switch {
		case cmd.asJSON:
		case f.Slot == "":
			cmd.out.line("%s", withFolder(cmd.host.Folder, f.Message))
		default:
			cmd.out.line("%s%s: %s", f.Slot, versionMark(f.Version), f.Message)
		}
	}
}

func (cmd *verifyCommand) checkWhile(ctx context.Context, more func(api.Verified) bool) (verification, error) {
	node := cmd.host.Sharing() // A scan of the folder would record the very changes that are to be found.
	report, err := cmd.checkNode(ctx, node, more)
	report.OK = countBad(report.Findings) == 0
	return report, errors.Join(err, node.Close())
}

func (cmd *verifyCommand) checkNode(
	ctx context.Context, node control.Node, more func(api.Verified) bool,
) (report verification, err error) {
	status, err := statusOf(ctx, node, cmd.path, cmd.scope)
	if err != nil {
		return report, err
	}
	total, told := 0, time.Now()
	for _, s := range status.Slots {
		total += s.Versions
	}
	for next := (api.VerifyRequest{Scope: cmd.scope}); ; {
		if time.Since(told) > progressEvery {
			told = time.Now()
			cmd.log.line("checked %d of %d versions", report.Versions, max(total, report.Versions))
		}
		part, err := control.Verify.Call(ctx, node, next)
		if err != nil {
			return report, err
		}
		report.Versions += part.Versions
		report.Slots += part.Slots
		report.Findings = append(report.Findings, part.Findings...)
		report.repairable = report.repairable || part.Repairable
		if !more(part) || part.Done {
			return report, nil
		}
		next = part.Next
	}
}
