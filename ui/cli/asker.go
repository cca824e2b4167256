package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	slashpath "path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"savescope/engine/query"
	"savescope/ui/control"
)

// asker puts the questions of find, table and trace to the node of their PATH.
type asker struct {
	nodes *nodeFinder
	log   *printer
}

// slotChoice is a PATH argument that may also be a glob.
type slotChoice struct {
	path   string // a slot or a directory
	glob   string // under that directory, or ""
	series bool   // the glob is for the saves of a game that names each anew
}

var globSyntax = regexp.MustCompile(`[*?\[\]{},\\]`)

func escapeGlob(name string) string { return globSyntax.ReplaceAllString(name, `\$0`) }

// globIn returns the glob for slots' whole names, given the path's name in its folder. It is "" if there is none.
func (c slotChoice) globIn(scope string) string {
	if c.glob == "" {
		return ""
	}
	return slashpath.Join("/", escapeGlob(scope), c.glob)
}

// chooseSlots takes the PATH off some arguments. A shell may have made several of a glob such as save_*.json.
func chooseSlots(args []string) (choice slotChoice, rest []string) {
	first := args[0]
	count := slices.IndexFunc(args, func(arg string) bool {
		return !exists(arg) || isDir(arg) || query.Shape(filepath.ToSlash(arg)) != query.Shape(filepath.ToSlash(first))
	})
	if count < 0 {
		count = len(args)
	}
	if count > 1 {
		var names []string
		for _, arg := range args[:count] {
			names = append(names, escapeGlob(filepath.Base(arg)))
		}
		glob := "{" + strings.Join(names, ",") + "}"
		return slotChoice{path: filepath.Dir(first), glob: glob}, args[count:]
	}
	if exists(first) || !strings.ContainsAny(first, "*?") {
		return slotChoice{path: first}, args[1:]
	}
	dir, glob := splitGlob(first)
	return slotChoice{path: dir, glob: glob, series: glob[0] != '*' && !strings.Contains(glob, "/")}, args[1:]
}

// splitGlob cuts a path before its first part that has a * or a ?. A directory may have brackets in its name.
func splitGlob(path string) (dir, glob string) {
	slashed := filepath.ToSlash(path)
	cut := strings.LastIndexByte(slashed[:strings.IndexAny(slashed, "*?")], '/')
	return cmp.Or(path[:cut+1], "."), slashed[cut+1:]
}

// ask visits the rows that answer a question, with progress. It ends early on Ctrl-C.
func (a *asker) ask(
	ctx context.Context, choice slotChoice, q query.Question, visit func(query.Row) error,
) (summary query.Summary, err error) {
	if choice.glob != "" && (q.Slots != "" || !doublestar.ValidatePattern(choice.glob)) {
		return summary, usage("give one glob such as 'save_*.json', either in the path or with --slots")
	}
	if err := q.Check(); err != nil {
		return summary, UsageError{err}
	}
	if err := a.nodes.awaitNewest(ctx, listWait, []string{choice.path}); err != nil {
		return summary, err
	}
	h, scope, err := a.nodes.find(ctx, choice.path)
	if err != nil {
		return summary, err
	}
	q.Scope, q.Series, q.Slots = scope, choice.series, cmp.Or(choice.globIn(scope), q.Slots)
	ctx, stop := untilStopped(ctx)
	defer stop()
	node, err := h.ReachSharing(ctx, scope)
	if err != nil {
		return summary, err
	}
	if err := narrowToVersion(ctx, node, choice.path, &q); err != nil {
		return summary, errors.Join(err, node.Close())
	}
	meter := newSearchMeter(a.log)
	q.Progress = meter.show
	runner := query.Runner{Node: control.Bind(ctx, node), Password: a.nodes.keys.Given()}
	summary, err = runner.Run(q, func(row query.Row) error {
		meter.clear()
		return cmp.Or(ctx.Err(), visit(row))
	})
	meter.clear()
	if ctx.Err() != nil {
		err = fmt.Errorf("stopped after %s; the answer is not complete", meter.count())
	}
	for _, warning := range summary.Warnings() {
		switch {
		case err == nil:
			a.log.line("%s", warning)
		case summary.Unreadable < summary.Searched: // Otherwise the error says it.
			err = fmt.Errorf("%w; %s", err, warning)
		}
	}
	return summary, errors.Join(err, node.Close())
}

// narrowToVersion makes a question one about a single version, if its path is SLOT@N.
func narrowToVersion(ctx context.Context, node control.Node, path string, q *query.Question) error {
	if !strings.Contains(q.Scope, "@") {
		return nil
	}
	source := parseSource(ctx, node, path, q.Scope)
	if source.Version == "" {
		return nil
	}
	history, err := control.Bind(ctx, node).History(source.Slot)
	if err != nil {
		return err
	}
	if history.IsSet() {
		return fmt.Errorf("%s is a save of several files; name a version of one of them", source)
	}
	v, err := history.Find(source.Version)
	q.Scope, q.From, q.To, q.Newest = source.Slot, v.Version, v.Version, false
	return err
}

// uniqueFields leaves out a FIELD that is given again.
func uniqueFields(args []string) (fields []string) {
	for _, field := range args {
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}
