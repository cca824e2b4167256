package cli

import (
	"context"
	"errors"
	"fmt"
	slashpath "path"
	"path/filepath"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/query"
	"savescope/engine/registry"
	"savescope/engine/savefile"
	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

// file is a FILE argument: any file, or a version of a slot.
type file struct {
	path    string
	data    []byte
	config  config.Config // of its watched folder, or the default
	source  api.Source    // for a file outside any watched folder, Slot is its own name
	watched bool
}

// fileReader reads and decodes FILE arguments.
type fileReader struct {
	nodes     *nodeFinder
	passwords *passwords
	decoders  *decoderFlags
}

// locate finds the settings that apply to a path, without touching any node.
func (r *fileReader) locate(path string) (file, error) {
	f := file{path: path, config: config.Default(), source: api.Source{Slot: filepath.Base(path)}}
	place, name, err := host.Find(r.nodes.home, path)
	if errors.Is(err, registry.ErrNotWatched) || path == "-" {
		return f, nil
	} else if err != nil {
		return f, err
	}
	f.source.Slot, f.watched = name, true
	f.config, err = place.LoadConfig()
	return f, err
}

// read reads a FILE argument, or standard input for "-".
func (r *fileReader) read(ctx context.Context, path string) (file, error) {
	if r.nodes.bundles.has(path) {
		return r.readBundled(ctx, path)
	}
	return r.readOwn(ctx, path)
}

// readAsFile is read for a command to which a bundle itself is a file like any other.
func (r *fileReader) readAsFile(ctx context.Context, path string) (file, error) {
	if exists(path) {
		return r.readOwn(ctx, path)
	}
	return r.read(ctx, path)
}

// readBundled reads a version in a bundle. A slot with no version means the one that was in its file.
func (r *fileReader) readBundled(ctx context.Context, path string) (file, error) {
	return withNode(ctx, r.nodes, path, func(node control.Node, name string) (f file, err error) {
		b := control.Bind(ctx, node)
		f = file{path: path, source: parseSource(ctx, node, path, name), watched: true}
		history, err := b.History(f.source.Slot)
		if err != nil {
			return f, err
		}
		if f.source.Version == "" {
			current := slices.IndexFunc(history.Versions, func(v api.Version) bool { return v.Current })
			if last, found := lastSaved(history); current < 0 && found && !history.IsSet() {
				const format = "%s had been deleted when the bundle was made; name a version, such as %s@%d"
				return f, fmt.Errorf(format, history.Slot, path, last)
			} else if current < 0 || history.IsSet() {
				return f, noFileError(path, history)
			}
			f.source = inspect.Version(history.Slot, history.Versions[current].Version)
		}
		if f.config, err = b.Config(); err != nil {
			return f, err
		}
		f.data, err = b.Content(f.source)
		return f, err
	})
}

// readOwn reads a file of this machine's, or a version in one of its nodes.
func (r *fileReader) readOwn(ctx context.Context, path string) (file, error) {
	f, err := r.locate(path)
	switch {
	case err != nil:
		return f, err
	case isDir(path):
		return f, fmt.Errorf("%s is a folder; name a save in it", path)
	case exists(path), path == "-", !f.watched:
		f.data, err = savefile.Read(path, f.config.MaxFileSize)
		return f, err
	}
	f.data, err = withNode(ctx, r.nodes, path, func(node control.Node, name string) ([]byte, error) {
		f.source = parseSource(ctx, node, path, name)
		if f.source.Version != "" {
			return control.Content.Call(ctx, node, f.source)
		}
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: name})
		if err != nil {
			return nil, err
		}
		return nil, noFileError(path, history)
	})
	return f, err
}

// noFileError says why a path that names no version is no file either.
func noFileError(path string, history api.History) error {
	last, found := lastSaved(history)
	switch {
	case history.IsSet():
		return fmt.Errorf("%s is a save of several files; name one of them", path)
	case !found:
		return fmt.Errorf("%s does not exist; check the path", path)
	}
	return fmt.Errorf("%s is missing; name a version, such as %s@%d", path, path, last)
}

// lastSaved returns the number of the last version that is no delete.
func lastSaved(history api.History) (version int, found bool) {
	for _, v := range slices.Backward(history.Versions) {
		if !v.Deleted {
			return v.Version, true
		}
	}
	return 0, false
}

// version describes a file that was read as a version.
func (r *fileReader) version(ctx context.Context, f file) (api.Version, error) {
	return withNode(ctx, r.nodes, f.path, func(node control.Node, _ string) (api.Version, error) {
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: f.source.Slot})
		if err != nil {
			return api.Version{}, err
		}
		return history.Find(f.source.Version)
	})
}

// open decodes a file, and asks for a password if it surely needs one and there is someone to ask.
func (r *fileReader) open(ctx context.Context, f file) (*inspect.Save, error) {
	slotName := strings.TrimSuffix(f.source.Slot, slot.BackupSuffix)
	settings, err := r.decoders.apply(f.config, slotName)
	if err != nil {
		return nil, err
	}
	save := r.passwords.keys.Opener(settings).Open(slotName, f.path, f.data)
	if save.Blank && save.Tree == nil && save.Cause == "" {
		save.Cause = "it is all zeros"
		if len(f.data) == 0 {
			save.Cause = "it is empty"
		}
	}
	if !save.Encrypted() || r.passwords.keys.Given() != "" {
		return save, nil
	}
	password, err := r.passwords.ask(ctx, "Password for "+filepath.Base(f.path))
	if err != nil || password == "" {
		return save, err
	}
	r.passwords.keys.Give(password)
	return r.open(ctx, f)
}

// pair reads the earlier file and the later one.
func (r *fileReader) pair(ctx context.Context, args []string) (files [2]file, err error) {
	if slices.Equal(args, []string{"-", "-"}) {
		return files, usage("only one of the two can be standard input")
	}
	if files[1], err = r.read(ctx, args[len(args)-1]); err != nil {
		return files, err
	}
	if len(args) == 2 {
		files[0], err = r.read(ctx, args[0])
	} else {
		files[0], err = r.previous(ctx, files[1])
	}
	for i := range files {
		if other := files[1-i]; other.watched && !files[i].watched { // a copy needs its slot's password and decoder too
			files[i].config = other.config
		}
	}
	return files, err
}

// previous is findPrevious for a command that needs one.
func (r *fileReader) previous(ctx context.Context, f file) (file, error) {
	switch earlier, found, err := r.findPrevious(ctx, f); {
	case found || err != nil:
		return earlier, err
	case f.source.Version != "":
		return f, fmt.Errorf("%s has no earlier version; name two files to compare", f.path)
	}
	return f, fmt.Errorf("%s has no earlier version and no .bak; name two files to compare", f.path)
}

// findPrevious returns the version before a file, or else its .bak, or else the save before it in a series.
func (r *fileReader) findPrevious(ctx context.Context, f file) (earlier file, found bool, err error) {
	earlier, found, err = r.earlier(ctx, f, previousVersion)
	if found || err != nil {
		return earlier, found, err
	}
	if backup := f.path + slot.BackupSuffix; f.source.Version == "" && exists(backup) {
		earlier, err = r.read(ctx, backup)
		return earlier, true, err
	}
	earlier, found, err = r.earlier(ctx, f, previousInSeries)
	if found && err == nil {
		r.nodes.log.line("%s is one of a series of saves, and follows %s", f.source.Slot, earlier.path)
	}
	return earlier, found, err
}

// earlier reads the version that a function chooses for a watched file.
func (r *fileReader) earlier(
	ctx context.Context, f file, choose func(control.Bound, file) (api.Source, bool, error),
) (earlier file, found bool, err error) {
	if !f.watched {
		return f, false, nil
	}
	earlier = f
	found, err = withNode(ctx, r.nodes, f.path, func(node control.Node, _ string) (found bool, err error) {
		b := control.Bind(ctx, node)
		if earlier.source, found, err = choose(b, f); !found || err != nil {
			return false, err
		}
		earlier.path = earlier.source.String()
		earlier.data, err = b.Content(earlier.source)
		return true, err
	})
	return earlier, found, err
}

func previousVersion(node control.Bound, f file) (api.Source, bool, error) {
	history, err := node.History(f.source.Slot)
	if err != nil {
		return api.Source{}, false, err
	}
	version, err := inspect.VersionOf(history, f.source, f.data)
	v, found := inspect.Previous(history, version)
	return inspect.Version(f.source.Slot, v.Version), found, err
}

func previousInSeries(node control.Bound, f file) (api.Source, bool, error) {
	dir, _ := slashpath.Split(f.source.Slot)
	histories, err := node.Timeline(api.TimelineRequest{Scope: strings.TrimSuffix(dir, "/")})
	before, found := query.Predecessor(histories, f.source.Slot)
	return inspect.Version(before.Slot, before.Version.Version), found, err
}
