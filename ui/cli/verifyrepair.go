package cli

import (
	"context"
	"strings"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/ui/internal/words"
)

// lossesShown bounds the lost versions that are named in text. Those with labels always are.
const lossesShown = 20

// repairHistory checks first, so that a node with a sound history is not stopped.
func (cmd *verifyCommand) repairHistory(ctx context.Context) (verification, error) {
	cmd.path, cmd.scope = cmd.host.Folder, "" // there is one index for all slots
	report, err := cmd.checkWhile(ctx, func(part api.Verified) bool { return !part.Repairable })
	if err != nil {
		return report, err
	}
	repaired := history.Report{Versions: report.Versions}
	if report.repairable {
		cmd.log.line("repairing history; a running node waits until that is done")
		if repaired, err = cmd.host.Repair(ctx); err != nil {
			return report, err
		}
	}
	if !cmd.asJSON {
		cmd.printRepair(repaired)
	}
	if report.repairable {
		report, err = cmd.check(ctx)
	} else {
		cmd.print(report.Findings)
	}
	report.Repair = &repaired
	return report, err
}

func (cmd *verifyCommand) printRepair(r history.Report) {
	if !r.Repaired {
		cmd.out.line("there is nothing to repair")
		return
	}
	for _, cause := range r.Causes {
		cmd.out.line("history.db was damaged: %s", cause)
	}
	for _, path := range r.Kept {
		cmd.out.line("the damaged index is kept as %s", path)
	}
	for _, path := range r.Merged {
		cmd.out.line("merged %s", path)
	}
	cmd.out.line("recovered %s, %d with a label", words.Count(r.Versions, "version"), r.Labelled)
	if r.Guessed > 0 {
		cmd.out.line("%d of them had only their bytes left: they are from (recovered), and may have new numbers",
			r.Guessed)
	}
	if len(r.Renumbered) > 0 {
		cmd.out.line("later versions have new numbers in %s", strings.Join(r.Renumbered, ", "))
	}
	cmd.printLosses(r)
	if r.Left > 0 {
		cmd.out.line("no version uses %s in blobs/; nothing there was deleted", words.Count(r.Left, "file"))
	}
	if r.Unrelated > 0 {
		cmd.out.line("the sync state of %s was lost: a save that differs from a peer's is a conflict, "+
			"and replaces nothing", words.Count(r.Unrelated, "slot"))
	}
}

func (cmd *verifyCommand) printLosses(r history.Report) {
	unnamed := r.Unnamed
	for i, l := range r.Lost {
		name := l.Slot + versionMark(l.Version)
		switch {
		case l.Label != "":
			cmd.out.line("lost %s, labelled %q", name, l.Label)
		case i < lossesShown:
			cmd.out.line("lost %s", name)
		default:
			unnamed++
		}
	}
	switch {
	case unnamed > 0:
		cmd.out.line("lost %s besides", words.Count(unnamed, "version"))
	case len(r.Lost) == 0 && !r.Uncounted:
		cmd.out.line("no version was lost")
	}
	if r.Uncounted {
		cmd.out.line("versions that were only in the missing part of history.db cannot be listed; "+
			"if you have a copy of that file, put it in %s under another name, and repair again", cmd.host.State)
	}
}
