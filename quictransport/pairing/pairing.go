// Package pairing makes invites, admits the nodes that present them, joins by them and revokes peers. It keeps the
// ledger of invites in a node's state directory, and changes the node only through the Node interface.
// It prints nothing and asks nobody, and it imports neither package engine nor anything under ui.
package pairing

import (
	"context"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/quictransport"
)

// Node is what pairing needs of a node, which may be in another process.
type Node interface {
	Status(context.Context) (api.Status, error)
	Config(context.Context) (config.Config, error)
	Configure(context.Context, []config.Setting) (config.Config, error)
}

// Pairer pairs one node with others. Several processes may use one for the same node, since a lock file guards the
// ledger.
type Pairer struct {
	State    string // the node's state directory, which has the ledger
	Identity quictransport.Identity
}
