package history

import (
	"errors"
	"testing"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

func TestAnEditThatFailsTakesItsOwnBatchWithItAndNoOther(t *testing.T) {
	s, err := Open(t.TempDir(), 0)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, s.Close()) }()
	refused := errors.New("refused")
	var batches []batch
	for slot, result := range map[string]error{"a": nil, "b": refused, "c": nil} {
		put := func(e *edit) error { return errors.Join(e.putEntry(Entry{Number: 1}), result) }
		sound := func(e *edit) error { return e.putEntry(Entry{Number: 1}) }
		edits := []*edit{{slot: "with " + slot, fn: sound}, {slot: slot, fn: put}}
		batches = append(batches, batch{edits, make(chan error, 1)})
	}
	s.committer.commitTogether(batches)
	for _, b := range batches {
		e, want := b.edits[0], 1
		if e.slot == "with b" {
			want = 0
		}
		err := <-b.done
		stored, recountErr := s.Counter.Recount(e.slot)
		testkit.Must(t, recountErr)
		if (err == nil) != (want == 1) || stored.Versions != want || s.Counter.Usage(e.slot) != stored {
			t.Errorf("%s: %v, with %+v stored and %+v counted", e.slot, err, stored, s.Counter.Usage(e.slot))
		}
	}
}

func TestALargeSaveStaysCachedAmongSmallOnesUntilTheNodeIsIdle(t *testing.T) {
	var c cache
	large, small := envelope.Hash{1}, envelope.Hash{2}
	c.put("large", large, make([]byte, cacheBudget+1))
	c.put("small", small, []byte("{}"))
	if _, ok := c.get("large", large); !ok {
		t.Error("the small save pushed the large one out")
	}
	c.trim()
	_, hasLarge := c.get("large", large)
	if _, hasSmall := c.get("small", small); hasLarge || !hasSmall {
		t.Errorf("when idle it holds the large save: %t, the small: %t", hasLarge, hasSmall)
	}
}
