package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine"
	"savescope/engine/replica"
	"savescope/ui/control"
	"savescope/ui/internal/look"
	"savescope/ui/internal/words"
)

const merge replica.Side = "merge"

func (a *app) resolveCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "resolve PATH --keep ours|theirs|PEER|merge", Short: "End a conflict, here and on every peer", Args: takes(1, 1),
		Long: "Choose which side of a slot's conflict stays, or of every conflict in a folder. Both sides remain in history.\n" +
			"merge joins changes to different fields of a JSON save; where both sides changed a field, it names it and writes nothing.",
		Example: "  savescope resolve ~/saves/slot1.sav --keep theirs\n  savescope resolve ~/saves/slot1.sav --keep merge --dry-run",
	}
	keep := c.Flags().String("keep", "", "the `SIDE` that stays: ours, theirs, a peer's name, or merge")
	asJSON, flags := jsonFlag(c), consentFlags(takesPassword(c))
	c.RunE = func(_ *cobra.Command, args []string) error {
		side := replica.Side(strings.ToLower(*keep))
		if side == "" {
			return usage("say which side stays: --keep ours or --keep theirs, a peer's name, or merge")
		}
		if err := warnIfPlaying(a, args[0]); err != nil {
			return err
		}
		var shown *printer
		if flags.dryRun && !*asJSON {
			shown = a.out
		} else if flags.dryRun || flags.asks() {
			shown = a.log
		}
		var outcome engine.Outcome
		requests, err := ask(a, args[0], func(node control.Node, name string) (requests []engine.ResolveRequest, err error) {
			conflicts, err := conflictsWithin(node, name, args[0])
			if err != nil {
				return nil, err
			}
			for i, s := range conflicts {
				side, err := narrow(node, &s, side)
				if err != nil {
					return nil, err
				}
				outcome.Slots = append(outcome.Slots, engine.SlotOutcome{Name: s.Name, Version: s.Version, State: s.State, Detail: s.Detail})
				requests = append(requests, engine.ResolveRequest{Slot: s.Name, Keep: side})
				if requests[i].Merged, err = prepareResolve(shown, a.reader(node), s, side); err != nil {
					return nil, err
				}
			}
			return requests, nil
		})
		if err == nil && flags.asks() {
			err = a.confirm(fmt.Sprintf("Keep %s, on every node?", side))
		}
		if err != nil || flags.dryRun && !*asJSON {
			return err
		}
		if !flags.dryRun {
			outcome, err = ask(a, args[0], func(node control.Node, _ string) (engine.Outcome, error) { return resolve(node, requests) })
		}
		if *asJSON && err == nil {
			return printJSON(a.out, outcome, true)
		}
		for _, s := range outcome.Slots {
			a.out.line("%s: kept %s; %s", s.Name+versionMark(s.Version), side, words.SlotState(s))
		}
		return err
	}
	return c
}

func conflictsWithin(node control.Observer, scope, path string) ([]engine.SlotStatus, error) {
	status, err := statusOf(node, path, scope)
	conflicts := slices.DeleteFunc(status.Slots, func(s engine.SlotStatus) bool { return len(s.Rivals) == 0 })
	if err == nil && len(conflicts) == 0 {
		err = fmt.Errorf(`%s has no conflict; "%s" shows its state`, path, words.Command("status", path))
	}
	return conflicts, err
}

// narrow reads --keep for one conflict, before anything is changed. It returns ours for the node whose save is in
// the slot, and for any other node leaves only that one's side in the slot's rivals.
func narrow(node control.Observer, s *engine.SlotStatus, side replica.Side) (replica.Side, error) {
	if side == replica.Ours || side == merge {
		return side, nil
	}
	status, err := node.Status(s.Name)
	if err != nil {
		return side, err
	} else if len(status.Slots) == 0 || status.Slots[0].Sync == nil {
		return side, fmt.Errorf("%s is no longer a slot; try again", s.Name)
	}
	head := status.Slots[0].Sync
	sides, names := engine.Status{Peers: []engine.PeerStatus{{ID: head.OriginID, Name: head.Origin}}}, []string{head.Origin}
	for _, rival := range s.Rivals {
		if !slices.ContainsFunc(sides.Peers, func(p engine.PeerStatus) bool { return p.ID == rival.OriginID }) {
			sides.Peers, names = append(sides.Peers, engine.PeerStatus{ID: rival.OriginID, Name: rival.Origin}), append(names, rival.Origin)
		}
	}
	choices := strings.Join(names, ", ")
	if side == replica.Theirs {
		if slices.ContainsFunc(s.Rivals, func(r engine.Rival) bool { return r.SHA256 != s.Rivals[0].SHA256 }) {
			return side, usage("%s has several other sides; say whose stays, with --keep and one of %s", s.Name, choices)
		}
		return side, nil
	}
	chosen, err := sides.Peer(string(side))
	if err != nil { // a node may have been renamed since it saved
		nodes := engine.Status{Peers: append(slices.Clone(status.Peers), engine.PeerStatus{ID: status.ID, Name: status.Name})}
		if chosen, err = nodes.Peer(string(side)); err != nil && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, string(side)) }) {
			return side, UsageError{err}
		}
	}
	theirs := slices.DeleteFunc(slices.Clone(s.Rivals), func(r engine.Rival) bool { return r.OriginID != chosen.ID })
	// After a reinstall both sides were made on one machine, and a name means the side which that machine holds.
	switch self := chosen.ID == status.ID; {
	case err != nil:
	case self && chosen.ID == head.OriginID, len(theirs) == 0 && (self || chosen.ID == head.OriginID):
		return replica.Ours, nil
	case len(theirs) > 0:
		s.Rivals = theirs[len(theirs)-1:]
		return side, nil
	case len(status.Peers) == 1 && len(s.Rivals) == 1:
		return replica.Theirs, nil
	}
	return side, usage("no side of %s is from %q; say which stays: --keep ours or --keep theirs, merge, or one of %s", s.Name, side, choices)
}

// prepareResolve previews a conflict, unless p is nil, and makes the merge if that is what stays.
func prepareResolve(p *printer, reader look.Reader, s engine.SlotStatus, side replica.Side) (merged *engine.Merged, err error) {
	if p == nil && side != merge {
		return nil, nil
	}
	for _, rival := range s.Rivals {
		c, exists, err := reader.Conflict(s, rival)
		switch {
		case err != nil:
			return nil, err
		case p == nil:
		case !exists:
			p.line("%s was deleted on %s", s.Name, rival.Origin)
		default:
			previewConflict(p, c, s.Name, rival.Origin, side)
		}
		if side != merge {
			continue
		}
		if merged, err = c.Merge(); err != nil {
			return nil, fmt.Errorf("cannot merge %s: %w; nothing was written, so keep ours or theirs", s.Name, err)
		}
	}
	return merged, nil
}

func previewConflict(p *printer, c look.Conflict, slot, origin string, side replica.Side) {
	change := c.Comparison
	switch side {
	case replica.Ours:
		change = look.Compare(c.After, c.Before)
		p.line("%s on %s would be replaced by ours: %s", slot, origin, change.Summary())
	case merge:
		p.line("%s would be merged with the one from %s", slot, origin)
	default:
		p.line("%s here would be replaced by the one from %s: %s", slot, origin, change.Summary())
	}
	if len(c.Fields) == 0 {
		p.changes(change, previewRows)
		return
	}
	rows := [][]string{{"  FIELD", "ANCESTOR " + strings.TrimPrefix(c.Ancestor.Name, slot), "OURS", "THEIRS"}}
	for _, f := range c.Fields[:min(len(c.Fields), previewRows)] {
		sign, columns := "  ", f.Columns(valueWidth/2)
		if f.Clashes() {
			sign = "! "
		}
		rows = append(rows, append([]string{sign + f.Path}, columns[:]...))
	}
	if p.table(rows); len(c.Fields) > previewRows {
		p.line("and %d more", len(c.Fields)-previewRows)
	}
}

// resolve returns what it has done even when it fails part of the way.
func resolve(node control.Operator, requests []engine.ResolveRequest) (all engine.Outcome, err error) {
	for _, req := range requests {
		outcome, err := node.Resolve(req)
		if err != nil {
			return all, err
		}
		all.Peers, all.Slots = outcome.Peers, append(all.Slots, outcome.Slots...)
	}
	return all, nil
}
