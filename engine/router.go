package engine

import (
	"slices"

	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/peers"
	"savescope/engine/internal/retention"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/scan"
	"savescope/engine/internal/timeline"
	"savescope/engine/internal/uploader"
	"savescope/engine/replica"
)

// router applies an input to a slot, and hands the Result to each part that has something to do about it.
// It has no state of its own.
type router struct {
	saves      *saves.Saves
	events     *eventlog.Log
	scanner    *scan.Scanner
	uploader   *uploader.Uploader
	retention  *retention.Worker
	links      *peers.Links
	withholder peers.Withholder
	timelines  *timeline.Table
	manager    *replica.Manager
	activity   *activity
}

// apply is the node's saves.ApplyFunc.
func (r *router) apply(name string, in saves.Input) saves.Result {
	r.activity.begin()
	defer r.activity.end()
	result := r.saves.Apply(name, in, r.handOn)
	if result.Changed {
		r.events.Touch()
	}
	return result
}

// handOn runs while the slot is still locked. The Manager comes last, so that a send which it starts
// finds the version's event and timeline there.
func (r *router) handOn(result saves.Result) {
	r.scanner.Handle(result)
	r.uploader.Handle(result)
	r.retention.Handle(result)
	r.links.Handle(result)
	for _, t := range result.Timelines {
		r.timelines.Set(t.Slot, t.Hash, t.Stages)
	}
	for _, e := range result.Events {
		r.events.Emit(e)
	}
	offers := result.Offers
	for _, file := range result.Present {
		released, err := r.withholder.Release(file)
		r.events.Warn(file.Slot, err)
		if released {
			offers = append(slices.Clip(offers), replica.Step{Slot: file.Slot})
		}
	}
	for _, step := range offers {
		r.manager.Offer(step)
	}
	for _, slot := range result.Ready {
		r.manager.Ready(slot)
	}
}

// onLink takes the Manager's events.
func (r *router) onLink(e replica.Event) {
	if e.Envelope.Slot != "" {
		r.activity.note()
	}
	r.timelines.Follow(e)
	r.links.Note(e)
}
