package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/inspect"
	"savescope/engine/savefile"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

const (
	setHint     = `"savescope set --help" says what a field takes`
	versionHint = "restore a version first, then set the slot"
	encoderHint = "give one with --encoder, or as encode in the setting decoder"
	restoreHint = `to get an earlier value back, use "savescope restore SLOT@N"`
)

// edit is set's JSON.
type edit struct {
	Path    string        `json:"path"`
	Old     inspect.Plain `json:"old"`
	New     inspect.Plain `json:"new"`
	Written bool          `json:"written"`
	Version int           `json:"version,omitzero"` // in a watched folder
	checksum.Report

	file     file
	data     []byte // nil if the field has that value already
	sidecars []sidecarEdit
}

func (e edit) String() string { return words.FieldEdit(e.Path, e.Old.Node, e.New.Node, valueWidth) }

// setCommand is "savescope set".
type setCommand struct {
	console
	nodes     *nodeFinder
	passwords *passwords
	files     *fileReader
	writer    *fileWriter

	asJSON      bool
	consent     consent
	force       bool
	add, remove bool

	// These are set while the command runs.
	path, value string
	field       tree.Field
	op          format.Op
}

func (cmd *setCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "set FILE FIELD VALUE",
		Short: "Change, add or remove one value in a save",
		Args:  argCount(2, 3),
		Long: "Change only that value's bytes, put the same layers back, and keep the old save as .bak.\n" +
			"A field keeps its type, and text needs no quotes. A value that does not fit is refused with the range.\n" +
			"With --add, FIELD is a new key, a position in a list, or a list to add to, and VALUE is JSON or text.\n" +
			"With --remove there is no VALUE.\n" +
			"A checksum of the save is recomputed. Beside one that cannot be, nothing is written without --force.\n" +
			"Put -- before text that starts with a dash.",
		Example: "  savescope set slot1.sav player.hp 100\n" +
			"  savescope set slot1.sav 'inventory[id=key_red].count' 1 --dry-run\n" +
			"  savescope set slot1.sav inventory '{\"id\": \"key_red\", \"count\": 1}' --add\n" +
			"  savescope set slot1.sav 'quests[2]' --remove",
	}
	passwordFlag(c)
	addDecoderFlag(c)
	addEncoderFlag(c)
	jsonFlag(c, &cmd.asJSON)
	cmd.consent.addFlags(c)
	c.Flags().BoolVar(&cmd.force, "force", false, forceUsage)
	c.Flags().BoolVar(&cmd.add, "add", false, "add the field, or an element to the list")
	c.Flags().BoolVar(&cmd.remove, "remove", false, "remove the field")
	c.RunE = cmd.run
	return c
}

// readArgs takes FILE, FIELD and VALUE.
func (cmd *setCommand) readArgs(args []string) (err error) {
	for i := range args {
		args[i] = strings.TrimPrefix(args[i], notAFlag)
	}
	switch {
	case cmd.add && cmd.remove:
		return usage("give only one of --add and --remove")
	case cmd.remove && len(args) > 2:
		return usage("--remove takes no VALUE; name an element as list[2] or list[id=key]")
	case cmd.remove:
		cmd.op = format.Remove
	case len(args) < 3:
		return usage("VALUE is missing")
	case cmd.add:
		cmd.op, cmd.value = format.Add, args[2]
	default:
		cmd.op, cmd.value = format.Set, args[2]
	}
	cmd.path = args[0]
	if cmd.field, err = tree.ParseField(args[1]); err != nil {
		return UsageError{err}
	}
	if cmd.field.IsRoot() && !cmd.add {
		return usage("name the field to change, such as player.hp")
	}
	return nil
}

// verb is what the command does, for its messages.
func (cmd *setCommand) verb() string { return words.EditVerb(cmd.op) }

func (cmd *setCommand) run(c *cobra.Command, args []string) error {
	if err := cmd.readArgs(args); err != nil {
		return err
	}
	result, err := cmd.set(c.Context())
	switch {
	case err != nil:
		return err
	case cmd.asJSON:
		return printJSON(cmd.out, result, true)
	case result.Written:
		cmd.out.line("%s", words.Join(", as ", result.String(), versionMark(result.Version)))
	default:
		cmd.out.line("%s; nothing was written", result)
	}
	if !cmd.consent.asks() {
		cmd.out.notes(result.Report)
	}
	return nil
}

func (cmd *setCommand) set(ctx context.Context) (result edit, err error) {
	if err := cmd.nodes.bundles.refuse(cmd.path); err != nil {
		return edit{}, err
	}
	f, err := cmd.files.read(ctx, cmd.path)
	if err != nil {
		return edit{}, err
	}
	if f.source.Version != "" || f.path == "-" {
		return edit{}, fmt.Errorf("%s is not a file that can be changed; %s", f.path, versionHint)
	}
	before, err := cmd.openToEdit(ctx, f) // this may ask for a password, and so comes before the lock
	if err != nil {
		return edit{}, err
	}
	if cmd.consent.dryRun || cmd.consent.asks() {
		return cmd.confirmAndWrite(ctx, f, before)
	}
	err = savefile.WithLock(cmd.path, func() error {
		latest, err := cmd.files.read(ctx, cmd.path)
		if err == nil && !bytes.Equal(latest.data, f.data) {
			before, err = cmd.openToEdit(ctx, latest)
		}
		if err != nil {
			return err
		}
		if result, err = cmd.prepare(ctx, latest, before); err != nil {
			return err
		}
		return cmd.write(ctx, &result)
	})
	return result, err
}

// confirmAndWrite writes only what was shown, and so fails if the file changes meanwhile.
func (cmd *setCommand) confirmAndWrite(ctx context.Context, f file, before *inspect.Save) (edit, error) {
	result, err := cmd.prepare(ctx, f, before)
	if err != nil || cmd.consent.dryRun || result.data == nil {
		return result, err
	}
	cmd.log.notes(result.Report)
	if err := cmd.confirm(fmt.Sprintf("Set %s?", result)); err != nil {
		return result, fmt.Errorf("set %s: %w", f.path, err)
	}
	err = savefile.WithLock(cmd.path, func() error { return cmd.write(ctx, &result) })
	return result, err
}

func (cmd *setCommand) write(ctx context.Context, e *edit) (err error) {
	if e.data == nil {
		return nil
	}
	why := cmd.verb() + " " + e.Path
	if e.Version, err = cmd.writer.rewrite(ctx, e.file, e.data, why); err != nil {
		return fmt.Errorf("set %s: %w", e.file.path, err)
	}
	e.Written = true
	return cmd.writer.rewriteSidecars(ctx, e.file, e.sidecars, why)
}

// notAFlag is put before a value such as -5, which would be taken for a flag. No real argument can contain it.
const notAFlag = "\x00"

var negative = regexp.MustCompile(`(?i)^-(\.?\d|inf)`)

// markNegatives marks the negative numbers on set's command line.
func markNegatives(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if args[0] == "set" && negative.MatchString(arg) && args[i-1] != "--"+passwordFileFlag {
			args[i] = notAFlag + arg
		}
	}
	return args
}

// prepare makes the edited file in memory.
func (cmd *setCommand) prepare(ctx context.Context, f file, before *inspect.Save) (edit, error) {
	target, err := cmd.passwords.keys.Opener(f.config).Target(before, cmd.op, cmd.field)
	if err != nil {
		return edit{}, noSuchField(before, err)
	}
	result := edit{Path: target.Path, Old: inspect.Plain{Node: target.Value}, file: f}
	beside, err := cmd.files.sidecarsOf(ctx, f)
	if err != nil {
		return result, err
	}
	changed, err := target.Edit(cmd.value, checksum.Options{Sidecars: beside.contents(), Force: cmd.force})
	if err != nil {
		if errors.As(err, new(*inspect.ProgramError)) {
			err = fmt.Errorf("%w; nothing was written", err)
		}
		err = withAdvice(forceHint(err), setHint)
		return result, fmt.Errorf("cannot %s %s in %s: %w", cmd.verb(), result.Path, f.path, err)
	}
	result.New.Node, result.Report = changed.New, changed.Report
	result.data, result.sidecars = changed.Data, beside.edits(changed.Sidecars)
	if f.watched && changed.Data != nil {
		err = cmd.nodes.warnIfPlaying(ctx, f.path)
	}
	return result, err
}

// openToEdit refuses a save that no choice of field would make editable.
func (cmd *setCommand) openToEdit(ctx context.Context, f file) (*inspect.Save, error) {
	s, err := cmd.files.open(ctx, f)
	if err != nil {
		return nil, err
	}
	switch body := cmd.passwords.keys.Opener(f.config).Guard(s).Body; {
	case s.LacksEncoder():
		return nil, fmt.Errorf("%s cannot be edited: %w; %s", f.path, inspect.ErrNoEncoder, encoderHint)
	case body.Tree == nil && s.Cause != "":
		return nil, unreadableError(s)
	case !body.Editable():
		return nil, fmt.Errorf("%s cannot be edited: %w; %s", f.path, body.NotEditable(), restoreHint)
	case s.Decoder == "" && slices.Contains(s.Layers, "hmac") && cmd.passwords.keys.Given() == "":
		// The save can be read with no password, but cannot be signed again without one.
		password, err := cmd.passwords.get(ctx, f.config, false)
		if err != nil {
			return nil, fmt.Errorf("%s is authenticated: %w", f.path, err)
		}
		cmd.passwords.keys.Give(password)
		return cmd.openToEdit(ctx, f)
	}
	return s, nil
}
