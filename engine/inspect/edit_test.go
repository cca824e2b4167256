package inspect_test

import (
	"testing"

	"savescope/engine/checksum"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/inspect"
	"savescope/engine/tree"
)

func setField(t *testing.T, data, path, value string, sidecars ...checksum.Sidecar) inspect.Edit {
	t.Helper()
	opener := new(inspect.Keyring).Opener(config.Default())
	field, err := tree.ParseField(path)
	if err != nil {
		t.Fatal(err)
	}
	target, err := opener.Target(opener.Open("a.json", "a.json", []byte(data)), format.Set, field)
	if err != nil {
		t.Fatal(err)
	}
	edit, err := target.Edit(value, checksum.Options{Sidecars: sidecars})
	if err != nil {
		t.Fatal(err)
	}
	return edit
}

func TestSetChangesOnlyTheValueAndItsChecksum(t *testing.T) {
	const before, after = `{ "hp":  1, "mp": 2 }`, `{ "hp":  50, "mp": 2 }`
	digest := func(text string) string { return envelope.Sum([]byte(text)).String() }
	edit := setField(t, before, "hp", "50", checksum.Sidecar{Name: "a.json.sha256", Data: []byte(digest(before))})
	if string(edit.Data) != after || edit.New.Text != "50" {
		t.Errorf("the save is %s, and the value %s", edit.Data, edit.New.Text)
	}
	if len(edit.Sidecars) != 1 || string(edit.Sidecars[0].Data) != digest(after) {
		t.Errorf("the sidecars are %s", edit.Sidecars)
	}
}

func TestSettingTheSameValueGivesNothingToWrite(t *testing.T) {
	if edit := setField(t, `{"hp":1}`, "hp", "1"); edit.Data != nil || edit.New.Text != "1" {
		t.Errorf("got %+v", edit)
	}
}
