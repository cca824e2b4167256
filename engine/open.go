package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/durable"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/meta"
	"savescope/engine/internal/peers"
	"savescope/engine/internal/retention"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/scan"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/timeline"
	"savescope/engine/internal/uploader"
	"savescope/engine/internal/verify"
	"savescope/engine/play"
	"savescope/engine/query"
	"savescope/engine/replica"
)

// Open starts a node. It claims the folder, watches it, and syncs with its peers until Close.
func Open(place config.Place, opts Options) (*Node, error) {
	if opts.Watcher == nil {
		return nil, errors.New("open a node: Options.Watcher is not set; OpenOffline needs none")
	}
	n, err := open(place, opts, true)
	if err != nil {
		return nil, err
	}
	n.start(opts.Watcher)
	return n, nil
}

// OpenOffline opens a node that does not start, to answer one command. It does not claim the folder, looks at it only
// when a call asks for that, and connects to no one.
func OpenOffline(place config.Place, opts Options) (*Node, error) { return open(place, opts, false) }

// open makes a node's parts and puts its config in force. online says whether it is going to be started.
func open(place config.Place, opts Options, online bool) (_ *Node, err error) {
	if opts.Clock == nil {
		opts.Clock = envelope.SystemClock{}
	}
	n := &Node{lifetime: newLifetime()}
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	b := &builder{place: place, opts: opts, online: online, node: n}
	if err := b.openState(); err != nil {
		return nil, err
	}
	b.connectParts()
	b.connectCalls()
	if err := b.recover(); err != nil {
		return nil, err
	}
	if err := n.configurator.begin(opts.Settings); err != nil {
		return nil, err
	}
	n.lifetime.running.Go(n.scanner.Work)
	n.lifetime.onClose(func() error {
		n.retention.Work(n.lifetime.ctx)
		return nil
	})
	return n, nil
}

// start begins the work that goes on by itself.
func (n *Node) start(watcher Watcher) {
	name := n.configurator.current().Sync.Self.Name
	n.events.Emit(api.Event{Kind: api.KindNode, Message: fmt.Sprintf("watching %s as %s", n.root.Path(), name)})
	n.operator.caller.CallAbsent()
	run := n.reporter.coverage.watchOf(watcher)
	watch := func(ctx context.Context, folder string) {
		run(ctx, folder, n.root.Enters, n.scanner.Hint, func(err error) { n.events.Warn("", err) })
	}
	n.lifetime.run(n.scanner.Run)
	n.lifetime.run(n.retention.Run)
	reload := func() { n.lifetime.unlessClosing(n.configurator.reload) }
	n.lifetime.run(func(ctx context.Context) { followFile(ctx, n.configurator.path(), reload) })
	n.lifetime.run(func(ctx context.Context) { n.root.Follow(ctx, watch) })
}

// builder gives each part of a node the others that it needs. Nothing uses it once the node is open.
type builder struct {
	place  config.Place
	opts   Options
	online bool
	node   *Node

	loader   *settingsLoader
	settings settings.Source
	meta     *meta.Store
	index    *saves.Index
	names    *scan.Names
	plays    *play.Tracker
	book     peers.Book
	links    *peers.Links
	fields   *retention.FieldCheck
}

// openState opens all that can fail to open: the config, the folder, the history and the event log.
func (b *builder) openState() (err error) {
	n := b.node
	// The config is checked before any waiting, and read again once the history's lock makes it ours.
	if b.loader, err = newSettingsLoader(b.place, b.opts); err != nil {
		return err
	}
	b.settings = b.loader.inForce.Load
	if n.root, err = scan.OpenRoot(
		scan.RootOptions{Place: b.place, Settings: b.settings, Claim: b.online}); err != nil {
		return err
	}
	n.lifetime.onClose(n.root.Release)
	historyOptions := history.Options{
		Saves:  folderSaves{b.place, b.settings().MaxFileSize.Bytes},
		Budget: func() int64 { return b.settings().HistoryBudget.Bytes },
		Shrink: b.online,
	}
	if n.store, err = history.OpenWith(b.place.State, b.opts.Patience, historyOptions); err != nil {
		return err
	}
	n.lifetime.onClose(n.store.Close)
	if b.meta, err = meta.Load(n.store); err != nil {
		return err
	}
	if b.index, err = saves.LoadIndex(b.settings, n.store.Records); err != nil {
		return err
	}
	logOptions := eventlog.Options{Clock: b.opts.Clock, Spelling: b.index.Spelling, After: b.opts.LastEvent}
	if n.events, err = eventlog.Open(b.place.State, logOptions); err != nil {
		return err
	}
	n.lifetime.onClose(n.events.Close)
	if b.online || n.store.Rebuilt() { // A damaged index is logged at each start, but not at each command.
		n.events.Warn("", n.store.Damage())
	}
	n.events.Warn("", n.store.NotShrunk())
	n.root.UseHistory(n.store, b.meta, n.events)
	return nil
}

// connectParts makes the parts that a save passes through, and the router that joins them.
func (b *builder) connectParts() {
	n, clock := b.node, b.opts.Clock
	stored := saves.HistoryOf(n.store)
	b.names, b.plays, b.book = scan.NewNames(), &play.Tracker{State: b.place.State}, peers.Book{Meta: b.meta}
	b.links = peers.NewLinks(b.book, b.settings, n.events, clock)
	r := &router{events: n.events, links: b.links, timelines: &timeline.Table{}, activity: &activity{}}
	r.saves = saves.New(b.index, saves.Options{
		Settings: b.settings, Folder: n.root.ForSaves, FolderPath: n.root.Path, History: stored, Neighbours: b.names,
		Plays: b.plays, Clock: clock, Epoch: rand.Uint64(), Warn: n.events.Warn, BurstBudget: b.opts.burstBudget,
		CutShort: b.opts.CutShort,
	})
	r.scanner = scan.New(scan.Options{
		Root: n.root, Names: b.names, Index: b.index, Settings: b.settings, Events: n.events, Apply: r.apply,
		TouchWhenDone: !b.online,
	})
	r.uploader = uploader.New(uploader.Options{
		NodeID: b.opts.ID, Store: n.store, Meta: b.meta, Index: b.index, Settings: b.settings, Events: n.events,
		Clock: clock, Saved: func() { r.retention.Wake() }, ReportOnly: !b.online, Bucket: b.opts.bucket,
	})
	opener := retention.Opener{History: stored, Decode: b.opts.Decode}
	b.fields = retention.NewFieldCheck(retention.FieldOptions{
		State: b.place.State, Index: b.index, Settings: b.settings, Events: n.events, Opener: opener,
		HasPassword: b.opts.Password != "",
	})
	r.retention = retention.New(retention.Options{
		Store: n.store, Index: b.index, Settings: b.settings, Events: n.events, Opener: opener, Fields: b.fields,
		Apply: r.apply, Lock: r.saves.Lock, OldestUpload: r.uploader.Oldest, Idle: b.opts.Idle,
	})
	r.withholder = peers.Withholder{
		Book: b.book, Index: b.index, Folder: n.root.Current, Settings: b.settings, Clock: clock,
	}
	testers := peers.Testers{Book: b.book, Store: n.store, Folder: n.root.Current, Settings: b.settings}
	store := newSyncStore(r, b.index, n.store, testers)
	r.manager = replica.NewManager(replica.Options{Settings: b.settings().Sync, Clock: clock, Store: store})
	r.manager.Subscribe(r.onLink)
	n.router, n.scanner, n.retention, n.reader = r, r.scanner, r.retention, r.saves.Reader()
	n.lifetime.onStop(func() error {
		err := r.manager.Disable()
		r.scanner.Stop()
		r.uploader.Stop()
		return err
	})
}

// connectCalls makes the parts that answer calls from outside.
func (b *builder) connectCalls() {
	n, r := b.node, b.node.router
	n.configurator = &configurator{
		loader: b.loader, online: b.online, lifetime: n.lifetime.ctx, events: n.events, book: b.book,
		manager: r.manager, scanner: r.scanner, retention: r.retention, uploader: r.uploader,
	}
	slots := slotReporter{
		settings: b.settings, root: n.root, names: b.names, store: n.store, scanner: r.scanner, manager: r.manager,
		index: b.index, uploader: r.uploader, timelines: r.timelines,
	}
	n.reporter = reporter{
		slots: slots, id: b.opts.ID, online: b.online, events: n.events, plays: b.plays,
		links: b.links, fields: b.fields, configProblem: n.configurator.problem.get,
		coverage: &coverage{index: b.index, events: n.events},
	}
	caller := peers.Caller{
		Book: b.book, Links: b.links, Settings: b.settings, Manager: r.manager, Refresh: r.scanner.Refresh,
	}
	n.operator = operator{
		online: b.online, settings: b.settings, apply: r.apply, index: b.index, reader: n.reader, events: n.events,
		manager: r.manager, scanner: r.scanner, retention: r.retention, uploader: r.uploader,
		caller: caller, slots: slots, awaitSwaps: r.saves.AwaitSwaps,
	}
	stored := storedVersions{reader: n.reader, index: b.index, contents: n.store.Contents}
	n.queries = &Queries{
		lifetime: n.lifetime, settings: b.settings, reader: n.reader,
		answerer: query.NewAnswerer(stored.loader, r.activity.busy),
	}
	n.checker = verify.Checker{
		Store: n.store, Index: b.index, Lock: r.saves.Lock, Folder: n.root.Current, Settings: b.settings,
	}
}

// recover finishes what a crash left half done, before any peer can write.
func (b *builder) recover() error {
	n := b.node
	n.scanner.Refilter()
	found, err := n.root.Adopt(b.index.Within(""))
	if err != nil {
		return err
	}
	for _, v := range b.index.Within("") {
		if found && v.Record.Intent != nil {
			n.router.apply(v.Name, saves.Refresh{}) // A failure is shown as the slot's problem.
		}
	}
	if b.online && n.scanner.FirstScan() {
		n.events.Warn("", errors.Join(durable.Tidy(b.place.ConfigFile()), n.store.RemoveOrphans()))
	}
	return nil
}
