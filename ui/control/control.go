// Package control is how commands and screens call a node, whether that is in their own process or in another.
// Every operation is one row of the table in operations.go. A node in this process is called directly, and one in
// another process with HTTP and JSON on a local socket that only its user can open; docs/control.md describes that.
// The package decides nothing about saves.
package control

import (
	"context"

	"savescope/engine"
)

// Node is a node in this process, a Client of one in another, or a wrapper around either.
type Node interface {
	// Do carries out a call. Callers use an Operation's Call method instead.
	Do(context.Context, *Call) error
	// Close stops a node in this process, and only detaches from one in another.
	Close() error
}

// Local is a node in this process.
type Local struct{ Engine *engine.Node }

// Do implements Node. It starts nothing once the context is done.
func (l Local) Do(ctx context.Context, call *Call) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return call.run(ctx, l.Engine)
}

// Close implements Node.
func (l Local) Close() error { return l.Engine.Close() }

// ReadOnly returns a Node that refuses, with ErrReadOnly, to change the given one or to close it.
func ReadOnly(node Node) Node { return readOnly{node} }

type readOnly struct{ node Node }

func (r readOnly) Do(ctx context.Context, call *Call) error {
	if call.access == mutates {
		return ErrReadOnly
	}
	return r.node.Do(ctx, call)
}

func (readOnly) Close() error { return ErrReadOnly }
