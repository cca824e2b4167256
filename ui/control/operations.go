package control

import (
	"context"
	"errors"
	"time"

	"savescope/engine"
	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/history"
)

// The requests that package api has no type for.
type (
	// None is the request of an operation that takes nothing.
	None struct{}
	// StatusRequest names a slot, a directory, or with "" the whole folder.
	StatusRequest struct {
		Scope string `json:"scope"`
	}
	// HistoryRequest names a slot.
	HistoryRequest struct {
		Slot string `json:"slot"`
	}
	// ResyncRequest names a slot, a directory, or with "" the whole folder.
	ResyncRequest struct {
		Scope string `json:"scope"`
	}
	// AskPeersRequest says how long a peer may be silent before the node stops waiting for it.
	AskPeersRequest struct {
		Silence time.Duration `json:"silence"`
	}
	// FlushRequest says how long to wait at most.
	FlushRequest struct {
		Limit time.Duration `json:"limit"`
	}
	// ConfigureRequest lists changes, of which all are made or none.
	ConfigureRequest struct {
		Changes []config.Setting `json:"changes"`
	}
)

// Status describes the node and its slots.
var Status = define("status", reads,
	func(_ context.Context, n *engine.Node, r StatusRequest) (api.Status, error) {
		return n.Status(r.Scope)
	},
)

// Events returns recent events, and can wait for new ones. A Cursor keeps a reader's place in them.
var Events = define("events", reads,
	func(ctx context.Context, n *engine.Node, r api.EventQuery) (api.Batch, error) {
		return n.Events(ctx, r)
	},
)

// History lists the versions of a slot or of a set.
var History = define("history", reads,
	func(_ context.Context, n *engine.Node, r HistoryRequest) (api.History, error) {
		return n.History(r.Slot)
	},
)

// Timeline lists the versions of each slot in a scope.
var Timeline = define("timeline", reads,
	func(_ context.Context, n *engine.Node, r api.TimelineRequest) ([]api.History, error) {
		return n.Queries().Timeline(r)
	},
)

// Query looks into a batch of versions.
var Query = define("query", reads,
	func(ctx context.Context, n *engine.Node, r api.Query) (api.Results, error) {
		return n.Queries().Answer(ctx, r)
	},
)

// SetVersion lists the files of a set at one save.
var SetVersion = define("set-version", reads,
	func(_ context.Context, n *engine.Node, r api.Source) (api.SetVersion, error) {
		return n.SetVersion(r)
	},
)

// Content returns the bytes of a version or of a companion file.
var Content = define("content", reads,
	func(_ context.Context, n *engine.Node, r api.Source) ([]byte, error) {
		return n.Content(r)
	},
)

// Config returns the settings in force.
var Config = define("config", reads,
	func(_ context.Context, n *engine.Node, _ None) (config.Config, error) {
		return n.Config()
	},
)

// Verify checks the next part of history.
var Verify = define("verify", reads,
	func(_ context.Context, n *engine.Node, r api.VerifyRequest) (api.Verified, error) {
		return n.Verify(r)
	},
)

// Damage says what is wrong with history, or returns "".
var Damage = define("damage", reads,
	func(_ context.Context, n *engine.Node, _ None) (string, error) {
		return n.Damage()
	},
)

// Snapshot records slots now, and sends them whole.
var Snapshot = define("snapshot", mutates,
	func(ctx context.Context, n *engine.Node, r api.SnapshotRequest) (api.Outcome, error) {
		return n.Snapshot(ctx, r)
	},
)

// Resync compares slots with every peer afresh.
var Resync = define("resync", mutates,
	func(ctx context.Context, n *engine.Node, r ResyncRequest) (api.Outcome, error) {
		return n.Resync(ctx, r.Scope)
	},
)

// Restore puts an earlier version back in its slot.
var Restore = define("restore", mutates,
	func(ctx context.Context, n *engine.Node, r api.RestoreRequest) (api.Restored, error) {
		return n.Restore(ctx, r)
	},
).withContent(func(r *api.RestoreRequest) *[]byte {
	if r.Fetched == nil {
		return nil
	}
	return &r.Fetched.Data
})

// Resolve ends a conflict.
var Resolve = define("resolve", mutates,
	func(ctx context.Context, n *engine.Node, r api.ResolveRequest) (api.Outcome, error) {
		return n.Resolve(ctx, r)
	},
).withContent(func(r *api.ResolveRequest) *[]byte {
	if r.Merged == nil {
		return nil
	}
	return &r.Merged.Data
})

// Write replaces a slot's content, and returns the new version's number.
var Write = define("write", mutates,
	func(ctx context.Context, n *engine.Node, r api.WriteRequest) (int, error) {
		return n.Write(ctx, r)
	},
).withContent(func(r *api.WriteRequest) *[]byte { return &r.Data })

// Label sets or removes a version's label.
var Label = define("label", mutates,
	func(ctx context.Context, n *engine.Node, r api.LabelRequest) (api.Version, error) {
		return n.Label(ctx, r)
	},
)

// AskPeers fetches the peers' newer saves.
var AskPeers = define("ask-peers", mutates,
	func(ctx context.Context, n *engine.Node, r AskPeersRequest) ([]api.Answer, error) {
		return n.AskPeers(ctx, r.Silence)
	},
)

// Flush waits for the latest saves to be recorded and sent.
var Flush = define("flush", mutates,
	func(ctx context.Context, n *engine.Node, r FlushRequest) (api.Outcome, error) {
		return n.Flush(ctx, r.Limit)
	},
)

// Send gives a save to one of a collector's testers.
var Send = define("send", mutates,
	func(ctx context.Context, n *engine.Node, r api.SendRequest) (api.Sent, error) {
		return n.Send(ctx, r)
	},
).withContent(func(r *api.SendRequest) *[]byte { return &r.Data })

// Configure changes settings, and returns those then in force.
var Configure = define("configure", mutates,
	func(_ context.Context, n *engine.Node, r ConfigureRequest) (config.Config, error) {
		settings, err := n.Configure(r.Changes)
		if errors.As(err, new(config.SettingError)) {
			err = badSettingError{err}
		}
		return settings, err
	},
)

// Repair recovers a damaged history. The engine must be closed for that, so the Node that owns the engine answers
// it, and other calls wait.
var Repair = define("repair", mutates,
	func(_ context.Context, _ *engine.Node, _ None) (history.Report, error) {
		return history.Report{}, errors.New("history cannot be repaired while this node has it open")
	},
)
