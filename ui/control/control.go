// Package control reaches a running node over a local socket that only its user can open.
// The Client and the engine's own Node meet the same interface, so whatever works in the node's
// process works when attached. It decides nothing about saves.
package control

import (
	"time"

	"savescope/engine"
)

// Observer is what can be asked of a node without changing it.
type Observer interface {
	Status(scope string) (engine.Status, error)
	Events(engine.EventQuery) (engine.Batch, error)
	History(slot string) (engine.History, error)
	Content(engine.Source) ([]byte, error)
	Config() (engine.Config, error)
	Verify(engine.VerifyRequest) (engine.Verified, error)
}

// Operator is what can be done to a node.
type Operator interface {
	Snapshot(engine.SnapshotRequest) (engine.Outcome, error)
	Resync(scope string) (engine.Outcome, error)
	Restore(engine.RestoreRequest) (engine.Restored, error)
	Resolve(engine.ResolveRequest) (engine.Outcome, error)
	Write(engine.WriteRequest) (version int, err error)
	Label(engine.LabelRequest) (engine.Version, error)
	AskPeers(silence time.Duration) ([]engine.Answer, error)
	Flush(limit time.Duration) (engine.Outcome, error)
	Send(engine.SendRequest) (engine.Sent, error)
	Configure([]engine.Setting) (engine.Config, error)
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
	Repair() (engine.RepairReport, error)
}

// addressFile, in a node's state directory, holds the path of its socket.
const addressFile = "control.addr"
