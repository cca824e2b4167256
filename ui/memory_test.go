package ui

import (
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
