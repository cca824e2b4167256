package cli

import (
	"context"
	"errors"
	"fmt"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/registry"
	"savescope/engine/savefile"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// setArg is an argument that names a save of several files: one of a set's, or a directory that no node watches.
type setArg struct {
	inspect.SetSave
	path    string
	config  config.Config // of its watched folder, or the default
	watched bool
}

// setReader reads the arguments that name a save of several files.
type setReader struct {
	nodes *nodeFinder
	log   *printer
}

// find lists the files of the save that a path names. It returns nil for a path that names no set.
func (r *setReader) find(ctx context.Context, path string) (*setArg, error) {
	if path == "-" || isFile(path) && !r.nodes.bundles.has(path) {
		return nil, nil
	}
	return r.list(ctx, path, func(h api.History) bool { return h.IsSet() })
}

// around is find for a path that may also name one file of a set, or a version of one.
func (r *setReader) around(ctx context.Context, path string) (*setArg, error) {
	if path == "-" {
		return nil, nil
	}
	return r.list(ctx, path, func(h api.History) bool { return h.Set != "" })
}

func (r *setReader) list(ctx context.Context, path string, isMeant func(api.History) bool) (*setArg, error) {
	arg, err := withNode(ctx, r.nodes, path, func(node control.Node, name string) (*setArg, error) {
		source := parseSource(ctx, node, path, name)
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: source.Slot})
		if err != nil || !isMeant(history) {
			return nil, nil //nolint:nilerr // The path is then read as a file, which says what is wrong with it.
		}
		arg := &setArg{path: path, watched: true}
		if arg.config, err = control.Config.Call(ctx, node, control.None{}); err != nil {
			return nil, err
		}
		arg.SetSave, err = r.nodes.reader(ctx, node).SetSave(source)
		return arg, err
	})
	if errors.Is(err, registry.ErrNotWatched) {
		return nil, nil
	}
	return arg, err
}

// directory reads one that no node watches, such as an export. It returns nil for any other path.
func (r *setReader) directory(ctx context.Context, path string, cfg config.Config) (*setArg, error) {
	if !isDir(path) {
		return nil, nil
	}
	if _, _, err := r.nodes.find(ctx, path); !errors.Is(err, registry.ErrNotWatched) {
		return nil, err
	}
	files, leftOut, err := savefile.ReadDir(path, cfg)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no saves in it; check the path", path)
	}
	if len(leftOut) > 0 {
		r.log.line("left out of %s: %s", path, words.AndMore(leftOut[:min(len(leftOut), ignoredShown)], len(leftOut)))
	}
	return &setArg{SetSave: inspect.SaveOf(path, files), path: path, config: cfg}, nil
}

// load reads the contents of some of a save's files.
func (r *setReader) load(ctx context.Context, arg *setArg, files []*inspect.SetFile) error {
	if !arg.watched {
		return nil
	}
	_, err := withNode(ctx, r.nodes, arg.path, func(node control.Node, _ string) (none struct{}, _ error) {
		reader := r.nodes.reader(ctx, node)
		for _, f := range files {
			if err := reader.Load(f); err != nil {
				return none, err
			}
		}
		return none, nil
	})
	return err
}

// loadAll reads the contents of all of a save's files.
func (r *setReader) loadAll(ctx context.Context, arg *setArg) error {
	var files []*inspect.SetFile
	for i := range arg.Files {
		files = append(files, &arg.Files[i])
	}
	return r.load(ctx, arg, files)
}

// pair lists the earlier save and the later one. Both are nil if no argument names a set.
func (r *setReader) pair(ctx context.Context, args []string) (before, after *setArg, err error) {
	if after, err = r.find(ctx, args[len(args)-1]); err != nil {
		return nil, nil, err
	}
	if len(args) == 1 && after != nil {
		before, err = r.previous(ctx, *after)
	} else if len(args) == 2 {
		before, err = r.find(ctx, args[0])
	}
	switch {
	case err != nil, (before == nil) == (after == nil):
	case before == nil:
		before, err = r.counterpart(ctx, args[0], after)
	default:
		after, err = r.counterpart(ctx, args[1], before)
	}
	return before, after, err
}

// counterpart reads a directory to compare with a set.
func (r *setReader) counterpart(ctx context.Context, path string, set *setArg) (*setArg, error) {
	arg, err := r.directory(ctx, path, set.config)
	if err == nil && arg == nil {
		err = fmt.Errorf("%s is a save of several files, and %s is not; name two sets, or two files", set.path, path)
	}
	return arg, err
}

func (r *setReader) previous(ctx context.Context, arg setArg) (_ *setArg, err error) {
	arg.SetSave, err = withNode(ctx, r.nodes, arg.path, func(node control.Node, _ string) (inspect.SetSave, error) {
		return r.nodes.reader(ctx, node).PreviousSave(arg.SetSave)
	})
	if err == nil && arg.Name == "" {
		err = fmt.Errorf("%s has no earlier version; name two saves to compare", arg.path)
	}
	return &arg, err
}
