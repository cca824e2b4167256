package engine

import (
	"context"
	"time"

	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/internal/uploader"
	"savescope/engine/tree"
)

// Watcher tells a node which paths to check. What it says are hints: content decides whether anything changed.
type Watcher interface {
	// Watch runs until ctx is done. It calls check with the slash-separated path of each file that may
	// have changed, and with "." whenever the whole folder should be scanned, which must be every
	// few seconds at least. It skips the directories for which enter is false.
	Watch(ctx context.Context, folder string, enter func(dir string) bool, check func(path string), warn func(error))
}

// WatchFunc is a Watcher's Watch.
type WatchFunc = func(
	ctx context.Context, folder string, enter func(dir string) bool, check func(path string), warn func(error),
)

// PartialWatcher is a Watcher that may have to leave some directories to its rescans. A node's status then shows them.
type PartialWatcher interface {
	Watcher
	// Partial returns a Watch that prefers the directories for which lastSaves has the latest times. It calls report
	// with those that it does not watch and the cause, and with none once it watches them all.
	Partial(lastSaves func() map[string]time.Time, report func(unwatched []string, cause error)) WatchFunc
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
	Watcher   Watcher          // Open needs one. OpenOffline uses none.
	Settings  []config.Setting // changes to the config, which are remembered if the node starts
	Name      string           // if set, stands in for the config's, and is not remembered
	// Password lets encrypted saves prove themselves complete. With none, the config's password_file is read.
	Password string
	// CutShort, if set, asks a Decoder's program whether a save is cut short. One that is, is held as damaged.
	CutShort func(d config.Decoder, slot string, data []byte) (bool, error)
	// Decode, if set, runs the config's Decoder for a slot, for the alerts. It returns nil if that fails.
	Decode   func(c config.Config, slot string, data []byte) *tree.Node
	Idle     func()         // if set, is called now and then while no one saves, once the node has let go of memory
	Patience time.Duration  // how long to wait for another process to close the history
	Clock    envelope.Clock // default envelope.SystemClock
	// LastEvent is that of a node whose place this one takes. Events are numbered on from it, so readers miss none.
	LastEvent uint64

	// These are for tests whose time is not real.
	bucket      uploader.Bucket
	burstBudget int64
}
