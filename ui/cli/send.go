package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine"
	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/look"
	"savescope/ui/internal/words"
)

func (a *app) sendCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "send FILE --to PEER", Short: "Give one tester a save, now or when they return", Args: takes(1, 1),
		Long: "From a collector, give one tester a save. It goes on top of what they have, which they keep as .bak.\n" +
			"If they have played on since the collector last saw that slot, it waits in their history, unless sent with --force.\n" +
			"FILE is any file, or a version such as another tester's.",
		Example: "  savescope send ~/playtest/ada/slot1.sav@12 --to ada\n  savescope send fixed.sav --from ~/playtest --to bo --as slot1.sav",
	}
	to := c.Flags().String("to", "", "the tester, by `NAME` or id")
	as := c.Flags().String("as", "", "the `SLOT` that it becomes there (default: the same name)")
	from := c.Flags().String("from", "", "the collector's `DIR`, if neither FILE nor the current folder is in it")
	force := c.Flags().Bool("force", false, "replace the tester's save even if they have played on")
	asJSON, flags := jsonFlag(c), consentFlags(takesPassword(c))
	c.RunE = func(*cobra.Command, []string) error {
		if *to == "" {
			return usage("say which tester gets it, with --to PEER")
		}
		if c.Flags().Arg(0) == "-" && *as == "" {
			return usage("say which slot the input becomes, with --as SLOT")
		}
		f, err := a.read(c.Flags().Arg(0))
		if err != nil {
			return err
		}
		req := engine.SendRequest{Peer: *to, Slot: cmp.Or(filepath.ToSlash(*as), testersName(f)), Data: f.data, Force: *force}
		if err := slot.CheckName(req.Slot); err != nil {
			return usage("%s cannot be a tester's slot: %w; name one with --as SLOT", req.Slot, err)
		}
		dir := cmp.Or(*from, ".")
		if f.watched && f.config.Mode == "collect" && *from == "" {
			dir = f.path
		} else if _, _, err := a.find(dir); err != nil && *from == "" && !f.watched {
			return fmt.Errorf("%s is in no collector's folder; name that with --from DIR", f.path)
		} else if err != nil && *from == "" {
			dir = f.path
		}
		sent, err := a.send(dir, f, req, *flags)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.out, sent, true)
		case !flags.dryRun:
			a.out.line("%s", words.Sent(sent))
		}
		return nil
	}
	return c
}

// testersName is the name of a file's slot, without the directory that a collector has put it in.
func testersName(f file) string {
	name := strings.TrimSuffix(f.source.Slot, slot.BackupSuffix)
	if _, rest, nested := strings.Cut(name, "/"); nested && f.config.Mode == "collect" {
		return rest
	}
	return name
}

func (a *app) send(dir string, f file, req engine.SendRequest, flags consent) (engine.Sent, error) {
	if !flags.yes || flags.dryRun {
		sent, err := ask(a, dir, func(node control.Node, _ string) (engine.Sent, error) {
			peer, preview, err := a.reader(node).Sending(req, f.path)
			if err == nil {
				err = a.previewSend(peer.Name, req.Slot, preview, flags)
			}
			return engine.Sent{Peer: peer.Name, Slot: req.Slot}, err
		})
		if err == nil && flags.asks() {
			err = a.confirm("Send it?")
		}
		if err != nil || flags.dryRun {
			return sent, err
		}
	}
	return ask(a, dir, func(node control.Node, _ string) (engine.Sent, error) { return node.Send(req) })
}

// previewSend refuses a damaged save where there is no one to warn: the tester would take it for a good one.
func (a *app) previewSend(tester, name string, preview look.Comparison, flags consent) error {
	save, shown := preview.After, flags.asks() || flags.dryRun
	if save.Damaged() || save.Blank {
		damage := fmt.Sprintf("%s is damaged (%s)", save.Name, cmp.Or(save.Cause, "it is empty or all zeros"))
		if !shown {
			return fmt.Errorf("%s; --yes sends it anyway", damage)
		}
		a.log.line("%s", damage)
	}
	if preview.Before == nil {
		a.log.line("%s has no %s, so it replaces nothing; --as SLOT names the save to replace", tester, name)
	} else if shown {
		a.log.line("%s on %s would be replaced by %s: %s", name, tester, save.Name, preview.Summary())
		a.log.changes(preview, previewRows)
	}
	return nil
}
