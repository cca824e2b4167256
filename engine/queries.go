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

func newQueries(
	l *lifetime, source settings.Source, reader *saves.Reader, index *saves.Index, contents *history.Contents,
) *Queries {
	loader := func(typed string) query.Loader {
		name := index.Named(typed)
		chains := contents.Reader(name)
		return func(hash envelope.Hash) ([]byte, error) {
			data, err := chains.Load(hash)
			if err != nil && !hash.IsZero() { // A labelled copy, the slot or its .bak may still have it.
				return reader.Load(name, hash)
			}
			return data, err
		}
	}
	return &Queries{lifetime: l, settings: source, reader: reader, answerer: query.NewAnswerer(loader)}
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
