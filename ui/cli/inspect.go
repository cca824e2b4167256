package cli

import (
	"bufio"
	"bytes"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// inspection is inspect's JSON.
type inspection struct {
	Format  string        `json:"format"`
	Layers  []string      `json:"layers"`
	Size    int           `json:"size"`
	SHA256  envelope.Hash `json:"sha256"`
	Damaged bool          `json:"damaged"`
	Locked  bool          `json:"needs_password"`
	Note    string        `json:"note,omitempty"`
	Limit   string        `json:"limit,omitempty"` // the setting that has kept some of it from being decoded
	Path    string        `json:"path,omitempty"`
	Data    inspect.Plain `json:"data"`
}

// inspectCommand is "savescope inspect".
type inspectCommand struct {
	console
	files *fileReader

	path   string
	sorted bool
	bound  byteBound
	asJSON bool
}

func (cmd *inspectCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what is inside a save",
		Args:  argCount(1, 1),
		Long: "Print a save's fields, one a line, whatever its format and layers; " +
			"or its bytes, if the format is unknown.\n" +
			"FILE is any file, - for standard input, or SLOT@N for a version.",
		Example: "  savescope inspect slot1.sav\n  savescope inspect slot1.sav@12 --path 'player.items[2].count'",
	}
	passwordFlag(c)
	c.Flags().StringVar(&cmd.path, "path", "", "show only this `FIELD`; a single value prints bare")
	c.Flags().BoolVar(&cmd.sorted, "sort", false, "list keys in order of name, so that a line diff ignores their order")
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
	f, err := cmd.files.read(ctx, args[0])
	if err != nil {
		return err
	}
	save, err := cmd.files.open(ctx, f)
	if err != nil {
		return err
	}
	report := inspection{
		Format: save.Format, Layers: save.Layers, Size: len(f.data), SHA256: envelope.Sum(f.data),
		Damaged: save.Damaged(), Locked: save.Locked, Note: save.Cause,
		Data: inspect.Plain{Node: save.Tree, Abridger: cmd.bound.forJSON()},
	}
	if save.Refusal != nil {
		report.Limit = save.Refusal.Setting
	}
	if cmd.path != "" {
		trail, err := findField(save, field)
		if err != nil {
			return err
		}
		report.Path, report.Data.Node = save.Tree.PathOf(trail), save.Tree.At(trail)
	}
	if cmd.asJSON {
		err = printJSON(cmd.out, report, mayIndent(inspect.Indentation(report.Data.Node), save))
		cmd.bound.reportJSON(cmd.log)
	} else {
		err = cmd.printInspection(save, report)
	}
	if save.Tree == nil && (save.Encrypted() || save.Decoder != "") {
		err = errors.Join(err, unreadableError(save))
	}
	return err
}

func findField(save *inspect.Save, field tree.Field) (tree.Trail, error) {
	if save.Tree == nil {
		return nil, unreadableError(save)
	}
	trail, err := save.Tree.Find(field)
	if err != nil {
		return nil, noSuchField(save, err)
	}
	return trail, nil
}

func (cmd *inspectCommand) printInspection(save *inspect.Save, r inspection) error {
	n := r.Data.Node
	if r.Path == "" {
		cmd.out.line("# %s, %s", save.Kind(), words.Size(r.Size))
		switch {
		case r.Damaged:
			cmd.out.line("# damaged: %s", r.Note)
		case r.Locked:
			cmd.out.line("# %s; %s", r.Note, passwordHint)
		case save.Refusal != nil:
			cmd.out.line("# %s", r.Note)
			cmd.out.line("# %s", limitHint(save))
		case r.Note != "":
			cmd.out.line("# %s", r.Note)
		case n == nil:
			cmd.out.line("# %s", save.Unreadable())
		}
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
