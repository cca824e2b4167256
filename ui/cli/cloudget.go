package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/download"
	"savescope/engine/inspect"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// fetched is what became of one upload.
type fetched struct {
	cloud.Object
	Restored *api.Restored `json:"restored,omitempty"`
	Output   string        `json:"output,omitempty"`
}

// fetching is one run of "cloud get".
type fetching struct {
	*app
	shelf  shelf
	flags  *output
	asJSON bool
	picked bool // the user chose the upload over later ones, so it counts as saved now

	downloader download.Downloader
}

func (a *app) cloudGetCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "get SLOT[@HASH] [-o OUT] | DIR", Short: "Restore an upload into its slot, or write it to a file", Args: takes(1, 1),
		Long: "Fetch a slot's newest upload, the one with a hash, or the newest of every slot in a folder.\n" +
			"It goes into its slot as a restore does, which syncs and can be undone, or with -o to a file.",
		Example: "  savescope cloud get ~/saves\n  savescope cloud get ~/saves/slot1.sav@9f2c41 --dry-run\n  savescope cloud get ~/saves/slot1.sav -o copy.sav",
	}
	asJSON, node, out := jsonFlag(c), nodeFlag(c), outputFlags(takesPassword(c))
	c.PreRunE = nil // OUT is optional
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		if c.Flags().Changed("output") && out.path == "" || *asJSON && out.path == "-" {
			return usage("give -o the name of a file")
		}
		s, err := a.openShelf(ctx, args[0], *node)
		if err != nil {
			return err
		}
		defer s.bucket.Close()
		chosen, picked, err := s.query.Newest(ctx, s.bucket)
		a.reportRefused(chosen.Refused)
		switch {
		case err != nil:
			return queryError(err)
		case len(chosen.Objects) == 0:
			return errors.New(s.nothing())
		case len(chosen.Objects) > 1 && out.path != "":
			return usage("-o takes one slot, and %s has %d", args[0], len(chosen.Objects))
		}
		var report struct {
			Fetched []fetched `json:"fetched"`
		}
		f := &fetching{app: a, shelf: s, flags: out, asJSON: *asJSON, picked: picked}
		warn := func(message string) { a.log.line("%s", message) }
		f.downloader = download.Downloader{Bucket: s.bucket, MaxSize: s.config.MaxFileSize, Warn: warn}
		report.Fetched, err = f.run(ctx, chosen.Objects)
		if *asJSON {
			err = errors.Join(err, printJSON(a.out, report, true))
		}
		return err
	}
	return c
}

func (f *fetching) run(ctx context.Context, objects []cloud.Object) ([]fetched, error) {
	switch {
	case f.flags.path != "":
		return f.each(ctx, objects, f.toFile)
	case f.flags.dryRun:
		return f.each(ctx, objects, f.preview)
	case !f.flags.asks():
		return f.each(ctx, objects, f.restore)
	}
	plans, err := f.each(ctx, objects, f.preview)
	var changing []cloud.Object
	var same []fetched // as previewed; if the game has saved since, no one has agreed to replace that
	for _, plan := range plans {
		if plan.Restored.Same {
			same = append(same, plan)
		} else {
			changing = append(changing, plan.Object)
		}
	}
	if len(changing) == 0 {
		return same, err
	} else if declined := f.confirm(fmt.Sprintf("Restore %s?", words.Count(len(changing), "slot"))); declined != nil {
		return nil, declined
	}
	done, restoreErr := f.each(ctx, changing, f.restore)
	return append(same, done...), errors.Join(err, restoreErr)
}

// useUpload does something with an upload that has been downloaded.
type useUpload func(context.Context, cloud.Object, []byte) (fetched, error)

// each returns the results of the uploads that were downloaded and used without an error.
func (f *fetching) each(ctx context.Context, objects []cloud.Object, use useUpload) (done []fetched, err error) {
	err = f.downloader.Each(ctx, objects, func(o cloud.Object, data []byte) error {
		result, err := use(ctx, o, data)
		if err == nil {
			done = append(done, result)
		}
		return err
	})
	return done, err
}

func (f *fetching) toFile(ctx context.Context, o cloud.Object, data []byte) (fetched, error) {
	if f.flags.dryRun && f.asJSON {
		return fetched{Object: o}, nil
	}
	return fetched{Object: o, Output: f.flags.path}, f.put(ctx, f.flags, data)
}

// offer names the slot to the folder's own node, so that no link on disk can lead the write elsewhere.
func (f *fetching) offer(
	ctx context.Context, o cloud.Object, data []byte, dryRun bool,
) (r api.Restored, preview inspect.Comparison, err error) {
	node, err := f.shelf.host.Reach(ctx, o.Slot)
	if err != nil {
		return r, preview, err
	}
	save := &api.Fetched{Data: data}
	if !f.picked {
		save.Saved = o.Time
	}
	r, err = control.Restore.Call(ctx, node, api.RestoreRequest{From: download.Source(o), Fetched: save, DryRun: dryRun})
	if err == nil && dryRun && !r.Same {
		preview, err = f.reader(ctx, node).ReplacingWith(r.Replaces, r.From, data)
	}
	return r, preview, errors.Join(err, node.Close())
}

func (f *fetching) preview(ctx context.Context, o cloud.Object, data []byte) (fetched, error) {
	plan, preview, err := f.offer(ctx, o, data, true)
	shown := f.previewOutput(f.flags.dryRun, f.asJSON)
	switch {
	case err != nil:
	case plan.Same:
		shown.line("%s", words.Restored(plan))
	default:
		shown.line("%s would be restored from the upload of %s by %s: %s", o.Slot, words.Clock(o.Time), o.Node, preview.Summary())
		shown.changes(preview, previewRows)
	}
	return fetched{Object: o, Restored: &plan}, err
}

func (f *fetching) restore(ctx context.Context, o cloud.Object, data []byte) (fetched, error) {
	r, _, err := f.offer(ctx, o, data, false)
	if err == nil && !f.asJSON {
		f.out.line("%s", words.Restored(r))
	}
	if r.Version > 0 && r.Replaces > 0 {
		f.log.line(`"%s" undoes it`, words.Command("restore", filepath.Join(f.shelf.host.Folder, o.Slot)+versionMark(r.Replaces)))
	}
	return fetched{Object: o, Restored: &r}, err
}
