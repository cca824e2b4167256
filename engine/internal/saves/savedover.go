package saves

import (
	"errors"

	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/overwrite"
	"savescope/engine/layer"
)

const (
	// VersionsCompared is how many recent versions show how a slot's fields behave.
	VersionsCompared = 8
	// versionsSearched bounds the search for the last version that the game saved here.
	versionsSearched = 1000
	// largestCompared is the largest payload that is compared by field. Trees take several times that.
	largestCompared = 16 << 20
)

// savedOver decides whether a game's save was made over a peer's version that the game never loaded.
// Only the first save after such a version pays for it.
type savedOver struct {
	store  History
	layers layer.Options
	slot   string
	err    error // from loading
}

// check takes the id of the play in which the save was made, if that is known. If the game did save over the received
// version, it returns the vector of the one that it had loaded, which is empty where that is not known.
func (s *savedOver) check(received history.Received, play string, data []byte) (loaded envelope.Vector, over bool) {
	if play != "" && play != received.Play { // the game started after the version came
		return nil, false
	}
	lineage, err := s.store.Lineage(s.slot, received.Number, versionsSearched)
	s.err = err
	if len(lineage) == 0 || lineage[0].Number != received.Number || !lineage[0].Written {
		return nil, false
	}
	// The game may have loaded anything that the slot has had since its own last save.
	var entries []history.Entry
	var earlier []overwrite.Earlier
	loadable := true
	for i, e := range lineage[1:] {
		if i < VersionsCompared || loadable && (!e.Written || i == len(lineage)-2) {
			entries = append(entries, e)
			earlier = append(earlier, overwrite.Earlier{
				Open: func() overwrite.Save { return s.load(e) }, Loadable: loadable,
			})
		}
		loadable = loadable && e.Written
		// What came before a new game, a conflict or a restore does not show how fields behave in play.
		if i+2 < len(lineage) && !playedOn(e, lineage[i+2]) {
			break
		}
	}
	verdict, at := overwrite.Judge(s.open(data), s.load(lineage[0]), earlier)
	if at >= 0 {
		loaded = entries[at].Version.Vector
	}
	return loaded, verdict == overwrite.ClearlyUndoes || play != "" && verdict != overwrite.Follows
}

func playedOn(e, from history.Entry) bool {
	return e.Version.Vector.Covers(from.Version.Vector) && (!e.Written || e.Received)
}

func (s *savedOver) load(e history.Entry) overwrite.Save {
	data, err := s.store.LoadUncached(s.slot, e.Version.Hash)
	s.err = errors.Join(s.err, err)
	return s.open(data)
}

func (s *savedOver) open(data []byte) overwrite.Save {
	if data == nil || len(data) > largestCompared {
		return overwrite.Save{Payload: data}
	}
	layers := s.layers
	layers.MaxPayload = min(layers.PayloadLimit(), largestCompared)
	doc := format.Open(data, layers)
	return overwrite.Save{Tree: doc.Fields(), Payload: doc.Payload}
}
