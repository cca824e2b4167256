package cli

import (
	"context"
	"slices"

	"savescope/engine/api"
	"savescope/engine/planner"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// printUndo says how some restores in the folder around a path are taken back. If byTime is set, it is asked whether
// a shorter command does exactly the same.
func (cmd *restoreCommand) printUndo(
	ctx context.Context, path string, done []api.Restored, byTime func(control.Node, string, planner.Undo) []string,
) error {
	if !slices.ContainsFunc(done, func(r api.Restored) bool { return r.Version > 0 }) {
		return nil
	}
	h, name, err := cmd.nodes.findFolder(ctx, path)
	if err != nil {
		return err
	}
	var args []string
	undo, err := withUnscannedNode(ctx, h, func(node control.Node) (planner.Undo, error) {
		undo, err := planner.PlanUndo(control.Bind(ctx, node), done)
		if err == nil && byTime != nil {
			args = byTime(node, name, undo)
		}
		return undo, err
	})
	if err != nil {
		return err
	}
	if args == nil {
		args = undoArgs(typedFolder(path, name, h.Folder), undo.Requests)
	}
	if len(undo.Requests) > 0 {
		cmd.log.line(`"%s" undoes it`, words.Command(append([]string{"restore"}, args...)...))
	}
	for _, note := range words.UndoNotes(undo.Stay, undo.Damaged) {
		cmd.log.line("%s", note)
	}
	return nil
}

func undoArgs(folder string, requests []api.RestoreRequest) (args []string) {
	for _, req := range requests {
		args = append(args, pathIn(folder, req.From.String()))
	}
	if slices.ContainsFunc(requests, func(req api.RestoreRequest) bool { return req.Only }) {
		args = append(args, "--only")
	}
	return args
}
