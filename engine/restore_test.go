package engine

import (
	"os"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

func (m *machine) restoreFrom(from api.Source) api.Restored {
	m.t.Helper()
	result := must(m.Restore(api.RestoreRequest{From: from}))(m.t)
	pass(0)
	return result
}

func TestRestoreSyncsAndCanBeUndone(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one, two)
		want := api.Restored{
			From: api.Source{Slot: save, Companion: ".bak"}, SHA256: envelope.Sum([]byte(one)),
			Size: int64(len(one)), Replaces: 2,
		}
		preview := must(b.Restore(api.RestoreRequest{From: api.Source{Slot: save}, DryRun: true}))(t)
		equal(t, "the preview", preview, want)
		b.holds(save, two)

		want.Version = 3
		equal(t, "the result", must(b.Restore(api.RestoreRequest{From: preview.From, Expect: preview.SHA256}))(t), want)
		pass(0)
		a.holds(save, one)

		_, err := b.Restore(api.RestoreRequest{From: preview.From, Expect: preview.SHA256})
		fails(t, err, "changed since the preview")
		b.restoreFrom(api.Source{Slot: save})
		a.holds(save, two)
		a.remembers(save, one, two, one, two)
	})
}

func TestRestoreFromANamedSource(t *testing.T) {
	hash := envelope.Sum([]byte(one))
	for from, want := range map[api.Source]string{
		{Slot: save, Version: "1"}:                           one,
		{Slot: save, Version: strings.ToUpper(hash.Short())}: one,
		{Slot: save, Companion: "_old"}:                      four,
		{Slot: save + "_old"}:                                four,
	} {
		t.Run(from.String(), func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a := w.alone()
				a.write(save, one, two)
				a.write(save+"_old", four)
				a.restoreFrom(from)
				a.holds(save, want)
				a.holds(save+".bak", two)
				equal(t, "the second time changing nothing", a.restoreFrom(from).Same, true)
				a.remembers(save, one, two, want)
			})
		})
	}
}

func TestRestoreChoosesBetweenBackupAndHistory(t *testing.T) {
	const gone = "(gone)"
	for name, c := range map[string]struct{ backup, slot, want, note string }{
		"the version before":   {two, three, two, ""},
		"a save never seen":    {four, three, four, ""},
		"no .bak":              {"", three, two, "there is no .bak"},
		"an older .bak":        {one, three, two, "newer than .bak"},
		"a copy of the slot":   {three, three, two, "same as the slot"},
		"the slot is damaged":  {two, cut, three, "newer than .bak"},
		"the slot has gone":    {two, gone, three, "newer than .bak"},
		"gone, and in its bak": {three, gone, three, ""},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a := w.alone()
				a.write(save, one, two, three)
				if c.backup != "" {
					a.write(save+".bak", c.backup)
				}
				a.write(save, c.slot)
				if c.slot == gone {
					a.remove(save)
				}
				result := a.restoreFrom(api.Source{Slot: save})
				a.holds(save, c.want)
				says(t, result.Note, c.note)
				equal(t, "its coming from .bak", result.From.Companion == ".bak", c.note == "")
				if c.slot != three {
					a.holds(save+".bak", c.backup)
				}
			})
		})
	}
}

func TestRestorePassesOverABackupFromBeforeTheNode(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.machine("a")
		a.put(save+".bak", four)
		a.reachThePresent(save + ".bak")
		a.start().write(save, one, two)
		says(t, a.restoreFrom(api.Source{Slot: save}).Note, "newer than .bak")
		a.remembers(save, one, two, four, one)
	})
}

// reachThePresent moves the bubble's clock to an hour after a file was written.
func (m *machine) reachThePresent(name string) {
	pass(time.Until(must(os.Stat(m.path(name)))(m.t).ModTime()) + time.Hour)
}

func TestRestoreSaysWhyItCannot(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.write("only.sav", one)
		a.write(save, one, two)
		a.write(save+".bak", cut)
		for from, want := range map[api.Source]string{
			{
				Slot: save,
			}: `slot1.sav.bak is damaged (JSON ends early at byte 9); "savescope history`,
			{Slot: "only.sav"}:                 "no earlier good version",
			{Slot: "absent.sav"}:               "there is no slot absent.sav",
			{}:                                 "name a slot",
			{Slot: "../x"}:                     "inside the folder",
			{Slot: save, Version: "9"}:         "@1 to @2",
			{Slot: save, Companion: "_old"}:    "does not exist",
			{Slot: save, Companion: "/../../"}: "no companion",
		} {
			_, err := a.Restore(api.RestoreRequest{From: from})
			fails(t, err, want)
		}
		a.holds(save, two)
		a.hasSlots("only.sav", save)
	})
}

func TestRestoreDoesNotClaimThatAnUnreadSlotIsUnchanged(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone(set("max_file_size", "20"))
		a.write(save, one, one+two)
		_, err := a.Restore(api.RestoreRequest{From: api.Source{Slot: save, Version: "1"}})
		fails(t, err, "max_file_size")
		a.holds(save, one+two)
	})
}

func TestRestoredDamageIsHeldBack(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one, cut)
		pass(whole.DamageQuiet)
		a.write(save, two)
		says(t, b.restoreFrom(api.Source{Slot: save, Version: "2"}).Note, "damaged")
		pass(time.Minute)
		b.holds(save, cut)
		b.is(save, api.Damaged)
		a.holds(save, two)
	})
}

func TestFailedWriteStopsShowingAtTheNextSave(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.write(save, one, two)
		obstacle := slotTemp + "/x"
		a.put(obstacle, "")
		_, err := a.Restore(api.RestoreRequest{From: api.Source{Slot: save}})
		fails(t, err, "restore slot1.sav")
		a.holds(save, two)
		says(t, a.is(save, api.Failing).Detail, "cannot keep a new version")
		testkit.Must(t, os.RemoveAll(a.path(slotTemp)))
		a.write(save, three)
		a.is(save, api.Local)
	})
}

func TestVersionNumberWinsOverAHash(t *testing.T) {
	h := api.History{Slot: save, Versions: []api.Version{
		{Version: 1, SHA256: envelope.Hash{0x12, 0x34, 0x56, 0x01}},
		{Version: 2, SHA256: envelope.Hash{0x12, 0x34, 0x56, 0x02}},
		{Version: 123456, SHA256: envelope.Hash{0xab, 0xcd, 0xef}},
	}}
	equal(t, "@123456", must(h.Find("123456"))(t).Version, 123456)
	equal(t, "@12345602", must(h.Find("12345602"))(t).Version, 2)
	_, err := h.Find("1234560")
	fails(t, err, "more than one")
	_, err = h.Find("abcde")
	fails(t, err, "no version")
}
