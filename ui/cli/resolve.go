package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/inspect"
	"savescope/engine/replica"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

const merge replica.Side = "merge"

func (a *app) resolveCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "resolve PATH --keep ours|theirs|PEER|merge", Short: "End a conflict, here and on every peer", Args: takes(1, 1),
		Long: "Choose which side of a slot's conflict stays, or of every conflict in a folder. Both sides remain in history.\n" +
			"merge joins changes to different fields of a JSON save;\n" +
			"where both sides changed a field, it names it and writes nothing.\n" +
			"A checksum of the save is recomputed. Beside one that cannot be, nothing is merged without --force.",
		Example: "  savescope resolve ~/saves/slot1.sav --keep theirs\n  savescope resolve ~/saves/slot1.sav --keep merge --dry-run",
	}
	keep := c.Flags().String("keep", "", "the `SIDE` that stays: ours, theirs, a peer's name, or merge")
	force := c.Flags().Bool("force", false, forceUsage)
	asJSON, flags := jsonFlag(c), consentFlags(takesPassword(c))
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		side := replica.Side(strings.ToLower(*keep))
		if side == "" {
			return usage("say which side stays: --keep ours or --keep theirs, a peer's name, or merge")
		}
		if err := warnIfPlaying(ctx, a, args[0]); err != nil {
			return err
		}
		var shown *printer
		if flags.dryRun && !*asJSON {
			shown = a.out
		} else if flags.dryRun || flags.asks() {
			shown = a.log
		}
		r := resolving{side: side, force: *force, shown: shown}
		_, err := ask(ctx, a, args[0], func(node control.Node, name string) (struct{}, error) {
			return struct{}{}, r.plan(ctx, node, a.reader(ctx, node), name, args[0])
		})
		if err == nil && flags.asks() {
			err = a.confirm(fmt.Sprintf("Keep %s, on every node?", side))
		}
		if err != nil || flags.dryRun && !*asJSON {
			return err
		}
		if !flags.dryRun {
			r.Outcome, err = ask(ctx, a, args[0], func(node control.Node, _ string) (api.Outcome, error) {
				return resolve(ctx, node, r.requests)
			})
		}
		if *asJSON && err == nil {
			return printJSON(a.out, r, true)
		}
		for _, s := range r.Slots {
			a.out.line("%s: kept %s; %s", s.Name+versionMark(s.Version), side, words.SlotState(s))
			if shown == nil {
				a.out.notes(r.Checksums[s.Name])
			}
		}
		return err
	}
	return c
}

// resolving is one run of resolve, and its JSON.
type resolving struct {
	api.Outcome
	Checksums map[string]checksum.Report `json:"checksums,omitempty"` // by slot, after a merge

	side     replica.Side
	force    bool
	shown    *printer // nil for no preview
	requests []api.ResolveRequest
}

// plan prepares every conflict within a scope before any is ended.
func (r *resolving) plan(ctx context.Context, node control.Node, reader inspect.Reader, scope, path string) error {
	conflicts, err := conflictsWithin(ctx, node, scope, path)
	if err != nil {
		return err
	}
	for _, s := range conflicts {
		side, err := narrow(ctx, node, &s, r.side)
		if err != nil {
			return err
		}
		r.Slots = append(r.Slots, api.SlotOutcome{Name: s.Name, Version: s.Version, State: s.State, Detail: s.Detail})
		guards := func(save api.SlotStatus) bool { return checksum.IsSidecar(s.Name, save.Name) }
		switch {
		case side != merge:
			r.requests = append(r.requests, api.ResolveRequest{Slot: s.Name, Keep: side})
			err = r.preview(reader, s, side)
		case !slices.ContainsFunc(conflicts, guards): // a sidecar is settled with its save
			err = r.merge(reader, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func conflictsWithin(ctx context.Context, node control.Node, scope, path string) ([]api.SlotStatus, error) {
	status, err := statusOf(ctx, node, path, scope)
	conflicts := slices.DeleteFunc(status.Slots, func(s api.SlotStatus) bool { return len(s.Rivals) == 0 })
	if err == nil && len(conflicts) == 0 {
		err = fmt.Errorf(`%s has no conflict; "%s" shows its state`, path, words.Command("status", path))
	}
	return conflicts, err
}

// narrow reads --keep for one conflict, before anything is changed. It returns ours for the node whose save is in
// the slot, and for any other node leaves only that one's side in the slot's rivals.
func narrow(ctx context.Context, node control.Node, s *api.SlotStatus, side replica.Side) (replica.Side, error) {
	if side == replica.Ours || side == merge {
		return side, nil
	}
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: s.Name})
	if err != nil {
		return side, err
	} else if len(status.Slots) == 0 || status.Slots[0].Sync == nil {
		return side, fmt.Errorf("%s is no longer a slot; try again", s.Name)
	}
	head := status.Slots[0].Sync
	sides, names := api.Status{Peers: []api.PeerStatus{{ID: head.OriginID, Name: head.Origin}}}, []string{head.Origin}
	for _, rival := range s.Rivals {
		if !slices.ContainsFunc(sides.Peers, func(p api.PeerStatus) bool { return p.ID == rival.OriginID }) {
			sides.Peers, names = append(sides.Peers, api.PeerStatus{ID: rival.OriginID, Name: rival.Origin}), append(names, rival.Origin)
		}
	}
	choices := strings.Join(names, ", ")
	if side == replica.Theirs {
		if slices.ContainsFunc(s.Rivals, func(r api.Rival) bool { return r.SHA256 != s.Rivals[0].SHA256 }) {
			return side, usage("%s has several other sides; say whose stays, with --keep and one of %s", s.Name, choices)
		}
		return side, nil
	}
	chosen, err := sides.Peer(string(side))
	if err != nil { // a node may have been renamed since it saved
		nodes := api.Status{Peers: append(slices.Clone(status.Peers), api.PeerStatus{ID: status.ID, Name: status.Name})}
		if chosen, err = nodes.Peer(string(side)); err != nil && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, string(side)) }) {
			return side, UsageError{err}
		}
	}
	theirs := slices.DeleteFunc(slices.Clone(s.Rivals), func(r api.Rival) bool { return r.OriginID != chosen.ID })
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

func (r *resolving) preview(reader inspect.Reader, s api.SlotStatus, side replica.Side) error {
	if r.shown == nil {
		return nil
	}
	for _, rival := range s.Rivals {
		c, exists, err := reader.Conflict(s, rival)
		switch {
		case err != nil:
			return err
		case exists:
			previewConflict(r.shown, c, s.Name, rival.Origin, side)
		default:
			r.shown.line("%s was deleted on %s", s.Name, rival.Origin)
		}
	}
	return nil
}

func (r *resolving) merge(reader inspect.Reader, s api.SlotStatus) error {
	c, exists, err := reader.Conflict(s, s.Rivals[0])
	if err != nil {
		return err
	}
	merged, err := c.Merge(r.force)
	if r.shown != nil && exists {
		previewConflict(r.shown, c.Without(merged.Report), s.Name, s.Rivals[0].Origin, merge)
		r.shown.notes(merged.Report)
	}
	if errors.As(err, new(*checksum.UnverifiedError)) {
		return fmt.Errorf("cannot merge %s: %w, or keep ours or theirs", s.Name, forceHint(err))
	} else if err != nil {
		return fmt.Errorf("cannot merge %s: %w; nothing was written, so keep ours or theirs", s.Name, err)
	}
	r.requests = append(r.requests, merged.Requests...)
	if len(merged.Notes()) == 0 {
		return nil
	}
	if r.Checksums == nil {
		r.Checksums = map[string]checksum.Report{}
	}
	r.Checksums[s.Name] = merged.Report
	return nil
}

func previewConflict(p *printer, c inspect.Conflict, slot, origin string, side replica.Side) {
	change := c.Comparison
	switch side {
	case replica.Ours:
		change = inspect.Compare(c.After, c.Before)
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
func resolve(ctx context.Context, node control.Node, requests []api.ResolveRequest) (all api.Outcome, err error) {
	for _, req := range requests {
		outcome, err := control.Resolve.Call(ctx, node, req)
		if err != nil {
			return all, err
		}
		all.Peers, all.Slots = outcome.Peers, append(all.Slots, outcome.Slots...)
	}
	return all, nil
}
