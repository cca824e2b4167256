//go:build linux

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestOpaqueBytesArePrintedOnlyUpToABound(t *testing.T) {
	t.Parallel()
	w, blob := newWorld(t), strings.Repeat("\x00\xfe", 600_000)+"THE END"
	must(t, save(w.path("blob.sav"), blob))
	must(t, save(w.path("zeros.sav"), string(make([]byte, len(blob)))))
	must(t, save(w.path("blob.zip"), string(asZip(1)(t, []byte(blob)))))
	for _, c := range []struct{ args, note, whole string }{
		{"inspect blob.sav", `^# the other 1.1 MB are left out; --all-bytes prints them`, "THE END"},
		{
			"inspect blob.zip", `<1200007 B> 00 fe .*… \(the other 1.2 MB are left out; --all-bytes`,
			fmt.Sprintf("% x", blob),
		},
		{
			"inspect blob.zip --json", `"\$bytes": 1200007,\s+"\$start": "AP4A.*\s+.*--all-bytes`,
			base64.StdEncoding.EncodeToString([]byte(blob)),
		},
		{"diff zeros.sav blob.sav --json", `"\$bytes": 1200006`, base64.StdEncoding.EncodeToString([]byte(blob[1:]))},
	} {
		out, err := w.output(strings.Fields(c.args)...)
		must(t, err)
		if len(out) > 400_000 || matches(out, c.note) != nil {
			t.Errorf("%s printed %d bytes, ending in %s", c.args, len(out), out[max(0, len(out)-500):])
		}
		out, err = w.output(append(strings.Fields(c.args), "--all-bytes")...)
		must(t, err)
		if !strings.Contains(out, c.whole) {
			t.Errorf("%s --all-bytes left some out", c.args)
		}
	}
}

func TestASoundSaveThatCompressesWellCanStillBeOpened(t *testing.T) {
	t.Parallel()
	w, plain := newWorld(t), `{"hp":7,"pad":0`+strings.Repeat(" ", 17<<20)+"}"
	run := func(pattern string, args ...string) {
		t.Helper()
		out, _ := w.command(args...).CombinedOutput() // the pattern says how it ended
		must(t, matches(string(out), pattern))
	}
	must(t, save(w.path("a/slot.sav"), string(asGzip(t, []byte(plain)))))
	run(`.`, "id", "a")
	run(`past max_expansion; raise .*"savescope config DIR max_expansion VALUE"`, "inspect",
		"a/slot.sav", "--path", "hp")
	run(`^wrote `, "unpack", "a/slot.sav", "-o", "plain.json")
	if got, err := os.ReadFile(w.path("plain.json")); string(got) != plain {
		t.Errorf("unpack gave %d bytes: %v", len(got), err)
	}
	run(``, "config", "a", "max_expansion", "5000")
	run(`\A7$`, "inspect", "a/slot.sav", "--path", "hp")
	run(``, "config", "a", "max_payload_size", "1MiB")
	run(`past max_payload_size; raise that setting`, "unpack", "a/slot.sav", "-o", "other.json")
}

func TestDeepNestingIsNotIndentedInJSON(t *testing.T) {
	t.Parallel()
	w, chain := newWorld(t), strings.Repeat("[", 500)+strings.Repeat("]", 500)
	deep := "[" + strings.Repeat(chain+",", 600) + "0]"
	must(t, save(w.path("deep.sav"), deep))
	out, err := w.output("inspect", "deep.sav", "--json")
	must(t, err)
	if !strings.Contains(out, deep) {
		t.Errorf("%d bytes of JSON became %d", len(deep), len(out))
	}
}
