package inspect

import (
	"fmt"

	"savescope/engine/tree"
)

// Step is a Point, compared with the last version before it that could be read.
type Step struct {
	Point
	Changed bool // the field has appeared, gone, or taken another value
}

// TraceChanges follows a field through every version that a slot has had, until visit returns an error. It visits
// none until some version has the field. If no version has it, the error says why.
func (r Reader) TraceChanges(slot, path string, visit func(Step) error) error {
	history, err := r.Node.History(slot)
	if err != nil {
		return err
	}
	if history.IsSet() {
		return fmt.Errorf(`%s is a save of several files; name one of them, which "savescope status" lists`, slot)
	}
	changes := changeTracker{visit: visit}
	err = r.TracePath(slot, Timeline(history), path, changes.add)
	readable := changes.lastReadable
	switch {
	case err != nil, changes.found:
		return err
	case readable.Near != nil:
		return fmt.Errorf("no version of %s has that field; in @%d, %w", slot, readable.Version.Version, readable.Near)
	}
	return fmt.Errorf("no version of %s can be read: %s", slot, changes.lastWhy)
}

// changeTracker turns Points into Steps.
type changeTracker struct {
	visit        func(Step) error
	lastReadable Point
	lastWhy      string
	found        bool   // some version has had the field
	waiting      []Step // from before that version
}

func (c *changeTracker) add(p Point) error {
	c.waiting = append(c.waiting, Step{Point: p, Changed: p.differsFrom(c.lastReadable)})
	c.lastWhy = p.Why
	if p.Value != nil || p.Why == Absent {
		c.lastReadable = p
	}
	c.found = c.found || p.Value != nil
	if !c.found {
		return nil
	}
	steps := c.waiting
	c.waiting = nil
	for _, step := range steps {
		if err := c.visit(step); err != nil {
			return err
		}
	}
	return nil
}

func (p Point) differsFrom(before Point) bool {
	if p.Value == nil {
		return p.Why == Absent && before.Value != nil
	}
	return before.Value == nil || len(tree.Diff(before.Value, p.Value)) > 0
}
