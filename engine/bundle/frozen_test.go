package bundle

import (
	"slices"
	"testing"

	"savescope/engine/api"
	"savescope/engine/inspect"
)

// frozen was made by "savescope bundle", and never changes. A new format gets a new file beside it.
const frozen = "testdata/format1.zip"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *Bundle {
	t.Helper()
	b, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func TestFormat1StillOpens(t *testing.T) {
	b := open(t, frozen)
	if part := b.Verify(api.VerifyRequest{}); part.Versions == 0 || len(part.Findings) > 0 {
		t.Errorf("Verify gives %+v", part)
	}
	data, err := b.Content(inspect.Version("slot1.sav", 3))
	must(t, err)
	if string(data) != `{"gold":-50,"tick":3}`+"\n" {
		t.Errorf("slot1.sav@3 is %q", data)
	}
	history, err := b.History("slot1.sav")
	must(t, err)
	v := history.Versions
	if len(v) != 5 || v[1].Label != "before boss" || !slices.Equal(v[2].Alerts, []string{"gold is -50, outside 0.."}) ||
		!v[4].Damaged || !v[4].Current || v[0].Time.UTC().Year() != 2027 {
		t.Errorf("the versions are %+v", v)
	}
	for number, files := range map[int]int{1: 2, 2: 3, 3: 3, 4: 2} {
		save, err := b.SetVersion(inspect.Version("w1", number))
		if err != nil || len(save.Files) != files {
			t.Errorf("w1@%d has %+v, %v", number, save.Files, err)
		}
	}
	keys := &inspect.Keyring{}
	keys.Give("hunter2hunter2")
	save, err := inspect.Reader{Node: b, Keys: keys}.Fetch(inspect.Version("enc.sav", 4))
	must(t, err)
	if save.Tree == nil {
		t.Errorf("enc.sav@4 does not open: %s", save.Cause)
	}
	if cfg, err := b.Config(); err != nil || !slices.Equal(cfg.Mute, []string{"tick"}) {
		t.Errorf("the muted fields are %q, %v", cfg.Mute, err)
	}
}
