package ui

import (
	"slices"
	"strings"
	"testing"
)

// This test is not parallel, since the trees of all tests share one budget.
func TestTheScreenMakesRoomForTheNextSave(t *testing.T) {
	large := func(key string) string {
		return `{"` + key + `":[` + strings.Repeat("[0,0,0,0,0,0,0,0,0],", 30_000) + "0]}"
	}
	m := newMachine(t)
	m.save("a.sav", large("first"))
	s := m.start("max_memory=36MiB", "default_alerts=false").screen().see(`a.sav@1 `)
	m.save("b.sav", large("second"))
	m.save("c.sav", `[`+strings.Repeat("0,", 500_000)+`0]`)
	s.see(`a.sav@1 `, `b.sav local`, `c.sav local`)
	s.press("2").turnTo("Tree").see(`first`).turnTo("Changes") // the hidden tab still has the tree
	s.press("1", "j").see(`b.sav@1 `, `This is the first version`)
	s.press("j").see(`c.sav@1 `, `max_memory`)
}

func TestHexFindsTextAcrossItsParts(t *testing.T) {
	t.Parallel()
	gap := make([]byte, searchPart-3)
	data := slices.Concat(gap, []byte("FounDry"), gap, gap, []byte("fOUNDRY"))
	first, last := firstInEitherCase(data, []byte("foundry")), lastInEitherCase(data, []byte("foundry"))
	if first != len(gap) || last != len(data)-7 || lastInEitherCase(data[:len(data)-1], []byte("foundry")) != first {
		t.Errorf("found at %d and %d", first, last)
	}
}
