package ui

import (
	"testing"

	"savescope/engine/config"
	"savescope/ui/control"
)

func TestTheScreenShowsWarningsAboutSettings(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("slot.sav", `{"gold":1}`)
	s := m.start("mute=glod").screen().see(`warning: mute: glod matches nothing in any save; the nearest field is gold`)
	_, err := control.Configure.Call(t.Context(), m.node, control.ConfigureRequest{
		Changes: []config.Setting{{Key: "quota", Value: "5 GiB"}},
	})
	check(t, err)
	s.see(`warning 1 of 2`)
	_, err = control.Configure.Call(t.Context(), m.node, control.ConfigureRequest{
		Changes: []config.Setting{{Key: "quota", Value: "1 GiB"}, {Key: "mute", Value: "gold"}},
	})
	check(t, err)
	s.see(`!warning`)
}

func TestTheScreenLabelsTheSaveThatWasNewestWhenAsked(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("b.dat", "\x01\x02\xff1")
	s := m.start().screen().see(`b.dat@1`)
	m.save("b.dat", "\x01\x02\xff2")
	s.press("L", "just made", "enter").see(`b.dat@2.*just made`)

	m.save("b.dat", `{"gold":3}`)
	s.see(`b.dat@3`, `!writing`).press("L").see(`label for b.dat@3`)
	m.save("b.dat", `{"gold":4}`)
	s.see(`b.dat@4`).press("before that", "enter").see(`b.dat@3.*before that`)
}
