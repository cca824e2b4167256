package cli

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine"
	"savescope/engine/envelope"
	"savescope/engine/tree"
	"savescope/ui/control"
	"savescope/ui/internal/look"
	"savescope/ui/internal/words"
)

const (
	setHint     = `"savescope set --help" says what a field takes`
	restoreHint = `to get an earlier value back, use "savescope restore SLOT@N"`
)

// edit is set's JSON.
type edit struct {
	Path    string     `json:"path"`
	Old     look.Plain `json:"old"`
	New     look.Plain `json:"new"`
	Written bool       `json:"written"`
	Version int        `json:"version,omitzero"` // in a watched folder
}

func (a *app) setCommand() *cobra.Command {
	c := takesPassword(&cobra.Command{
		Use: "set FILE FIELD VALUE", Short: "Change one value in a JSON or XML save", Args: takes(3, 3),
		Long: "Change only that value's bytes, put the same layers back, and keep the old save as .bak.\n" +
			"A field keeps its type, and text needs no quotes. Any other JSON field also takes null, a string in quotes, an object or a list.\n" +
			"Put -- before text that starts with a dash.",
		Example: "  savescope set slot1.sav player.hp 100\n  savescope set slot1.sav 'inventory[id=key_red].count' 1 --dry-run",
	})
	asJSON, flags := jsonFlag(c), consentFlags(c)
	c.RunE = func(_ *cobra.Command, args []string) error {
		for i := range args {
			args[i] = strings.TrimPrefix(args[i], notAFlag)
		}
		field, err := tree.ParseField(args[1])
		if err != nil {
			return UsageError{err}
		} else if field.IsRoot() {
			return usage("name the field to change, such as player.hp")
		}
		f, err := a.read(args[0])
		if err != nil {
			return err
		}
		result, data, err := a.prepareEdit(f, field, args[2])
		if err != nil {
			return err
		}
		if f.watched && data != nil {
			if err := warnIfPlaying(a, f.path); err != nil {
				return err
			}
		}
		shown := fmt.Sprintf("%s: %s → %s", result.Path, result.Old.Summary(valueWidth), result.New.Summary(valueWidth))
		if data != nil && !flags.dryRun {
			if flags.asks() {
				err = a.confirm(fmt.Sprintf("Set %s?", shown))
			}
			if err == nil {
				result.Version, err = a.writeEdit(f, data, "set "+result.Path)
			}
			if result.Written = true; err != nil {
				return fmt.Errorf("set %s: %w", f.path, err)
			}
		}
		switch {
		case *asJSON:
			return printJSON(a.out, result, true)
		case result.Written:
			a.out.line("%s", words.Join(", as ", shown, versionMark(result.Version)))
		default:
			a.out.line("%s; nothing was written", shown)
		}
		return nil
	}
	return c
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

// prepareEdit returns the edited file, having read it back, or nil if the field has that value already.
func (a *app) prepareEdit(f file, field tree.Field, value string) (_ edit, data []byte, err error) {
	if f.source.Version != "" || f.path == "-" {
		return edit{}, nil, fmt.Errorf("%s is not a file that can be changed; restore a version first, then set the slot", f.path)
	}
	before, err := a.openToEdit(f)
	if err != nil {
		return edit{}, nil, err
	}
	trail, err := findField(before, field)
	if err != nil {
		return edit{}, nil, err
	}
	result := edit{Path: before.Tree.PathOf(trail), Old: look.Plain{Node: before.Tree.At(trail)}}
	if data, err = before.Set(trail, value); err != nil {
		return result, nil, fmt.Errorf("cannot set %s in %s: %w", result.Path, f.path, orElse(err, setHint))
	}
	f.data = data
	after, err := a.open(f)
	if err != nil {
		return result, nil, err
	}
	if result.New.Node = reached(after, trail); result.New.Node == nil || after.Kind() != before.Kind() {
		return result, nil, fmt.Errorf("cannot set %s in %s: the save would not read back; try another value", result.Path, f.path)
	}
	if bytes.Equal(after.Payload, before.Payload) || len(tree.Diff(result.Old.Node, result.New.Node)) == 0 {
		data = nil
	}
	return result, data, nil
}

// openToEdit refuses a save that no choice of field would make editable.
func (a *app) openToEdit(f file) (*look.Save, error) {
	s, err := a.open(f)
	switch {
	case err != nil:
		return nil, err
	case s.Decoder != "":
		return nil, fmt.Errorf("%s cannot be edited: its decoder only reads; %s", f.path, restoreHint)
	case s.Tree == nil && s.Cause != "":
		return nil, whyClosed(s)
	case !s.Editable():
		return nil, fmt.Errorf("%s cannot be edited: its format is %s, and only JSON and XML can; %s", f.path, s.Format, restoreHint)
	case slices.Contains(s.Layers, "hmac") && a.keys.Given() == "": // it reads with no password, but is not signed again without one
		password, err := a.password(f.config, false)
		if err != nil {
			return nil, fmt.Errorf("%s is authenticated: %w", f.path, err)
		}
		a.keys.Give(password)
		return a.openToEdit(f)
	}
	return s, nil
}

// reached returns the value at the end of a trail from another tree, or nil.
func reached(s *look.Save, trail tree.Trail) *tree.Node {
	n := s.Tree
	for _, i := range trail {
		if n == nil || i >= len(n.Children) {
			return nil
		}
		n = &n.Children[i]
	}
	return n
}

var errNoSlot = errors.New("not a slot")

// writeEdit goes through the file's node if it is a slot, and returns the new version.
func (a *app) writeEdit(f file, data []byte, why string) (version int, err error) {
	if err = errNoSlot; f.watched {
		version, err = ask(a, f.path, func(node control.Node, name string) (int, error) {
			status, err := node.Status(name)
			if err == nil && len(status.Slots) == 0 { // ignored, a companion, or only just saved
				err = errNoSlot
			}
			if err != nil {
				return 0, err
			}
			return node.Write(engine.WriteRequest{Slot: name, Data: data, Replaces: envelope.Sum(f.data), Why: why})
		})
	}
	if errors.Is(err, errNoSlot) {
		err = replaceFile(f.path, data, f.data)
	}
	return version, err
}
