package cli

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/checksum"
	"savescope/engine/inspect"
	"savescope/engine/savefile"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

const (
	setHint     = `"savescope set --help" says what a field takes`
	versionHint = "restore a version first, then set the slot"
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

func (e edit) String() string {
	return fmt.Sprintf("%s: %s → %s", e.Path, e.Old.Summary(valueWidth), e.New.Summary(valueWidth))
}

// setting is one run of set.
type setting struct {
	*app
	path, value string
	field       tree.Field
	force       bool
}

func (a *app) setCommand() *cobra.Command {
	c := takesPassword(&cobra.Command{
		Use: "set FILE FIELD VALUE", Short: "Change one value in a JSON or XML save", Args: takes(3, 3),
		Long: "Change only that value's bytes, put the same layers back, and keep the old save as .bak.\n" +
			"A field keeps its type, and text needs no quotes. Any other JSON field also takes null, a string in quotes, an object or a list.\n" +
			"A checksum of the save is recomputed. Beside one that cannot be, nothing is written without --force.\n" +
			"Put -- before text that starts with a dash.",
		Example: "  savescope set slot1.sav player.hp 100\n  savescope set slot1.sav 'inventory[id=key_red].count' 1 --dry-run",
	})
	asJSON, flags := jsonFlag(c), consentFlags(c)
	force := c.Flags().Bool("force", false, forceUsage)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		for i := range args {
			args[i] = strings.TrimPrefix(args[i], notAFlag)
		}
		field, err := tree.ParseField(args[1])
		if err != nil {
			return UsageError{err}
		} else if field.IsRoot() {
			return usage("name the field to change, such as player.hp")
		}
		s := setting{app: a, path: args[0], field: field, value: args[2], force: *force}
		result, err := s.run(ctx, *flags)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.out, result, true)
		case result.Written:
			a.out.line("%s", words.Join(", as ", result.String(), versionMark(result.Version)))
		default:
			a.out.line("%s; nothing was written", result)
		}
		if !flags.asks() {
			a.out.notes(result.Report)
		}
		return nil
	}
	return c
}

func (s setting) run(ctx context.Context, flags consent) (result edit, err error) {
	f, err := s.read(ctx, s.path)
	if err != nil {
		return edit{}, err
	}
	if f.source.Version != "" || f.path == "-" {
		return edit{}, fmt.Errorf("%s is not a file that can be changed; %s", f.path, versionHint)
	}
	before, err := s.openToEdit(ctx, f) // this may ask for a password, and so comes before the lock
	if err != nil {
		return edit{}, err
	}
	if flags.dryRun || flags.asks() {
		return s.previewed(ctx, f, before, flags)
	}
	err = savefile.WithLock(s.path, func() error {
		latest, err := s.read(ctx, s.path)
		if err == nil && !bytes.Equal(latest.data, f.data) {
			before, err = s.openToEdit(ctx, latest)
		}
		if err != nil {
			return err
		}
		if result, err = s.prepare(ctx, latest, before); err != nil {
			return err
		}
		return s.write(ctx, &result)
	})
	return result, err
}

// previewed writes only what was shown, and so fails if the file changes meanwhile.
func (s setting) previewed(ctx context.Context, f file, before *inspect.Save, flags consent) (edit, error) {
	result, err := s.prepare(ctx, f, before)
	if err != nil || flags.dryRun || result.data == nil {
		return result, err
	}
	s.log.notes(result.Report)
	if err := s.confirm(fmt.Sprintf("Set %s?", result)); err != nil {
		return result, fmt.Errorf("set %s: %w", f.path, err)
	}
	err = savefile.WithLock(s.path, func() error { return s.write(ctx, &result) })
	return result, err
}

func (s setting) write(ctx context.Context, e *edit) (err error) {
	if e.data == nil {
		return nil
	}
	why := "set " + e.Path
	if e.Version, err = s.rewrite(ctx, e.file, e.data, why); err != nil {
		return fmt.Errorf("set %s: %w", e.file.path, err)
	}
	e.Written = true
	for _, sidecar := range e.sidecars {
		if _, err := s.rewrite(ctx, sidecar.file, sidecar.data, why); err != nil {
			return fmt.Errorf("%s was changed, but its checksum in %s was not (%w); restore the save",
				e.file.path, sidecar.file.path, err)
		}
	}
	return nil
}

// notAFlag is put before a value such as -5, which would be taken for a flag. No real argument can hold it.
const notAFlag = "\x00"

var negative = regexp.MustCompile(`(?i)^-(\.?\d|inf)`)

// shieldNegatives marks the negative numbers on set's command line.
func shieldNegatives(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if args[0] == "set" && negative.MatchString(arg) && args[i-1] != "--"+passwordFileFlag {
			args[i] = notAFlag + arg
		}
	}
	return args
}

// prepare makes the edited file in memory.
func (s setting) prepare(ctx context.Context, f file, before *inspect.Save) (edit, error) {
	target, err := s.keys.Opener(f.config).Target(before, s.field)
	if err != nil {
		return edit{}, noSuchField(before, err)
	}
	result := edit{Path: target.Path, Old: inspect.Plain{Node: target.Value}, file: f}
	beside, err := s.sidecarsOf(ctx, f)
	if err != nil {
		return result, err
	}
	changed, err := target.Set(s.value, checksum.Options{Sidecars: beside.contents(), Force: s.force})
	if err != nil {
		return result, fmt.Errorf("cannot set %s in %s: %w", result.Path, f.path, orElse(forceHint(err), setHint))
	}
	result.New.Node, result.Report = changed.New, changed.Report
	result.data, result.sidecars = changed.Data, beside.edits(changed.Sidecars)
	if f.watched && changed.Data != nil {
		err = warnIfPlaying(ctx, s.app, f.path)
	}
	return result, err
}

// openToEdit refuses a save that no choice of field would make editable.
func (a *app) openToEdit(ctx context.Context, f file) (*inspect.Save, error) {
	s, err := a.open(ctx, f)
	if err != nil {
		return nil, err
	}
	switch body := a.keys.Opener(f.config).Guard(s).Body; {
	case s.Decoder != "":
		return nil, fmt.Errorf("%s cannot be edited: its decoder only reads; %s", f.path, restoreHint)
	case body.Tree == nil && s.Cause != "":
		return nil, whyClosed(s)
	case !body.Editable():
		return nil, fmt.Errorf("%s cannot be edited: its format is %s, and only JSON and XML can; %s", f.path, s.Format, restoreHint)
	case slices.Contains(s.Layers, "hmac") && a.keys.Given() == "": // it reads with no password, but is not signed again without one
		password, err := a.password(ctx, f.config, false)
		if err != nil {
			return nil, fmt.Errorf("%s is authenticated: %w", f.path, err)
		}
		a.keys.Give(password)
		return a.openToEdit(ctx, f)
	}
	return s, nil
}
