package engine

import (
	"context"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/query"
)

// Queries is the part of a Node that a query.Runner asks.
type Queries struct {
	lifetime *lifetime
	settings settings.Source
	reader   *saves.Reader
	answerer *query.Answerer
}

// Timeline lists the versions of each slot in a scope, in order of name.
func (q *Queries) Timeline(req api.TimelineRequest) ([]api.History, error) {
	return call(q.lifetime, func() ([]api.History, error) {
		histories, err := q.reader.Timeline(req.Scope)
		for i, h := range histories {
			histories[i] = query.Last(h, req.Last)
		}
		return histories, err
	})
}

// Answer looks into a batch of versions.
func (q *Queries) Answer(ctx context.Context, req api.Query) (api.Results, error) {
	answer := func(ctx context.Context, req api.Query) (api.Results, error) {
		return q.answerer.Answer(ctx, q.settings().Config, req)
	}
	return callWaiting(ctx, q.lifetime, answer, req)
}

// storedVersions reads history for queries, past the cache that the sync path uses.
type storedVersions struct {
	reader   *saves.Reader
	index    *saves.Index
	contents *history.Contents
}

func (s storedVersions) loader(typed string) query.Loader {
	name := s.index.Named(typed)
	chains := s.contents.Reader(name)
	return func(hash envelope.Hash) ([]byte, error) {
		data, err := chains.Load(hash)
		if err != nil && !hash.IsZero() { // A labelled copy, the slot or its .bak may still have it.
			return s.reader.Load(name, hash)
		}
		return data, err
	}
}
