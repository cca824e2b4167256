// Package control reaches a running node over a local socket that only its user can open.
// The Client and the engine's own Node meet the same interface, so whatever works in the node's
// process works when attached. It decides nothing about saves.
package control

import (
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/history"
)

// Observer is what can be asked of a node without changing it.
type Observer interface {
	Status(scope string) (api.Status, error)
	Events(api.EventQuery) (api.Batch, error)
	History(slot string) (api.History, error)
	Content(api.Source) ([]byte, error)
	Config() (config.Config, error)
	Verify(api.VerifyRequest) (api.Verified, error)
}

// Operator is what can be done to a node.
type Operator interface {
	Snapshot(api.SnapshotRequest) (api.Outcome, error)
	Resync(scope string) (api.Outcome, error)
	Restore(api.RestoreRequest) (api.Restored, error)
	Resolve(api.ResolveRequest) (api.Outcome, error)
	Write(api.WriteRequest) (version int, err error)
	Label(api.LabelRequest) (api.Version, error)
	AskPeers(silence time.Duration) ([]api.Answer, error)
	Flush(limit time.Duration) (api.Outcome, error)
	Send(api.SendRequest) (api.Sent, error)
	Configure([]config.Setting) (config.Config, error)
}

// Node is a node in this process, or a Client of one in another.
type Node interface {
	Observer
	Operator
	// Close stops a node in this process, and only detaches from one in another.
	Close() error
}

// Keeper is a Node that also answers for its history's index.
type Keeper interface {
	Node
	Damage() (string, error)
	// Repair stops the node for as long as that takes. Other calls wait.
	Repair() (history.Report, error)
}

// addressFile, in a node's state directory, holds the path of its socket.
const addressFile = "control.addr"
