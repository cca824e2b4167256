package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/registry"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// nodeFinder finds the node for a path on the command line.
type nodeFinder struct {
	home  config.Home
	moves *moveTracker
	keys  *inspect.Keyring
	log   *printer

	bundles *bundleFinder

	damageTold sync.Once // A command may reach its node many times, but says only once that history is damaged.
}

// folder returns the host for a DIR argument, which need not have had a node.
func (n *nodeFinder) folder(ctx context.Context, dir string) (host.Host, error) {
	if err := n.bundles.refuse(dir); err != nil {
		return host.Host{}, err
	}
	place, _, err := n.moves.prepare(ctx, dir)
	if err != nil {
		return host.Host{}, err
	}
	return n.host(place)
}

func (n *nodeFinder) host(place config.Place) (host.Host, error) {
	h, err := host.At(place)
	h.Password = n.keys.Given()
	h.Warn = func(damage string) {
		n.damageTold.Do(func() { n.log.line("savescope: %s", withFolder(place.Folder, damage)) })
	}
	return h, err
}

// enclosing returns the watched folder around a directory that has never had a node of its own.
// It leaves any error to the call of folder that follows, which meets the same one.
func (n *nodeFinder) enclosing(ctx context.Context, dir string) (config.Place, bool) {
	found, err := n.moves.find(ctx, dir)
	return config.Place(found.Place), err == nil && found.Name != "" && isDir(dir)
}

// placeOf returns the watched folder around a path, which may be DIR@VERSION, and the path's name in it. It asks
// nothing about moved folders.
func (n *nodeFinder) placeOf(path string) (config.Place, string, error) {
	place, name, err := host.Find(n.home, path)
	if inside, isVersion := insideFolder(path); isVersion && err != nil {
		return host.Find(n.home, inside)
	}
	return place, name, err
}

// find returns the host for a PATH argument, and the path's name in that folder or bundle.
func (n *nodeFinder) find(ctx context.Context, path string) (host.Host, string, error) {
	b, name, err := n.bundles.find(path)
	if err != nil {
		return host.Host{}, "", err
	}
	if b != nil {
		return host.OfBundle(b), name, nil
	}
	return n.findFolder(ctx, path)
}

// findFolder is find for a command that changes something, or needs the node's state. It refuses a bundle.
func (n *nodeFinder) findFolder(ctx context.Context, path string) (host.Host, string, error) {
	if err := n.bundles.refuse(path); err != nil {
		return host.Host{}, "", err
	}
	found, err := n.moves.find(ctx, path)
	if inside, isVersion := insideFolder(path); isVersion && errors.Is(err, registry.ErrNotWatched) {
		found, err = n.moves.find(ctx, inside)
	}
	if errors.Is(err, registry.ErrNotWatched) {
		switch info, statErr := os.Stat(path); {
		case len(found.Doubts) > 0:
			err = fmt.Errorf("%w; %s", err, describeDoubts(found.Doubts))
		case errors.Is(statErr, fs.ErrNotExist):
			err = fmt.Errorf("%s does not exist, and is %w; check the path", path, registry.ErrNotWatched)
		case statErr == nil && info.IsDir():
			err = fmt.Errorf(`%w; watch it with "%s"`, err, screenCommandLine(path))
		default:
			err = fmt.Errorf(`%w; watch its folder with "%s"`, err, screenCommandLine(filepath.Dir(path)))
		}
	}
	if err != nil {
		return host.Host{}, "", err
	}
	place, name, err := host.Answering(n.home, found)
	if err != nil {
		return host.Host{}, "", err
	}
	h, err := n.host(place)
	return h, name, err
}

// withNode runs fn on the node of a PATH argument. No node may stay open while a person is being waited for:
// one that is starting would wait too.
func withNode[T any](
	ctx context.Context, nodes *nodeFinder, path string, fn func(node control.Node, name string) (T, error),
) (result T, err error) {
	h, name, err := nodes.find(ctx, path)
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

func (n *nodeFinder) reader(ctx context.Context, node control.Node) inspect.Reader {
	return inspect.Reader{Node: control.Bind(ctx, node), Keys: n.keys}
}

// warnIfPlaying says so if "savescope run" has a game running on the folder around a path.
func (n *nodeFinder) warnIfPlaying(ctx context.Context, path string) error {
	h, name, err := n.findFolder(ctx, path)
	if err != nil {
		return err
	}
	node, err := h.Peek(ctx)
	if err != nil {
		return err
	}
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
	if status.Playing {
		n.log.line("%s", words.GameRunning)
	}
	return errors.Join(err, node.Close())
}

// withUnscannedNode runs fn on a host's node, with no scan of the folder.
func withUnscannedNode[T any](
	ctx context.Context, h host.Host, fn func(control.Node) (T, error),
) (result T, err error) {
	node, err := h.Peek(ctx)
	if err != nil {
		return result, err
	}
	result, err = fn(node)
	return result, errors.Join(err, node.Close())
}
