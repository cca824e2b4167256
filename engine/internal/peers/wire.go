package peers

import (
	"fmt"

	"savescope/engine/api"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/timeline"
	"savescope/engine/replica"
)

// mapCells is how many parts of a file the map of a delta shows.
const mapCells = 64

// wireOf describes the envelope in an event.
func wireOf(event replica.Event, s *settings.Settings) *api.Wire {
	e := event.Envelope
	w := &api.Wire{
		Direction: api.Out, Type: e.Type.String(), Channel: e.Channel.String(), Topic: e.Topic, Sequence: e.Sequence,
		Epoch: fmt.Sprintf("%016x", e.Epoch), Stamped: e.Time, Bytes: event.Bytes,
		PayloadBytes: len(e.Payload), Size: e.Size,
		Encoding: e.Encoding, PayloadHash: e.PayloadHash, BaseHash: e.BaseHash, ResultHash: e.ResultHash,
		Vector: e.Vector.String(), Origin: e.Origin.Name, HistoryOnly: e.HistoryOnly, Reason: string(e.Reason),
		Staged: e.Staged, ElapsedMS: timeline.Millis(event.Elapsed),
	}
	if event.Kind == replica.Received {
		w.Direction = api.In
	}
	if e.Type != envelope.Diff {
		return w
	}
	// A delta that cannot be read has no map; the Reconciler has said what is wrong with it.
	layered, size, limit := delta.Layered{Options: s.Layers}, e.Size, s.MaxFileSize.Bytes
	if e.Encoding == layered.Name() {
		if head, err := delta.ReadLayered(e.Payload); err == nil {
			w.Layers, size, limit = head.Layers, head.PayloadSize, s.Layers.PayloadLimit()
		}
	}
	if codec, err := delta.Find(e.Encoding, layered); err == nil && size > 0 && size <= limit {
		if spans, err := codec.Spans(e.Payload, size); err == nil {
			w.Map, w.MapSize = deltaMap(spans, size), size
		}
	}
	return w
}

func deltaMap(spans []delta.Span, size int64) string {
	var carried [mapCells]int64
	for _, s := range spans {
		// Offsets are scaled so that every cell is size long. A deletion counts as one byte.
		from := min(int64(s.Offset), size-1) * mapCells
		to := min(from+int64(max(s.Length, 1))*mapCells, size*mapCells)
		for cell := from / size; cell*size < to; cell++ {
			carried[cell] += min(to, (cell+1)*size) - max(from, cell*size)
		}
	}
	digits := make([]byte, mapCells)
	for i, n := range carried {
		digits[i] = '0' + byte(min(8, (8*n+size-1)/size))
	}
	return string(digits)
}
