package bundle

import (
	"context"
	"slices"

	"savescope/engine/api"
	"savescope/engine/query"
)

// Timeline lists the versions of each slot in a scope, in order of name.
func (b *Bundle) Timeline(req api.TimelineRequest) (histories []api.History, _ error) {
	slots := b.within(req.Scope)
	if len(slots) == 0 {
		return nil, noSlot(req.Scope)
	}
	for _, s := range slots {
		h := query.Last(s.history, req.Last)
		histories = append(histories, api.History{Slot: h.Slot, Versions: slices.Clone(h.Versions)})
	}
	return histories, nil
}

// Answer looks into a batch of versions.
func (b *Bundle) Answer(ctx context.Context, q api.Query) (api.Results, error) {
	return b.answerer.Answer(ctx, b.config, q)
}
