package cli

import (
	"cmp"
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

// cloudGetCommand is "savescope cloud get".
type cloudGetCommand struct {
	console
	nodes  *nodeFinder
	writer *fileWriter

	asJSON bool
	only   bool
	node   string
	output output

	// These are set while the command runs.
	uploads    uploads
	picked     bool // The user chose the upload over later ones, so it counts as saved now.
	downloader download.Downloader
}

func (cmd *cloudGetCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "get SLOT[@HASH] [-o OUT] | SET[@HASH] [-o DIR] | DIR",
		Short: "Restore an upload into its slot, or write it to a file",
		Args:  argCount(1, 1),
		Long: "Fetch a slot's newest upload, the one with a hash, or the newest of every slot in a folder.\n" +
			"It goes into its slot as a restore does, which syncs and can be undone, or with -o to a file.\n" +
			"A save of several files comes back whole, also if you name one of them, and -o writes it to a new folder.",
		Example: "  savescope cloud get ~/saves\n" +
			"  savescope cloud get ~/saves/slot1.sav@9f2c41 --dry-run\n" +
			"  savescope cloud get ~/saves/slot1.sav -o copy.sav\n" +
			"  savescope cloud get ~/saves/world1 -o world1-copy",
	}
	jsonFlag(c, &cmd.asJSON)
	uploaderFlag(c, &cmd.node)
	c.Flags().BoolVar(&cmd.only, "only", false, "fetch each file by itself, and leave the rest of its set as it is")
	passwordFlag(c)
	cmd.output.addFlags(c)
	c.PreRunE = nil // OUT is optional
	c.RunE = cmd.run
	return c
}

func (cmd *cloudGetCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if c.Flags().Changed("output") && cmd.output.path == "" || cmd.asJSON && cmd.output.path == "-" {
		return usage("give -o the name of a file")
	}
	uploads, err := openUploads(ctx, cmd.nodes, args[0], cmd.node)
	if err != nil {
		return err
	}
	defer uploads.bucket.Close()
	cmd.uploads = uploads
	chosen, err := cmd.choose(ctx, args[0])
	if err != nil {
		return err
	}
	var report struct {
		Fetched []fetched     `json:"fetched"`
		Sets    []fetchedSave `json:"sets"`
	}
	cmd.picked = chosen.Picked
	warn := func(message string) { cmd.log.line("%s", message) }
	cmd.downloader = download.Downloader{Bucket: uploads.bucket, MaxSize: uploads.config.MaxFileSize, Warn: warn}
	report.Fetched, err = cmd.fetchAll(ctx, chosen.Slots)
	if !errors.Is(err, errDeclined) {
		sets := setFetcher{
			console: cmd.console, host: uploads.host, downloader: &cmd.downloader, output: cmd.output,
			asJSON: cmd.asJSON, picked: chosen.Picked,
		}
		var setsErr error
		report.Sets, setsErr = sets.fetchAll(ctx, chosen.Saves)
		err = errors.Join(err, setsErr, noWholeSave(chosen.Unlisted))
	}
	if cmd.asJSON {
		err = errors.Join(err, printJSON(cmd.out, report, true))
	}
	return err
}

// choose fails unless there is something to fetch.
func (cmd *cloudGetCommand) choose(ctx context.Context, path string) (download.Choice, error) {
	choose := cmd.uploads.query.Choose
	if cmd.only {
		choose = cmd.uploads.query.Newest
	}
	chosen, err := choose(ctx, cmd.uploads.bucket)
	reportRefused(cmd.log, chosen.Refused)
	for _, note := range chosen.Notes {
		cmd.log.line("%s", note)
	}
	switch count := len(chosen.Slots) + len(chosen.Saves); {
	case err != nil:
		return chosen, queryError(err)
	case count == 0:
		return chosen, cmp.Or(noWholeSave(chosen.Unlisted), errors.New(cmd.uploads.noneFound()))
	case count > 1 && cmd.output.path != "":
		return chosen, usage("-o takes one slot or set, and %s has %d", path, count)
	}
	return chosen, nil
}

func (cmd *cloudGetCommand) fetchAll(ctx context.Context, objects []cloud.Object) ([]fetched, error) {
	switch {
	case cmd.output.path != "":
		return cmd.each(ctx, objects, cmd.toFile)
	case cmd.output.dryRun:
		return cmd.each(ctx, objects, cmd.preview)
	case !cmd.output.asks():
		return cmd.each(ctx, objects, cmd.restore)
	}
	plans, err := cmd.each(ctx, objects, cmd.preview)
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
	}
	question := fmt.Sprintf("Restore %s?", words.Count(len(changing), "slot"))
	if declined := cmd.confirm(question); declined != nil {
		return nil, declined
	}
	done, restoreErr := cmd.each(ctx, changing, cmd.restore)
	return append(same, done...), errors.Join(err, restoreErr)
}

// useUpload does something with an upload that has been downloaded.
type useUpload func(context.Context, cloud.Object, []byte) (fetched, error)

// each returns the results of the uploads that were downloaded and used without an error.
func (cmd *cloudGetCommand) each(ctx context.Context, objects []cloud.Object, use useUpload) ([]fetched, error) {
	var done []fetched
	err := cmd.downloader.Each(ctx, objects, func(o cloud.Object, data []byte) error {
		result, err := use(ctx, o, data)
		if err == nil {
			done = append(done, result)
		}
		return err
	})
	return done, err
}

func (cmd *cloudGetCommand) toFile(ctx context.Context, o cloud.Object, data []byte) (fetched, error) {
	if cmd.output.dryRun && cmd.asJSON {
		return fetched{Object: o}, nil
	}
	return fetched{Object: o, Output: cmd.output.path}, cmd.writer.put(ctx, &cmd.output, data)
}

// restoreUpload names the slot to the folder's own node, so that no link on disk can lead the write elsewhere.
func (cmd *cloudGetCommand) restoreUpload(
	ctx context.Context, o cloud.Object, data []byte, dryRun bool,
) (r api.Restored, preview inspect.Comparison, err error) {
	node, err := cmd.uploads.host.Reach(ctx, o.Slot)
	if err != nil {
		return r, preview, err
	}
	save := &api.Fetched{Data: data}
	if !cmd.picked {
		save.Saved = o.Time
	}
	req := api.RestoreRequest{From: download.Source(o), Fetched: save, DryRun: dryRun}
	r, err = control.Restore.Call(ctx, node, req)
	if err == nil && dryRun && !r.Same {
		preview, err = cmd.nodes.reader(ctx, node).ReplacingWith(r.Replaces, r.From, data)
	}
	return r, preview, errors.Join(err, node.Close())
}

func (cmd *cloudGetCommand) preview(ctx context.Context, o cloud.Object, data []byte) (fetched, error) {
	plan, preview, err := cmd.restoreUpload(ctx, o, data, true)
	shown := cmd.previewOutput(cmd.output.dryRun, cmd.asJSON)
	switch {
	case err != nil:
	case plan.Same:
		shown.line("%s", words.Restored(plan))
	default:
		shown.line("%s would be restored from the upload of %s by %s: %s",
			o.Slot, words.Clock(o.Time), o.Node, preview.Summary())
		shown.changes(preview, previewRows)
	}
	return fetched{Object: o, Restored: &plan}, err
}

func (cmd *cloudGetCommand) restore(ctx context.Context, o cloud.Object, data []byte) (fetched, error) {
	r, _, err := cmd.restoreUpload(ctx, o, data, false)
	if err == nil && !cmd.asJSON {
		cmd.out.line("%s", words.Restored(r))
	}
	if r.Version > 0 && r.Replaces > 0 {
		replaced := filepath.Join(cmd.uploads.host.Folder, o.Slot) + versionMark(r.Replaces)
		cmd.log.line(`"%s" undoes it`, words.Command("restore", replaced))
	}
	return fetched{Object: o, Restored: &r}, err
}
