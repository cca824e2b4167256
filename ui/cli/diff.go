package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/engine/slot"
	"savescope/engine/tree"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// difference is diff's JSON.
type difference struct {
	Changes []change `json:"changes"`
	Muted   int      `json:"muted"`
	ByField bool     `json:"by_field"`       // otherwise the changes are ranges of bytes
	Note    string   `json:"note,omitempty"` // which limit has made them less exact
}

type change struct {
	Op   tree.Op       `json:"op"`
	Path string        `json:"path"`
	Old  inspect.Plain `json:"old"`
	New  inspect.Plain `json:"new"`
}

func (a *app) diffCommand() *cobra.Command {
	c := takesPassword(&cobra.Command{
		Use: "diff FILE [FILE]", Short: "Say what changed between two saves, field by field", Args: takes(1, 2),
		Long: "Compare two saves, or one with its previous version. Key order, indentation and layers make no difference.\n" +
			"Saves of an unknown format are compared by their bytes.",
		Example: "  savescope diff slot1.sav\n  savescope diff slot1.sav@3 slot1.sav --mute '*.timestamp'",
	})
	mute := c.Flags().StringArray("mute", nil, "leave out changes to this `FIELD`, in which * stands for anything; repeatable")
	all := c.Flags().Bool("all", false, "include the fields that the folder's config mutes")
	bound := allBytesFlag(c)
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		files, err := a.pair(ctx, args)
		if err != nil {
			return err
		}
		var saves [2]*inspect.Save
		for i, f := range files {
			if saves[i], err = a.open(ctx, f); err != nil {
				return err
			} else if s := saves[i]; s.Tree == nil && (s.Encrypted() || s.Decoder != "") {
				return whyClosed(s)
			}
		}
		if !*all {
			*mute = slices.Concat(*mute, files[0].config.Mute, files[1].config.Mute)
		}
		return a.printDiff(inspect.Compare(saves[0], saves[1]).Mute(*mute), *asJSON, bound)
	}
	return c
}

// pair reads the earlier file and the later one.
func (a *app) pair(ctx context.Context, args []string) (files [2]file, err error) {
	if slices.Equal(args, []string{"-", "-"}) {
		return files, usage("only one of the two can be standard input")
	}
	if files[1], err = a.read(ctx, args[len(args)-1]); err != nil {
		return files, err
	}
	if len(args) == 2 {
		files[0], err = a.read(ctx, args[0])
	} else {
		files[0], err = a.previous(ctx, files[1])
	}
	for i := range files {
		if other := files[1-i]; other.watched && !files[i].watched { // a copy needs its slot's password and decoder too
			files[i].config = other.config
		}
	}
	return files, err
}

// previous returns the version before a file. Outside a watched folder, that can only be its .bak.
func (a *app) previous(ctx context.Context, f file) (file, error) {
	earlier, found := f, false
	if f.watched {
		_, err := ask(ctx, a, f.path, func(node control.Node, _ string) (_ bool, err error) {
			history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: f.source.Slot})
			if err != nil {
				return false, err
			}
			version, err := inspect.VersionOf(history, f.source, f.data)
			if v, ok := inspect.Previous(history, version); err == nil && ok {
				earlier.source, found = inspect.Version(f.source.Slot, v.Version), true
				earlier.path = earlier.source.String()
				earlier.data, err = control.Content.Call(ctx, node, earlier.source)
			}
			return found, err
		})
		if found || err != nil {
			return earlier, err
		}
	}
	if f.source.Version != "" {
		return f, fmt.Errorf("%s has no earlier version; name two files to compare", f.path)
	}
	if backup := f.path + slot.BackupSuffix; exists(backup) {
		return a.read(ctx, backup)
	}
	return f, fmt.Errorf("%s has no earlier version and no .bak; name two files to compare", f.path)
}

func (a *app) printDiff(c inspect.Comparison, asJSON bool, bound *byteBound) (err error) {
	summary := c.Summary()
	if !c.ByField() {
		if c.Changes, err = c.ByteChanges(); err != nil {
			return err
		}
	}
	defer a.reportCutPaths(c.Changes)
	if !asJSON {
		const tableRows = 10_000 // a table is in memory as a whole
		for rows := range slices.Chunk(c.Changes, tableRows) {
			a.out.changes(inspect.Comparison{Changes: rows}, len(rows))
		}
		a.log.line("%s → %s: %s", c.Before.Name, c.After.Name, summary)
		return nil
	}
	report := difference{Muted: c.Muted, ByField: c.ByField()}
	if c.Limited() {
		report.Note = summary
		a.log.line("%s → %s: %s", c.Before.Name, c.After.Name, summary)
	}
	plain := func(n *tree.Node) inspect.Plain { return inspect.Plain{Node: n, Abridger: bound.forJSON()} }
	report.Changes = make([]change, len(c.Changes))
	var indentation int64
	for i, one := range c.Changes {
		indentation += inspect.Indentation(one.Old) + inspect.Indentation(one.New)
		report.Changes[i] = change{one.Op, one.Path, plain(one.Old), plain(one.New)}
	}
	err = printJSON(a.out, report, mayIndent(indentation, c.Before, c.After))
	bound.reportJSON(a.log)
	return err
}

func (a *app) reportCutPaths(changes []tree.Change) {
	cut := 0
	for _, c := range changes {
		if tree.IsCut(c.Path) {
			cut++
		}
	}
	if cut > 0 {
		const advice = `"savescope inspect FILE --json" shows what is above them`
		a.log.line("the start of %s is left out, where … stands; %s", words.Count(cut, "long path"), advice)
	}
}
