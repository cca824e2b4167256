package scan

import (
	"maps"
	"slices"
	"sync"

	"savescope/engine/api"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// maxSkipped bounds the list of names that are reported as skipped.
const maxSkipped = 200

// Names is the names in the folder that are no slots. It is safe for concurrent use, and implements saves.Neighbours.
type Names struct {
	leftOut *leftOut

	mu         sync.Mutex
	companions map[string][]slot.Entry // By the slot.Fold of their slot's name.
	skipped    map[string]string       // Why a name is no slot, where a person has to do something about it.
}

// NewNames returns those of a folder that has not been scanned.
func NewNames() *Names {
	return &Names{leftOut: newLeftOut(), companions: map[string][]slot.Entry{}, skipped: map[string]string{}}
}

// Companions returns the files such as X.bak that are beside a slot X.
func (n *Names) Companions(name string) []slot.Entry {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.companions[slot.Fold(name)])
}

// IsLog reports whether a file is left out as a log.
func (n *Names) IsLog(file string) bool { return n.leftOut.isLog(file) }

// WhyLeftOut returns why a name that the settings allow is still not synced, or "".
func (n *Names) WhyLeftOut(name string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.skipped[name] == "" && n.leftOut.isLog(name) {
		return whyLog
	}
	return n.skipped[name]
}

// Skipped returns the names within a scope that a person has to do something about, in order.
func (n *Names) Skipped(scope string) (list []api.Skipped) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(n.skipped)) {
		if replica.Within(scope, name) {
			list = append(list, api.Skipped{Name: name, Reason: n.skipped[name]})
		}
	}
	return list
}

// Ignored returns the other names within a scope that are not synced, with the companions that have no slot.
func (n *Names) Ignored(scope string, index *saves.Index) []api.Ignored {
	n.mu.Lock()
	defer n.mu.Unlock()
	var lone []string
	for owner, companions := range n.companions {
		if index.Find(owner) != nil {
			continue
		}
		for _, c := range companions {
			lone = append(lone, c.Name)
		}
	}
	return n.leftOut.list(scope, lone)
}

func (n *Names) isSkipped(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	_, skipped := n.skipped[name]
	return skipped
}

func (n *Names) unskip(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.skipped, name)
}

// forget takes a name out of the logs, and out of the companions of a slot. It needs n.mu held.
func (n *Names) forget(name, owner string) {
	n.leftOut.noteLog(saves.LogCheck{File: name})
	key := slot.Fold(owner)
	n.companions[key] = slices.DeleteFunc(n.companions[key], func(e slot.Entry) bool { return e.Name == name })
	if len(n.companions[key]) == 0 {
		delete(n.companions, key)
	}
}
