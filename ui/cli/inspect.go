package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// inspection is inspect's JSON.
type inspection struct {
	saveFacts
	Data inspect.Plain `json:"data"`
}

// saveFacts is what inspect says of any save.
type saveFacts struct {
	Format  string        `json:"format"`
	Layers  []string      `json:"layers"`
	Size    int           `json:"size"`
	SHA256  envelope.Hash `json:"sha256"`
	Damaged bool          `json:"damaged"`
	Locked  bool          `json:"needs_password"`
	Note    string        `json:"note,omitempty"`
	Limit   string        `json:"limit,omitempty"` // the setting that has kept some of it from being decoded
	Path    string        `json:"path,omitempty"`
	Partial bool          `json:"partial,omitzero"` // only what comes before a cut is shown
	// DecoderOutput is all that a decoder which failed has said.
	DecoderOutput string `json:"decoder_output,omitempty"`
}

func factsOf(save *inspect.Save) saveFacts {
	facts := saveFacts{
		Format: save.Format, Layers: save.Layers, Size: len(save.Data), SHA256: envelope.Sum(save.Data),
		Damaged: save.Damaged(), Locked: save.Locked, Note: save.Cause,
	}
	if save.Refusal != nil {
		facts.Limit = save.Refusal.Setting
	}
	if save.Failure != nil {
		facts.DecoderOutput = save.Failure.Output
	}
	return facts
}

// inspectCommand is "savescope inspect".
type inspectCommand struct {
	console
	files *fileReader

	path     string
	sorted   bool
	sizes    bool
	mute     []string
	muteFrom string
	bound    byteBound
	asJSON   bool
}

func (cmd *inspectCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what is inside a save",
		Args:  argCount(1, 1),
		Long: "Print a save's fields, one a line, whatever its format and layers; " +
			"or its bytes, if the format is unknown.\n" +
			"FILE is any file, - for standard input, or SLOT@N for a version.",
		Example: "  savescope inspect slot1.sav\n  savescope inspect slot1.sav@12 --path 'player.items[2].count'\n" +
			"  savescope inspect slot1.sav --sizes\n  savescope inspect slot1.sav --sort --mute '*.timestamp'\n" +
			"  savescope inspect slot1.dat --decoder 'python3 tools/dat2json.py {file}'",
	}
	passwordFlag(c)
	addDecoderFlag(c)
	c.Flags().StringVar(&cmd.path, "path", "", "show only this `FIELD`; a single value prints bare")
	c.Flags().BoolVar(&cmd.sorted, "sort", false, "list keys in order of name, so that a line diff ignores their order")
	c.Flags().BoolVar(&cmd.sizes, "sizes", false,
		"show which fields take the most bytes, and how they have grown since a slot's previous version")
	c.Flags().StringArrayVar(&cmd.mute, "mute", nil,
		"leave out this `FIELD`, in which * stands for anything; repeatable")
	c.Flags().StringVar(&cmd.muteFrom, "mute-from", "", "also leave out the fields that the config of this `DIR` mutes")
	cmd.bound.addFlag(c)
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *inspectCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	field, err := tree.ParseField(cmd.path)
	if err != nil {
		return UsageError{err}
	}
	if err := cmd.addMuteSetting(); err != nil {
		return err
	}
	f, err := cmd.files.read(ctx, args[0])
	if err != nil {
		return err
	}
	save, err := cmd.files.open(ctx, f)
	if err != nil {
		return err
	}
	if cmd.sizes {
		return cmd.showSizes(ctx, f, save, field)
	}
	return cmd.showFields(save, field)
}

// addMuteSetting goes by a folder that is named, and never by the file's own: git passes one side of a diff as a
// temporary file, and both sides must lose the same fields.
func (cmd *inspectCommand) addMuteSetting() error {
	if cmd.muteFrom == "" {
		return nil
	}
	folder, err := cmd.files.locate(cmd.muteFrom)
	if err == nil && !folder.watched {
		err = fmt.Errorf("%s is in no watched folder; give --mute-from one that is, or use --mute FIELD", cmd.muteFrom)
	}
	cmd.mute = append(cmd.mute, folder.config.Mute...)
	return err
}

func (cmd *inspectCommand) showSizes(ctx context.Context, f file, save *inspect.Save, field tree.Field) error {
	lister := sizeLister{console: cmd.console, files: cmd.files, field: field, muted: tree.NewPatterns(cmd.mute...)}
	report, err := lister.measure(ctx, f, save)
	if err != nil {
		return err
	} else if cmd.asJSON {
		return printJSON(cmd.out, report, true)
	}
	cmd.printHeading(save, report.Partial)
	lister.print(report)
	return nil
}

func (cmd *inspectCommand) showFields(save *inspect.Save, field tree.Field) (err error) {
	root := cmp.Or(save.Tree, save.UpToCut())
	if root == nil && cmd.path == "" {
		root = save.ForViewing().Tree
	}
	report := inspection{factsOf(save), inspect.Plain{Node: root, Abridger: cmd.bound.forJSON()}}
	report.Partial = root != nil && save.MayBeCut()
	if cmd.path != "" {
		trail, err := findField(save, root, field)
		if err != nil {
			return err
		}
		report.Path, report.Data.Node = root.PathOf(trail), root.At(trail)
	}
	if cmd.asJSON {
		report.Data.Node = inspect.Without(report.Data.Node, report.Path, tree.NewPatterns(cmd.mute...))
		err = printJSON(cmd.out, report, mayIndent(inspect.Indentation(report.Data.Node), save))
		cmd.bound.reportJSON(cmd.log)
	} else {
		err = cmd.printInspection(save, report)
	}
	// A value by itself does not show that it is from a damaged save, so a script must not take it for a good one.
	if save.Tree == nil && (save.Encrypted() || save.NeedsDecoder() || cmd.path != "") {
		err = errors.Join(err, unreadableError(save))
	}
	return err
}

// findField looks in the save's tree, or in what there is of it before a cut.
func findField(save *inspect.Save, root *tree.Node, field tree.Field) (tree.Trail, error) {
	if root == nil {
		return nil, unreadableError(save)
	}
	trail, err := root.Find(field)
	switch {
	case err != nil && save.Tree == nil:
		return nil, unreadableError(save)
	case err != nil:
		return nil, noSuchField(save, err)
	}
	return trail, nil
}

func (cmd *inspectCommand) printHeading(save *inspect.Save, partial bool) {
	if len(cmd.mute) > 0 && !cmd.sizes { // The size changes with the fields that are muted.
		cmd.out.line("# %s", save.Kind())
	} else {
		cmd.out.line("# %s, %s", save.Kind(), words.Size(len(save.Data)))
	}
	switch {
	case save.Damaged():
		cmd.out.line("# damaged: %s", save.Cause)
	case save.Locked:
		cmd.out.line("# %s; %s", save.Cause, passwordHint)
	case save.Refusal != nil:
		cmd.out.line("# %s", save.Cause)
		cmd.out.line("# %s", limitHint(save))
	case save.Cause != "", save.Tree == nil:
		cmd.out.line("# %s", save.Unreadable())
	}
	if partial {
		cmd.out.line("# only the fields before that place are shown")
	}
}

func (cmd *inspectCommand) printInspection(save *inspect.Save, r inspection) error {
	n := r.Data.Node
	if r.Path == "" {
		cmd.printHeading(save, r.Partial)
	}
	out := bufio.NewWriter(cmd.out)
	var err error
	switch {
	case n == nil && (save.Encrypted() || save.Decoder != ""):
	case n == nil && save.Refusal != nil && !cmd.bound.all: // a dump would push the reason off the terminal
		cmd.out.line("# its %s of bytes are left out; --all-bytes prints them", words.Size(len(save.Payload)))
	case n == nil:
		err = cmd.bound.dump(out, bytes.NewReader(save.Payload), len(save.Payload))
	case n.Kind == tree.Bytes:
		err = cmd.bound.dump(out, strings.NewReader(n.Text), len(n.Text))
	case !n.Branch():
		err = writeBare(out, n.Text)
	default:
		lister := fieldLister{out: out, sorted: cmd.sorted, allBytes: cmd.bound.all, room: outputRoom(save)}
		lister.muted = tree.NewPatterns(cmd.mute...)
		err = lister.listAll(n, r.Path)
	}
	return errors.Join(err, out.Flush())
}

// writeBare writes a text with its own line breaks.
func writeBare(out *bufio.Writer, text string) error {
	for line := range strings.SplitSeq(text, "\n") {
		for piece := range inspect.Pieces(line) {
			if _, err := out.WriteString(words.Safe(piece)); err != nil {
				return err
			}
		}
		if err := out.WriteByte('\n'); err != nil {
			return err
		}
	}
	return nil
}
