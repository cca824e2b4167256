package checksum_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestAMergeRecomputesChecksumsThatDiffer(t *testing.T) {
	merge := func(g game, force bool, ours, theirs string) (checksum.Result, error) {
		return checksum.Merge(open(g(`"a":1,"b":1`)), open(g(ours)), open(g(theirs)), checksum.Options{Force: force})
	}
	withKey := func(text string) string { return md5Hex("secret" + text) }
	for _, c := range [][2]string{
		{`{"data":{GOLD},"checksum":"SUM"}`, `{GOLD}`},
		{`{"meta":{"hash":"SUM"},"data":{GOLD}}`, `{GOLD}`},
		{`{"slots":[{"id":1},{"id":2,"md5":"SUM",GOLD}]}`, `{"id":2,GOLD}`},
		{"{GOLD}\nSUM", `{GOLD}`},
	} {
		const ours, theirs, both = `"a":2,"b":1`, `"c":0,"a":1,"b":2`, `"c":0,"a":2,"b":2`
		g := covering(c[0], c[1], md5Hex)
		if result, err := merge(g, false, ours, theirs); err != nil || string(result.Data) != g(both) {
			t.Errorf("got %s (%v), want %s", result.Data, err, g(both))
		}
		_, err := merge(g, false, ours, `"a":3,"b":1`)
		clash, ok := errors.AsType[*format.ClashError](err)
		if !ok || len(clash.Paths) != 1 || !strings.HasSuffix(clash.Paths[0], "a") {
			t.Errorf("%s: a real clash gives %v", c[0], err)
		}
		g = covering(c[0], c[1], withKey)
		if _, err := merge(g, false, ours, theirs); !errors.As(err, new(*checksum.UnverifiedError)) {
			t.Errorf("%s: with a key, got %v", c[0], err)
		}
		result, err := merge(g, true, ours, theirs)
		if err != nil || string(result.Data) != strings.Replace(g(ours), ours, both, 1) {
			t.Errorf("%s: by force, got %s (%v)", c[0], result.Data, err)
		}
	}
}

func TestAMergeLeavesAloneWhatItDoesNotDisturb(t *testing.T) {
	save := func(a, b int, prefab int) checksum.Save {
		const layout = `{"a":{"n":%d,"crc":%[1]d},"b":{"n":%d,"crc":%[2]d},"prefabHash":%d}`
		return open(fmt.Sprintf(layout, a, b, prefab))
	}
	result, err := checksum.Merge(save(1, 1, 1e8), save(2, 1, 1e8), save(1, 3, 1e8), checksum.Options{})
	if want := save(2, 3, 1e8).Body.Payload; err != nil || !bytes.Equal(result.Data, want) {
		t.Errorf("got %s (%v), want %s", result.Data, err, want)
	}
	_, err = checksum.Merge(save(1, 1, 1e8), save(2, 1, 2e8), save(1, 3, 3e8), checksum.Options{Force: true})
	if !errors.As(err, new(*format.ClashError)) {
		t.Errorf("two changes to prefabHash give %v", err)
	}
}

func TestAnINIFileMergesThoughOneVersionIsTOML(t *testing.T) {
	open := func(gold, title string) checksum.Save {
		data := testkit.Gzip(t, []byte("[a]\nname = \"x\"\ngold = "+gold+"\ntitle = "+title+"\n"))
		return checksum.Open(data, new(format.Open(data, layer.Options{})), layer.Options{})
	}
	base, ini, toml := open("1", "none"), open("2", "none"), open("1", "7")
	if ini.Body.Format != "ini" || toml.Body.Format != "toml" {
		t.Fatalf("the sides are %s and %s", ini.Body.Format, toml.Body.Format)
	}
	want := open("2", "7").Body
	for _, sides := range [][2]checksum.Save{{ini, toml}, {toml, ini}} {
		merged, err := checksum.Merge(base, sides[0], sides[1], checksum.Options{})
		got := format.Open(merged.Data, layer.Options{})
		if err != nil || got.Kind() != want.Kind() || !bytes.Equal(got.Payload, want.Payload) {
			t.Errorf("the merge is %s, %q (%v)", got.Kind(), got.Payload, err)
		}
	}
}
