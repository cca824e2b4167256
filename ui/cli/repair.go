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

// repair checks first, so that a node with a sound history is not stopped.
func (v verifier) repair(ctx context.Context) (verification, error) {
	v.path, v.scope = v.host.Folder, "" // there is one index for all slots
	report, err := v.checkWhile(ctx, func(part api.Verified) bool { return !part.Repairable })
	if err != nil {
		return report, err
	}
	repaired := history.Report{Versions: report.Versions}
	if report.repairable {
		v.log.line("repairing history; a running node waits until that is done")
		if repaired, err = v.host.Repair(ctx); err != nil {
			return report, err
		}
	}
	if !v.asJSON {
		v.printRepair(repaired)
	}
	if report.repairable {
		report, err = v.check(ctx)
	} else {
		v.print(report.Findings)
	}
	report.Repair = &repaired
	return report, err
}

func (v verifier) printRepair(r history.Report) {
	if !r.Repaired {
		v.out.line("there is nothing to repair")
		return
	}
	for _, cause := range r.Causes {
		v.out.line("history.db was damaged: %s", cause)
	}
	for _, path := range r.Kept {
		v.out.line("the damaged index is kept as %s", path)
	}
	for _, path := range r.Merged {
		v.out.line("merged %s", path)
	}
	v.out.line("recovered %s, %d with a label", words.Count(r.Versions, "version"), r.Labelled)
	if r.Guessed > 0 {
		v.out.line("%d of them had only their bytes left: they are from (recovered), and may have new numbers", r.Guessed)
	}
	if len(r.Renumbered) > 0 {
		v.out.line("later versions have new numbers in %s", strings.Join(r.Renumbered, ", "))
	}
	v.printLosses(r)
	if r.Left > 0 {
		v.out.line("no version uses %s in blobs/; nothing there was deleted", words.Count(r.Left, "file"))
	}
	if r.Unrelated > 0 {
		v.out.line("the sync state of %s was lost: a save that differs from a peer's is a conflict, and replaces nothing",
			words.Count(r.Unrelated, "slot"))
	}
}

func (v verifier) printLosses(r history.Report) {
	unnamed := r.Unnamed
	for i, l := range r.Lost {
		name := l.Slot + versionMark(l.Version)
		switch {
		case l.Label != "":
			v.out.line("lost %s, labelled %q", name, l.Label)
		case i < lossesShown:
			v.out.line("lost %s", name)
		default:
			unnamed++
		}
	}
	switch {
	case unnamed > 0:
		v.out.line("lost %s besides", words.Count(unnamed, "version"))
	case len(r.Lost) == 0 && !r.Uncounted:
		v.out.line("no version was lost")
	}
	if r.Uncounted {
		v.out.line("versions that were only in the missing part of history.db cannot be listed; "+
			"if you have a copy of that file, put it in %s under another name, and repair again", v.host.State)
	}
}
