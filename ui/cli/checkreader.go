package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/query/rules"
	"savescope/engine/savefile"
	"savescope/engine/slot"
	"savescope/engine/tree"
	"savescope/ui/control"
)

// checkReader reads what "savescope check" needs to know of a FILE.
type checkReader struct {
	nodes *nodeFinder
	files *fileReader
}

type saveToCheck struct {
	save     *inspect.Save
	damage   string     // its cause, or ""
	previous *tree.Node // nil if there is no previous version, or it was not asked for
}

func (r checkReader) read(ctx context.Context, path string, withPrevious bool) (s saveToCheck, err error) {
	if err := r.nodes.awaitNewest(ctx, copyWait, []string{path}); err != nil {
		return s, err
	}
	f, err := r.files.read(ctx, path)
	if err != nil {
		return s, err
	}
	if s.save, err = r.files.open(ctx, f); err != nil {
		return s, err
	}
	if s.save.Damaged() || s.save.Blank && s.save.Tree == nil {
		s.damage = s.save.Unreadable()
		return s, nil
	}
	recorded, hasHistory, err := r.recorded(ctx, f)
	if err != nil {
		return s, err
	}
	if recorded.Damaged { // Some damage shows only beside the version before, such as its old tail.
		s.damage = cmp.Or(recorded.Cause, "history has it as damaged")
		return s, nil
	}
	if withPrevious {
		s.previous, err = r.previous(ctx, f, hasHistory)
	}
	return s, err
}

// recorded returns what history has on a file, if anything, and whether it has any version.
func (r checkReader) recorded(ctx context.Context, f file) (_ api.Version, hasHistory bool, err error) {
	if !f.watched {
		return api.Version{}, false, nil
	}
	isRecordedSlot := func(s api.SlotStatus) bool {
		return slot.Fold(s.Name) == slot.Fold(f.source.Slot) && s.Version > 0
	}
	history, err := withNode(ctx, r.nodes, f.path, func(node control.Node, _ string) (api.History, error) {
		if f.source.Version == "" { // It may be a file that has no history, such as a .bak or an ignored one.
			status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: f.source.Slot})
			if err != nil || !slices.ContainsFunc(status.Slots, isRecordedSlot) {
				return api.History{}, err
			}
		}
		return control.History.Call(ctx, node, control.HistoryRequest{Slot: f.source.Slot})
	})
	if err != nil {
		return api.Version{}, false, err
	}
	number, err := inspect.VersionOf(history, f.source, f.data)
	hasHistory = len(history.Versions) > 0
	if i := slices.IndexFunc(history.Versions, func(v api.Version) bool { return v.Version == number }); i >= 0 {
		return history.Versions[i], hasHistory, err
	}
	return api.Version{}, hasHistory, err
}

// previous returns nil if no save came before the file.
func (r checkReader) previous(ctx context.Context, f file, hasHistory bool) (*tree.Node, error) {
	f.watched = hasHistory // A file that is no slot can only have a .bak.
	earlier, found, err := r.files.findPrevious(ctx, f)
	if err != nil || !found {
		return nil, err
	}
	save, err := r.files.open(ctx, earlier)
	if err != nil {
		return nil, err
	}
	if save.Tree == nil || save.Damaged() {
		return nil, fmt.Errorf("prev() needs its previous version, %s: %s", save.Name, save.Unreadable())
	}
	return save.Tree, nil
}

func readRuleFile(path string) ([]rules.Rule, error) {
	tooLarge := fmt.Errorf("%s is larger than 1 MiB; name a file with a rule on each line", path)
	if info, err := os.Stat(path); err == nil && info.Size() > rules.MaxFileSize {
		return nil, tooLarge
	}
	data, err := savefile.Read(path, config.Default().MaxFileSize)
	if err != nil {
		return nil, err
	} else if len(data) > rules.MaxFileSize {
		return nil, tooLarge
	}
	return rules.Read(path, data)
}

// expandGlobs does what the shells of Windows leave to a program. A pattern that matches nothing stays, and so fails.
func expandGlobs(args []string) (paths []string) {
	for _, arg := range args {
		matches := []string{arg}
		if strings.ContainsAny(arg, "*?") && !exists(arg) {
			if found, err := filepath.Glob(arg); err == nil && len(found) > 0 {
				matches = found
			}
		}
		paths = append(paths, matches...)
	}
	return paths
}
