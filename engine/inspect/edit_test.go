package inspect_test

import (
	"encoding/base64"
	"errors"
	"strings"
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
	edit, err := change(t, data, format.Set, path, value, checksum.Options{Sidecars: sidecars})
	if err != nil {
		t.Fatal(err)
	}
	return edit
}

func change(t *testing.T, data string, op format.Op, path, value string, o checksum.Options) (inspect.Edit, error) {
	t.Helper()
	opener := new(inspect.Keyring).Opener(config.Default())
	field, err := tree.ParseField(path)
	if err != nil {
		t.Fatal(err)
	}
	target, err := opener.Target(opener.Open("a.json", "a.json", []byte(data)), op, field)
	if err != nil {
		t.Fatal(err)
	}
	return target.Edit(value, o)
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

func TestAnEditMayChangeWhatASaveLooksLike(t *testing.T) {
	letters := strings.Repeat("a", 38) // as CBOR, they are many short keys
	for _, c := range []struct {
		op                      format.Op
		save, path, value, want string
	}{
		{format.Set, "[a]\nname = \"x\"\nn = yes\n", "a.n", "3", "[a]\nname = \"x\"\nn = 3\n"},
		{format.Remove, "[a]\nname = \"x\"\nn = 3\n", "a.name", "", "[a]\nn = 3\n"},
		{format.Remove, "{\n\"a\": Vector2( 1, 2 ),\n\"b\": 1\n}", "a", "", "{\n\"b\": 1\n}"},
		{format.Set, "hello there\n", "lines[1]", "a=1", "a=1\n"},
		{format.Set, "\x81\xa7version\xa3Ann", "version", letters, "\x81\xa7version\xd9\x26" + letters},
		{format.Set, `return {a="[1]"}`, "a", `"Bob"`, `return {a="Bob"}`},
	} {
		if edit, err := change(t, c.save, c.op, c.path, c.value, checksum.Options{}); string(edit.Data) != c.want {
			t.Errorf("%s in %q gives %q (%v), want %q", c.path, c.save, edit.Data, err, c.want)
		}
	}
}

func TestARefusalHasItsReason(t *testing.T) {
	for _, c := range []struct {
		op                      format.Op
		save, path, value, want string
	}{
		{format.Remove, "{\"a\":1}\n{\"a\":2}\n", "[0]", "", "known only by its content, but as json"},
		{format.Set, "hello there\n", "lines[1]", `{"a":`, "JSON"},
		{format.Remove, "note\n{gold=100", "lines[1]", "", "would not open: Lua ends early"},
		{format.Remove, "note\n<save gold='100' hp='5' name", "lines[1]", "", "would not open: XML ends early"},
		{format.Set, `return {a="[1]"}`, "a", "7", "it holds a document"},
		{format.Set, `{"a":{"$id":"1"},"b":{"$ref":"1"}}`, "a", "null", "lack the object 1"},
		{format.Add, `{"a":{"$id":"1"}}`, "b", `{"$id":"1"}`, "the $id 1"},
	} {
		edit, err := change(t, c.save, c.op, c.path, c.value, checksum.Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s in %q gives %q (%v), want %q", c.path, c.save, edit.Data, err, c.want)
		}
	}
}

func TestADigestInHexIsNoPartOfTheBase64BeforeIt(t *testing.T) {
	signed := func(json string) string {
		text := base64.StdEncoding.EncodeToString([]byte(json))
		return text + envelope.Sum([]byte(text)).String()
	}
	for _, values := range [][2]string{{"1", "1234"}, {"1234", "12"}, {"12", "123"}} { // each length of padding
		edit := setField(t, signed(`{"gold":`+values[0]+`}`), "gold", values[1])
		if want := signed(`{"gold":` + values[1] + `}`); string(edit.Data) != want {
			t.Errorf("the save is %s, want %s", edit.Data, want)
		}
	}
}

func TestATailAfterLuaTakesForce(t *testing.T) {
	const tail = "\n9f2c81d7e3a4b5c6f718293a4b5c6d7e\n"
	for _, path := range []string{"gold", "lua.gold"} {
		_, err := change(t, "return {gold=5}"+tail, format.Set, path, "99", checksum.Options{})
		if !errors.As(err, new(*checksum.UnverifiedError)) {
			t.Errorf("with no force, %s gives %v", path, err)
		}
		edit, err := change(t, "return {gold=5}"+tail, format.Set, path, "99", checksum.Options{Force: true})
		if string(edit.Data) != "return {gold=99}"+tail {
			t.Errorf("%s gives %q (%v)", path, edit.Data, err)
		}
	}
}
