// Package engine is a node: one watched folder, with its history, its peers and its state.
//
// The Node joins the packages below it, emits events and takes an operator's actions. It knows no
// screen, no network and no file watcher: it declares what it needs of them, and is given it.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/registry"
	"savescope/engine/replica"
	"savescope/engine/slot"
	"savescope/engine/tree"
)

// Watcher tells a node where to look. What it says are hints: content decides whether anything changed.
type Watcher interface {
	// Watch runs until ctx is done. It calls look with the slash-separated path of each file that may
	// have changed, and with "." whenever the whole folder should be scanned, which must be every
	// few seconds at least. It skips the directories for which enter is false.
	Watch(ctx context.Context, folder string, enter func(dir string) bool, look func(path string), warn func(error))
}

// Config is the part of a node's settings that its transport needs. Package config has them all.
type Config struct {
	Listen string   // The address to listen on, or "".
	Peers  []string // The nodes to trust, each as ID or ID@HOST:PORT.
}

// Options are what a node is made of.
type Options struct {
	ID string // this node's, as its transport proves it to peers
	// Transport returns a transport that is not yet connected, or what is wrong with the config's
	// addresses and peers. It is called again when the config changes.
	Transport func(Config) (envelope.Transport, error)
	// Watcher is nil for a node that is opened for one command. Such a node does not own the folder,
	// looks at it only in CatchUp, and connects to no one.
	Watcher  Watcher
	Settings []config.Setting // changes to the config, which are remembered if the node starts
	Name     string           // if set, stands in for the config's, and is not remembered
	// Password lets encrypted saves prove themselves complete. With none, the config's password_file is read.
	Password string
	// Decode, if set, runs the config's Decoder for a slot, for the alerts. It returns nil if that fails.
	Decode   func(c config.Config, slot string, data []byte) *tree.Node
	Idle     func()         // if set, is called now and then while no one saves, once the node has let go of memory
	Patience time.Duration  // how long to wait for another process to close the history
	Clock    envelope.Clock // default envelope.SystemClock
	// LastEvent is that of a node whose place this one takes. Events are numbered on from it, so readers miss none.
	LastEvent uint64

	bucket bucket // stands in for the config's, in a test whose time is not real
}

// Node is a running node. It is safe for concurrent use.
type Node struct {
	place   config.Place // as it was opened; the tracker knows where the folder is now
	tracker *registry.Tracker
	opts    Options
	store   *history.Store
	manager *replica.Manager
	journal *journal
	setup   atomic.Pointer[setup]
	queue   *queue
	upkeep  *upkeep
	uploads uploads
	rescans chan struct{}

	gameSaves gameSaves
	plays     plays
	settings  settings

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	life    sync.RWMutex // read-held by each call from outside, so that Close can wait for them
	started bool         // and not yet closed

	configuring sync.Mutex // held while the transport is replaced; guards linked
	linked      bool       // the Manager has the setup's transport
	scanning    sync.Mutex // held during a scan; guards claim and sweep
	claim       io.Closer
	sweep       sweep
	metaWriting sync.Mutex

	mu      sync.Mutex
	folder  *slot.Folder // nil while it is gone
	problem string       // why it is
	meta    history.Meta
	roster  roster
	links   linkLog
}

// Open starts a node.
func Open(place config.Place, opts Options) (_ *Node, err error) {
	if opts.Clock == nil {
		opts.Clock = envelope.SystemClock{}
	}
	n := &Node{place: place, opts: opts, queue: newQueue(), upkeep: newUpkeep(), rescans: make(chan struct{}, 1), roster: newRoster(), links: newLinkLog()}
	n.plays.state = place.State
	n.tracker = registry.Track(registry.Place(place))
	n.ctx, n.cancel = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	// The config is checked before any waiting, and read again once the history's lock makes it ours.
	set, err := n.prepareSetup(opts.Settings)
	if err != nil {
		return nil, err
	}
	n.setup.Store(set)
	folder, err := n.openFolder()
	if err != nil && !n.brief() {
		return nil, err
	}
	if err := n.load(folder); err != nil {
		return nil, err
	}
	if !n.brief() {
		n.scan(true) // before any peer can write
	}
	if err := n.reconfigure(opts.Settings); err != nil {
		return nil, err
	}
	for range workers {
		n.running.Go(n.work)
	}
	if !n.brief() {
		n.start()
	}
	n.started = true
	return n, nil
}

func (n *Node) brief() bool { return n.opts.Watcher == nil }

// load opens the history, and finishes what a crash left half done.
func (n *Node) load(folder *slot.Folder) (err error) {
	saves := folderSaves{n.place, n.setup.Load().MaxFileSize.Bytes}
	if n.store, err = history.OpenWith(n.place.State, n.opts.Patience, saves); err != nil {
		return err
	}
	if n.meta, err = n.store.Meta(); err != nil {
		return err
	}
	if n.journal, err = openJournal(n.place.State); err != nil {
		return err
	}
	n.journal.numberAfter(n.opts.LastEvent)
	n.logDamage()
	n.manager = replica.NewManager(replica.Options{Settings: n.setup.Load().sync, Clock: n.opts.Clock, Store: keeper{n, n.withholder(), refresher{n}}})
	n.manager.Subscribe(n.onLink)
	if err := n.store.Records(n.roster.restore); err != nil {
		return err
	}
	n.refilter()
	if folder == nil {
		n.problem = folderGone
		return nil
	}
	if err := n.adoptFolder(folder, !n.holdsAnySlot(folder)); err != nil {
		return err
	}
	n.recoverWrites()
	return nil
}

func (n *Node) start() {
	watching := fmt.Sprintf("watching %s as %s", n.tracker.Folder(), n.setup.Load().sync.Self.Name)
	n.emit(api.Event{Kind: api.KindNode, Message: watching})
	n.callAbsentPeers()
	n.running.Go(n.scanOnRequest)
	n.running.Go(n.keepUp)
	n.running.Go(func() { n.settings.follow(n) })
	n.running.Go(func() {
		n.tracker.Follow(n.ctx, func(ctx context.Context, folder string) {
			n.opts.Watcher.Watch(ctx, folder, n.enters, n.onHint, func(err error) { n.warn("", err) })
		})
	})
}

// Close stops the node, once any write in progress has ended.
func (n *Node) Close() (err error) {
	n.cancel()
	n.life.Lock()
	defer n.life.Unlock()
	if n.manager != nil {
		err = n.manager.Disable()
	}
	n.queue.close()
	n.running.Wait()
	n.uploads.stop()
	if n.started {
		n.started = false
		n.tend()
	}
	if n.journal != nil {
		err = errors.Join(err, n.journal.close())
	}
	if n.store != nil {
		err = errors.Join(err, n.store.Close())
	}
	return errors.Join(err, n.releaseClaim())
}

// call runs a call from outside, unless the node has stopped.
func call[T any](n *Node, fn func() (T, error)) (result T, err error) {
	n.life.RLock()
	defer n.life.RUnlock()
	if n.ctx.Err() != nil {
		return result, api.ErrClosed
	}
	return fn()
}

// await waits until done, which it asks after every change, or until the limit.
func (n *Node) await(limit time.Duration, done func() bool) {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	for {
		changed := n.journal.changed()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout.C:
			return
		case <-n.ctx.Done():
			return
		}
	}
}
