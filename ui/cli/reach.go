package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/registry"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// folder returns the host for a DIR argument, which need not have had a node.
func (a *app) folder(ctx context.Context, dir string) (host.Host, error) {
	place, _, err := a.moves.prepare(ctx, dir)
	if err != nil {
		return host.Host{}, err
	}
	return a.host(place)
}

func (a *app) host(place config.Place) (host.Host, error) {
	h, err := host.At(place)
	h.Password = a.keys.Given()
	h.Warn = func(damage string) {
		damageTold.Do(func() { a.log.line("savescope: %s", adviseOn(place.Folder, damage)) })
	}
	return h, err
}

// damageTold is done once the command has said that history is damaged. It may reach its node many times.
var damageTold sync.Once

// adviseOn puts the folder's path in the engine's advice to repair it.
func adviseOn(folder, message string) string {
	return strings.ReplaceAll(message, "savescope verify DIR --repair", words.Command("verify", folder, "--repair"))
}

// enclosing returns the watched folder around a directory that has never had a node of its own.
// It leaves any error to the call of folder that follows, which meets the same one.
func (a *app) enclosing(ctx context.Context, dir string) (config.Place, bool) {
	found, err := a.moves.find(ctx, dir)
	return config.Place(found.Place), err == nil && found.Name != "" && isDir(dir)
}

// find returns the host for a PATH argument, and the path's name in that folder.
func (a *app) find(ctx context.Context, path string) (host.Host, string, error) {
	found, err := a.moves.find(ctx, path)
	if errors.Is(err, registry.ErrNotWatched) {
		switch info, statErr := os.Stat(path); {
		case len(found.Doubts) > 0:
			err = fmt.Errorf("%w; %s", err, describeDoubts(found.Doubts))
		case errors.Is(statErr, fs.ErrNotExist):
			err = fmt.Errorf("%s does not exist, and is %w; check the path", path, registry.ErrNotWatched)
		case statErr == nil && info.IsDir():
			err = fmt.Errorf(`%w; watch it with "%s"`, err, screenOn(path))
		default:
			err = fmt.Errorf(`%w; watch its folder with "%s"`, err, screenOn(filepath.Dir(path)))
		}
	}
	if err != nil {
		return host.Host{}, "", err
	}
	place, name, err := host.Answering(a.home, found)
	if err != nil {
		return host.Host{}, "", err
	}
	h, err := a.host(place)
	return h, name, err
}

// screenOn is the command that opens a folder's screen. A bare name could be taken for a command's.
func screenOn(dir string) string {
	if filepath.IsLocal(dir) && dir != "." {
		dir = "." + string(filepath.Separator) + filepath.Clean(dir)
	}
	return words.Command(dir)
}

// ask runs fn on the node of a PATH argument. No node may stay open while a person is being waited for:
// one that is starting would wait too.
func ask[T any](
	ctx context.Context, a *app, path string, fn func(node control.Node, name string) (T, error),
) (result T, err error) {
	h, name, err := a.find(ctx, path)
	if err != nil {
		return result, err
	}
	node, err := h.Reach(ctx, name)
	if err != nil {
		return result, err
	}
	result, err = fn(node, name)
	return result, errors.Join(err, node.Close())
}

// statusOf is Status for a PATH argument, which must name something.
func statusOf(ctx context.Context, node control.Node, path, name string) (api.Status, error) {
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
	named := len(status.Slots) + len(status.Skipped) + len(status.Ignored) + status.Unread
	if err == nil && name != "" && named == 0 && !isDir(path) {
		_, err = control.History.Call(ctx, node, control.HistoryRequest{Slot: name}) // which says why it is no slot
	}
	return status, err
}

// source reads a name as SLOT@N, unless a file or a slot really has that name.
func source(ctx context.Context, node control.Node, path, name string) api.Source {
	at := strings.LastIndexByte(name, '@')
	if at <= 0 || at == len(name)-1 || strings.Contains(name[at:], "/") || exists(path) {
		return api.Source{Slot: name}
	}
	if _, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: name}); err == nil {
		return api.Source{Slot: name}
	}
	return api.Source{Slot: name[:at], Version: versionAt(ctx, node, name[:at], name[at+1:])}
}

// versionAt turns a reference that is a time into the number of the slot's version then. It leaves any other as it
// is, and also a time that names nothing, so that its use says which versions there are.
func versionAt(ctx context.Context, node control.Node, slot, ref string) string {
	moment, err := words.ParseMoment(ref, time.Now())
	if err != nil {
		return ref
	}
	history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: slot})
	if v, ok := history.At(moment); err == nil && ok {
		return strconv.Itoa(v.Version)
	}
	return ref
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (a *app) reader(ctx context.Context, node control.Node) inspect.Reader {
	return inspect.Reader{Node: control.ForInspect(ctx, node), Keys: &a.keys}
}
