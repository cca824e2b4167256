// Package host puts a node together from the engine, the watcher and the QUIC transport, or finds the
// one that is already running. It prints nothing.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"savescope/engine"
	"savescope/engine/api"
	"savescope/engine/bundle"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/inspect"
	"savescope/engine/registry"
	"savescope/engine/slot"
	"savescope/engine/tree"
	"savescope/quictransport"
	"savescope/ui/control"
	"savescope/watch"
)

const (
	historyTimeout = 30 * time.Second      // for another process to finish with the history
	retry          = 50 * time.Millisecond // after which it may have become a node that can be reached
)

// Host is one folder's place and key, or a bundle.
type Host struct {
	config.Place
	Password string // for a node that is started here
	Name     string // for one that is opened only to answer, if it is about to be renamed
	// Warn, if set, is told when the node that a command reaches has a damaged index.
	Warn     func(damage string)
	identity quictransport.Identity
	bundle   *bundle.Bundle // If set, it stands in for the node.
}

// At loads the key of the node at a place, creating it if need be. It touches nothing there if any part of the state
// may be a newer release's, since the other parts could then mean something else too. It skips that check while a node
// is running there.
func At(place config.Place) (Host, error) {
	h := Host{Place: place}
	_, err := place.LoadConfig()
	err = cmp.Or(history.CheckFormat(place.State), h.Pairer().CheckVersion(), err)
	if err != nil && !IsRunning(place) {
		return h, err
	}
	h.identity, err = quictransport.LoadIdentity(filepath.Join(place.State, "key.pem"))
	return h, err
}

// Find returns the place of the node that answers for a path, and the path's name there. It recognises a folder that
// was moved, but does not record the move.
func Find(home config.Home, target string) (config.Place, string, error) {
	found, err := Registry(home).Preview(target)
	if err != nil {
		return config.Place{}, "", err
	}
	return Answering(home, found)
}

// Answering returns the node that was found, except that a running node further up wins over it:
// that is the one that has the files.
func Answering(home config.Home, found registry.Result) (config.Place, string, error) {
	nearest, name := config.Place(found.Place), found.Name
	for inner := nearest; inner.Folder != filepath.Dir(inner.Folder); {
		outer, _, err := home.Find(filepath.Dir(inner.Folder))
		if errors.Is(err, registry.ErrNotWatched) {
			break
		} else if err != nil {
			return nearest, name, err
		}
		inner = outer
		if IsRunning(outer) {
			name, err := filepath.Rel(outer.Folder, filepath.Join(nearest.Folder, name))
			return outer, filepath.ToSlash(name), err
		}
	}
	return nearest, name, nil
}

// IsRunning reports whether the node at a place can be reached.
func IsRunning(place config.Place) bool {
	client := control.NewClient(place.State)
	return client.Running() && client.Close() == nil
}

// ID returns the node's id.
func (h Host) ID() string { return h.identity.ID().String() }

// CheckPeers returns what is wrong with a config's addresses and peers.
func (h Host) CheckPeers(c config.Config) error {
	_, err := h.Transport(engine.Config{Listen: c.Listen, Peers: c.Peers})
	return err
}

// Transport checks a config's addresses and peers, and returns a transport for them that no one can join.
func (h Host) Transport(c engine.Config) (envelope.Transport, error) { return h.transport(c, nil) }

// admitFunc decides whether a node that presents an invite may join.
type admitFunc func(quictransport.ID, quictransport.Secret) error

func (h Host) transport(c engine.Config, admit admitFunc) (envelope.Transport, error) {
	cfg := quictransport.Config{Identity: h.identity, Listen: c.Listen, Admit: admit}
	for _, text := range c.Peers {
		peer, err := quictransport.ParsePeer(text)
		if err != nil {
			return nil, err
		}
		cfg.Peers = append(cfg.Peers, peer)
	}
	return quictransport.New(cfg)
}

// Running is a node in this process.
type Running struct {
	*control.Server
	Engine interface{ DropBase(slot string) } // for the demo, which shows what follows a lost base
}

// Start runs the node, which other processes can then reach. The settings are remembered if it starts.
func (h Host) Start(settings ...config.Setting) (Running, error) {
	if IsRunning(h.Place) { // it may not have claimed the folder yet, if that has just been moved
		return Running{}, &slot.OwnedError{Dir: h.Folder}
	}
	if err := h.Pairer().Tidy(); err != nil {
		return Running{}, err
	}
	paceCollections()
	keepSpareThread()
	first, err := h.open(settings, 0)
	if err != nil {
		return Running{}, err
	}
	node := &supervisor{place: h.Place, node: first}
	node.open = func(place config.Place, lastEvent uint64) (*engine.Node, error) {
		moved := h
		moved.Place = place
		return moved.open(nil, lastEvent)
	}
	node.start()
	server, err := control.Serve(node, h.State)
	if err != nil {
		return Running{}, errors.Join(err, node.Close())
	}
	return Running{server, node}, nil
}

// keepSpareThread lets Go run one more goroutine at a time than there are cores. While a query has every core, Go would
// otherwise look for file events and packets only every 10 ms.
var keepSpareThread = sync.OnceFunc(func() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
})

func (h Host) open(settings []config.Setting, lastEvent uint64) (node *engine.Node, err error) {
	opened := make(chan struct{}) // the port is open a moment before Open returns
	defer close(opened)
	admit := func(joiner quictransport.ID, secret quictransport.Secret) error {
		<-opened
		if node == nil {
			return api.ErrClosed
		}
		return h.Pairer().Admit(context.Background(), pairingNode{control.Local{Engine: node}}, joiner, secret)
	}
	transport := func(c engine.Config) (envelope.Transport, error) { return h.transport(c, admit) }
	return engine.Open(h.Place, engine.Options{
		ID: h.ID(), Transport: transport, Watcher: watch.Watcher{}, Settings: settings, Password: h.Password,
		Decode: decode, CutShort: inspect.IsCutShort,
		Idle: releaseMemory, Patience: historyTimeout, LastEvent: lastEvent,
	})
}

// Reach returns the running node or, if there is none, opens one that lasts until Close and syncs nothing.
// That offline node has scanned the folder, and waited a little for unfinished saves within the scope.
func (h Host) Reach(ctx context.Context, scope string) (control.Node, error) {
	node, err := h.Peek(ctx)
	offline, ok := node.(control.Local)
	if !ok {
		return node, err
	}
	if err := offline.Engine.CatchUp(ctx, scope); err != nil {
		return nil, errors.Join(err, node.Close())
	}
	return node, nil
}

// Peek is Reach without the scan of the folder.
func (h Host) Peek(ctx context.Context) (control.Node, error) {
	if h.IsBundle() {
		return BundleNode{Bundle: h.bundle}, nil
	}
	attach := func(client *control.Client) (control.Node, error) { return client, nil }
	node, err := reach(h, attach, func() (control.Node, error) {
		opened, err := engine.OpenOffline(h.Place, engine.Options{
			ID: h.ID(), Name: h.Name, Transport: h.Transport, Password: h.Password, Patience: retry,
			Decode: decode, CutShort: inspect.IsCutShort,
		})
		return control.Local{Engine: opened}, err
	})
	if err != nil {
		return nil, err
	}
	// If the node cannot be asked, the command's own call fails too, and says why.
	if damage, err := control.Damage.Call(ctx, node, control.None{}); err == nil && damage != "" && h.Warn != nil {
		h.Warn(damage)
	}
	return node, nil
}

// CheckWhole returns api.ErrHalfWritten if a folder's node has stopped while it was replacing a set. It writes nothing,
// and so also serves where that node cannot be started.
func CheckWhole(home config.Home, dir string) error {
	place, _, err := Find(home, dir)
	if errors.Is(err, registry.ErrNotWatched) {
		return nil
	} else if err != nil {
		return err
	}
	slot, err := history.PeekHalfWritten(place.State)
	if slot != "" {
		return fmt.Errorf("%w: %s: its node finishes it once that can start", api.ErrHalfWritten, slot)
	}
	return err
}

// Repair has the running node repair its history or, if there is none, does that itself.
func (h Host) Repair(ctx context.Context) (history.Report, error) {
	viaNode := func(client *control.Client) (history.Report, error) {
		report, err := control.Repair.Call(ctx, client, control.None{})
		return report, errors.Join(err, client.Close())
	}
	return reach(h, viaNode, func() (history.Report, error) { return engine.Repair(h.Place, retry) })
}

// reach calls one function or the other, and waits while a process that cannot be reached has the history.
func reach[T any](h Host, viaNode func(*control.Client) (T, error), alone func() (T, error)) (T, error) {
	for deadline := time.Now().Add(historyTimeout); ; {
		if client := control.NewClient(h.State); client.Running() {
			return viaNode(client)
		}
		result, err := alone()
		if !errors.Is(err, history.ErrLocked) {
			return result, err
		} else if time.Now().After(deadline) {
			return result, fmt.Errorf("%w and does not answer; stop that savescope, or try again", err)
		}
	}
}

func decode(c config.Config, slot string, data []byte) *tree.Node {
	return new(inspect.Keyring).Opener(c).Open(slot, slot, data).Tree
}

// CheckFree returns the OwnedError that Start would, so that no invite is spent on a node that cannot run.
func (h Host) CheckFree(cfg config.Config) error {
	folder, err := slot.Open(h.Folder)
	if err != nil {
		return err
	}
	claim, err := folder.Claim(slot.Filter{Ignore: cfg.Ignore, Include: cfg.Include})
	if err != nil {
		return err
	}
	return claim.Close()
}
