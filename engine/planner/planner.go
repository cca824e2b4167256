// Package planner prepares the actions that cover several slots or testers: a restore of a folder to a moment, the
// end of conflicts, and a send. Each has a Plan function that changes nothing, so that a person can be asked first,
// and an Apply method that does what was planned. The package prints nothing, and changes saves only through a Node.
package planner

import (
	"savescope/engine/api"
)

// Node is what the planner needs of a node, which may be in another process.
type Node interface {
	Status(scope string) (api.Status, error)
	History(slot string) (api.History, error)
	SetVersion(api.Source) (api.SetVersion, error)
	Restore(api.RestoreRequest) (api.Restored, error)
	Resolve(api.ResolveRequest) (api.Outcome, error)
	Send(api.SendRequest) (api.Sent, error)
}
