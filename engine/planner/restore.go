package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/inspect"
)

// Restore takes some slots and sets to what they had at one moment. It removes only files that a set gained later.
type Restore struct {
	At    time.Time      `json:"at,omitzero"`
	Slots []api.Restored `json:"slots"`
	Left  []string       `json:"left"` // had no good version then, and are left as they are
}

// PlanRestore finds the version that each slot had at a moment. A slot that names a set stands for all of that set.
// The path is for messages.
func PlanRestore(node Node, path string, slots []api.SlotStatus, moment time.Time) (Restore, error) {
	plan := Restore{At: moment}
	earliest := time.Now()
	planned := map[string]bool{}
	for _, s := range slots {
		name := cmp.Or(s.Set, s.Name)
		if s.Versions == 0 || planned[name] {
			continue
		}
		planned[name] = true
		history, err := node.History(name)
		if err != nil {
			return plan, err
		}
		if first := history.Versions[0].Time; first.Before(earliest) {
			earliest = first
		}
		v, ok := history.At(moment)
		if !ok {
			plan.Left = append(plan.Left, name)
			continue
		}
		req := api.RestoreRequest{From: inspect.Version(name, v.Version), DryRun: true, Only: s.Set == ""}
		restored, err := node.Restore(req)
		if err != nil {
			return plan, fmt.Errorf("%w; nothing was changed", err)
		}
		if prunedAfter(history, v.Version) {
			restored.Note = "the versions just after it were pruned, so it may be older than that moment's"
		}
		plan.Slots = append(plan.Slots, restored)
	}
	if len(plan.Slots) == 0 {
		return plan, plan.whyEmpty(path, earliest)
	}
	return plan, nil
}

func prunedAfter(history api.History, version int) bool {
	next := slices.IndexFunc(history.Versions, func(v api.Version) bool { return v.Version > version })
	return next >= 0 && history.Versions[next].Version > version+1
}

func (r Restore) whyEmpty(path string, earliest time.Time) error {
	when := r.At.Local().Format(time.DateTime)
	switch {
	case len(r.Left) == 0:
		const advice = "versions are recorded once the game saves there"
		return fmt.Errorf("history has no version of anything in %s yet; %s", path, advice)
	case earliest.Before(r.At):
		const advice = `"savescope history" on a slot lists those that it has`
		return fmt.Errorf("history has no good version from %s; %s", when, advice)
	}
	start := earliest.Add(time.Second).Local().Format(time.DateTime) // Rounded up, so that the time can be used.
	return fmt.Errorf("history has nothing from %s; it starts at %s, so give that time or a later one", when, start)
}

// AsPreviewed returns the request that does what a dry run has shown, or fails.
func AsPreviewed(plan api.Restored) api.RestoreRequest {
	return api.RestoreRequest{From: plan.From, Expect: plan.SHA256, Only: !plan.Set}
}

// Changes reports whether any slot differs from what it had at that moment.
func (r Restore) Changes() bool {
	return slices.ContainsFunc(r.Slots, func(s api.Restored) bool { return !s.Same })
}

// Apply returns the slots that are done. It goes on past a slot that cannot be restored, which stays as it was.
func (r Restore) Apply(node Node) (done []api.Restored, err error) {
	for _, planned := range r.Slots {
		if planned.Same { // If the game has saved since the plan was made, no one has agreed to replace that.
			done = append(done, planned)
			continue
		}
		restored, restoreErr := node.Restore(AsPreviewed(planned))
		if restoreErr != nil {
			err = errors.Join(err, restoreErr)
			continue
		}
		restored.Note = planned.Note
		done = append(done, restored)
	}
	return done, err
}
