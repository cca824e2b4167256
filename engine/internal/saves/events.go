package saves

import (
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
)

// eventsOf returns what people are told of a change to a slot that had another record before.
func eventsOf(before history.Record, c history.Change, onCollector bool) (events []api.Event) {
	for _, e := range c.Entries {
		events = append(events, versionEvent(e))
	}
	state := c.Record.State
	if !state.Overtaken.IsZero() && state.Overtaken != before.State.Overtaken {
		events = append(events, api.Event{Kind: api.KindAction, Message: OvertakenDetail(state.Overtaken, onCollector)})
	}
	switch was, is := len(before.State.Rivals), len(state.Rivals); {
	case was == 0 && is > 0:
		message := ConflictDetail(state) + "; both are kept until it is resolved"
		events = append(events, api.Event{Kind: api.KindConflict, Message: message})
	case was > 0 && is == 0:
		events = append(events, api.Event{Kind: api.KindResolved, Message: "the conflict has ended"})
	}
	return events
}

func versionEvent(e history.Entry) api.Event {
	v := e.Version
	event := api.Event{Kind: api.KindVersion, Version: e.Number}
	switch {
	case v.Damage != "" && e.Role == history.InSlot:
		event.Kind, event.Message = api.KindDamaged, fmt.Sprintf("@%d is held as damaged: %s", e.Number, v.Damage)
	case v.Damage != "":
		event.Kind, event.Message = api.KindDamaged, fmt.Sprintf("@%d from %s is kept as evidence: %s", e.Number,
			v.Origin.Name, v.Damage)
	case v.Deleted:
		event.Message = fmt.Sprintf("@%d is a delete, from %s", e.Number, v.Origin.Name)
	case e.Role == history.Backup:
		event.Message = fmt.Sprintf("@%d recorded from the game's own .bak", e.Number)
	default:
		event.Message = fmt.Sprintf("@%d recorded, from %s", e.Number, v.Origin.Name)
	}
	return event
}

// ConflictDetail says where the other sides of a conflict come from.
func ConflictDetail(s replica.State) string {
	var names []string
	for _, v := range s.Rivals {
		names = append(names, v.Origin.Name)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 1 && s.Rivals[0].Origin.ID == s.Ours().Origin.ID && !s.HasSides() {
		return "two unrelated saves from " + names[0] + ", as after a reinstall"
	}
	return "also changed on " + strings.Join(names, ", ")
}

// OvertakenDetail describes a sent save that was kept out of the tester's slot, for either end.
func OvertakenDetail(save envelope.Hash, onCollector bool) string {
	if onCollector {
		return fmt.Sprintf("@%s was sent, but the tester had played on, so it waits in their history; --force "+
			"replaces their save", save.Short())
	}
	return fmt.Sprintf("@%s came from the collector after this save was played on, and waits in history; restore "+
		"it to use it", save.Short())
}
