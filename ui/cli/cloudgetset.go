package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/download"
	"savescope/engine/envelope"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// fetchedSave is what became of one save of a set. Its Object is the save's list.
type fetchedSave struct {
	fetched
	Files []cloud.Object `json:"files"`
}

// setFetcher is the part of "cloud get" that fetches saves of several files, each whole or not at all.
type setFetcher struct {
	console
	host       host.Host
	downloader *download.Downloader
	output     output
	asJSON     bool
	picked     bool // The user chose the save over later ones, so it counts as saved now.
}

// noWholeSave returns nil for no slots.
func noWholeSave(slots []string) error {
	if len(slots) == 0 {
		return nil
	}
	which := slots[0]
	if len(slots) > 1 {
		which += " and " + words.Count(len(slots)-1, "other file")
	}
	return fmt.Errorf("the bucket has no whole save with %s; its upload may be unfinished, and --only fetches "+
		"files by themselves", which)
}

// fetchAll goes on past a save that fails or is declined, unless the server keeps failing.
func (f setFetcher) fetchAll(ctx context.Context, saves []download.Save) (done []fetchedSave, failures error) {
	for _, save := range saves {
		result, err := f.fetch(ctx, save)
		if err == nil {
			done = append(done, fetchedSave{result, save.Files})
			continue
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", download.Source(save.List), err))
		if errors.Is(err, cloud.ErrKeepsFailing) {
			break
		}
	}
	return done, failures
}

func (f setFetcher) fetch(ctx context.Context, save download.Save) (fetched, error) {
	if f.output.path != "" {
		return f.toFolder(ctx, save)
	}
	var expect envelope.Hash
	if f.output.dryRun || f.output.asks() {
		plan, err := f.restore(ctx, save, api.RestoreRequest{DryRun: true})
		if err != nil {
			return fetched{}, err
		}
		f.preview(save, plan)
		if f.output.dryRun || plan.Same {
			return fetched{Object: save.List, Restored: &plan}, nil
		}
		if err := f.confirm(fmt.Sprintf("Restore %s?", save.List.Slot)); err != nil {
			return fetched{}, err
		}
		expect = plan.SHA256
	}
	r, err := f.restore(ctx, save, api.RestoreRequest{Expect: expect})
	if err == nil && !f.asJSON {
		f.out.line("%s", words.Restored(r))
	}
	if r.Version > 0 && r.Replaces > 0 {
		set := filepath.Join(f.host.Folder, save.Files[0].Slot) + api.SetSuffix
		f.log.line(`"%s" undoes it`, words.Command("restore", set+versionMark(r.Replaces)))
	}
	return fetched{Object: save.List, Restored: &r}, err
}

// restore names the files to the folder's own node, so that no link on disk can lead a write elsewhere.
func (f setFetcher) restore(ctx context.Context, save download.Save, req api.RestoreRequest) (api.Restored, error) {
	files, err := f.downloader.Files(ctx, save)
	if err != nil {
		return api.Restored{}, err
	}
	if f.picked {
		for i := range files {
			files[i].Saved = time.Time{}
		}
	}
	node, err := f.host.Reach(ctx, save.Dir())
	if err != nil {
		return api.Restored{}, err
	}
	req.From, req.Fetched = download.Source(save.List), &api.Fetched{Files: files}
	r, err := control.Restore.Call(ctx, node, req)
	return r, errors.Join(err, node.Close())
}

func (f setFetcher) preview(save download.Save, plan api.Restored) {
	shown := f.previewOutput(f.output.dryRun, f.asJSON)
	if plan.Same {
		shown.line("%s", words.Restored(plan))
		return
	}
	shown.line("%s would be restored from the upload of %s by %s, which changes %s",
		save.List.Slot, words.Clock(save.List.Time), save.List.Node, words.Count(len(plan.Files), "file"))
	for _, file := range plan.Files[:min(len(plan.Files), previewRows)] {
		shown.line("  %-6s %s", file.Op, file.Name)
	}
	if more := len(plan.Files) - previewRows; more > 0 {
		shown.line("  and %d more, which --dry-run --json lists", more)
	}
}

func (f setFetcher) toFolder(ctx context.Context, save download.Save) (fetched, error) {
	out := f.output.path
	if out == "-" {
		return fetched{}, usage("it is a save of several files; give -o the name of a new folder, or add --only")
	}
	if err := checkNewFolder(out); err != nil {
		return fetched{}, err
	}
	what := fmt.Sprintf("%s, %s", words.Count(len(save.Files), "file"), words.Size(save.Size()))
	if f.output.dryRun {
		f.previewOutput(true, f.asJSON).line("the folder %s would be written (%s)", out, what)
		return fetched{Object: save.List}, nil
	}
	if err := downloadFolder(ctx, f.downloader, save, out); err != nil {
		return fetched{}, err
	}
	f.log.line("wrote the folder %s (%s)", out, what)
	return fetched{Object: save.List, Output: out}, nil
}
