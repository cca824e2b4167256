package engine

import (
	"testing"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/layer"
)

func TestFindByNumberOrHash(t *testing.T) {
	h := api.History{Slot: save, Versions: []api.Version{
		{Version: 2, SHA256: envelope.Hash{0xab, 0xcd, 0xef, 1}},
		{Version: 5, SHA256: envelope.Hash{0xab, 0xcd, 0xef, 2}}, {Version: 6, Deleted: true},
		{Version: 7, SHA256: envelope.Hash{0xab, 0xcd, 0xef, 1}}, {Version: 8, SHA256: envelope.Hash{0, 0, 5}},
	}}
	for ref, want := range map[string]int{"5": 5, "ABCDEF01": 7, "000005": 5, "00000500a": 0, "000000": 0} {
		v, err := h.Find(ref)
		equal(t, ref, v.Version, want)
		equal(t, "whether it is found", err == nil, want > 0)
	}
	for ref, want := range map[string]string{
		"abcdef": "more than one", "3": "@2 and @5", "9": "@2 to @8", "abcd": "of @7", "": "@2 to @8",
	} {
		_, err := h.Find(ref)
		fails(t, err, want)
	}
	_, err := api.History{}.Find("1")
	fails(t, err, "it has none")
}

// part gives two nodes a conflict.
func part(a, b *machine, ours, theirs string) {
	a.configure(trusts())
	a.write(save, ours)
	b.write(save, theirs)
	a.configure(trusts("b"))
}

// merge joins the sides of a conflict from the versions that History marks.
func (m *machine) merge() *api.Merged {
	m.t.Helper()
	var docs [3]*format.Document
	var hashes [3]envelope.Hash
	for _, v := range m.versions(save) {
		for i, is := range []bool{v.Ancestor, v.Current, v.Conflict} {
			if is {
				docs[i], hashes[i] = new(format.Open(must(m.Content(at(save, v.Version)))(m.t), layer.Options{})),
					v.SHA256
			}
		}
	}
	if docs[0] == nil {
		return nil
	}
	return &api.Merged{Data: must(format.Merge(docs[0], docs[1], docs[2]))(m.t), Ours: hashes[1], Theirs: hashes[2]}
}

func TestAMergeEndsTheConflictOnBothNodes(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, `{"a":1,"b":1}`)
		part(a, b, `{"a":2,"b":1}`, `{"a":1,"b":2}`)
		stale := a.merge()
		b.write(save, `{"a":1,"b":3}`)
		_, err := a.Resolve(api.ResolveRequest{Slot: save, Merged: stale})
		fails(t, err, "a side has changed")
		must(a.Resolve(api.ResolveRequest{Slot: save, Merged: a.merge()}))(t)
		for _, m := range []*machine{a, b} {
			m.holds(save, `{"a":2,"b":3}`)
			m.is(save, api.Synced)
		}
	})
}

func TestAMergeAfterOursWasKeptStartsFromOurs(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, `{"a":1,"b":1}`)
		part(a, b, `{"a":2,"b":1}`, `{"a":3,"b":1}`)
		must(a.Resolve(api.ResolveRequest{Slot: save, Keep: "ours"}))(t)
		part(a, b, `{"a":3,"b":1}`, `{"a":2,"b":2}`)
		for _, m := range []*machine{a, b} {
			equal(t, "the merge", string(m.merge().Data), `{"a":3,"b":2}`)
		}
	})
}

func TestAnOlderVersionDoesNotStandInForAPrunedAncestor(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, `{"a":1,"b":1}`, `{"a":2,"b":1}`)
		must(a.Label(api.LabelRequest{Version: at(save, 1), Text: "start"}))(t)
		a.configure(trusts(), budget("1 B"))
		a.write(save, `{"a":1,"b":1,"c":1}`)
		b.write(save, `{"a":2,"b":2}`)
		tended()
		a.configure(trusts("b"))
		a.is(save, api.Conflict)
		equal(t, "the merge", a.merge(), nil)
		equal(t, "the peer's merge", string(b.merge().Data), `{"a":1,"b":2,"c":1}`)
	})
}
