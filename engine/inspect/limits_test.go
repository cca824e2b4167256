package inspect_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"savescope/engine/config"
	"savescope/engine/delta"
	"savescope/engine/inspect"
)

func withMemory(bytes int64) config.Config {
	cfg := config.Default()
	cfg.MaxMemory.Bytes = bytes
	return cfg
}

func compared(cfg config.Config, before, after []byte) inspect.Comparison {
	o := new(inspect.Keyring).Opener(cfg)
	return inspect.Compare(o.Open("a", "before", before), o.Open("a", "after", after))
}

func TestADecodersOutputIsWithinMaxMemory(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for name, args := range map[string][]string{
		"bytes": {"flood"},
		"tree":  {"print", "[", strings.Repeat("0,", 30_000), "0]"},
	} {
		cfg := withMemory(1 << 20)
		cfg.Decoders = []config.Decoder{{Glob: "*", Command: append([]string{self, asDecoder}, args...)}}
		save := new(inspect.Keyring).Opener(cfg).Open("slot.dat", "slot", []byte("HP7"))
		if save.Tree != nil || save.Damaged() || !strings.Contains(save.Cause, "max_memory") {
			t.Errorf("its %s: %q", name, save.Cause)
		}
	}
}

func TestAComparisonSaysWhenItListsAWholeListAsOneChange(t *testing.T) {
	list := func(value string) []byte { return []byte(`{"map":[` + strings.Repeat(value+",", 20_000) + "0]}") }
	c := compared(withMemory(32<<20), list("1"), list("2"))
	if len(c.Changes) != 1 || c.Changes[0].Path != "map" || !strings.Contains(c.Summary(), "raise max_memory") {
		t.Errorf("got %s", c.Summary())
	}
	if c = compared(withMemory(64<<20), list("1"), list("2")); len(c.Changes) != 20_000 || c.Limited() {
		t.Errorf("with more memory: %s", c.Summary())
	}
}

func TestRangesOfBytesAreBoundedAndCoverEveryChange(t *testing.T) {
	zeros, dotted := make([]byte, 3<<20), bytes.Repeat([]byte("\x00\x00\x00\x00\x00\x00\x00\xff"), 3<<17)
	spans, err := compared(config.Default(), zeros, dotted).Ranges()
	if last := spans[len(spans)-1]; err != nil || len(spans) > 1<<18 || last.Offset+last.Length != len(dotted) {
		t.Errorf("%d ranges, of which the last is %v: %v", len(spans), last, err)
	}
	longer := slices.Concat(zeros[:100], []byte{1}, zeros[:5000], []byte{2}, zeros[5100:])
	spans, err = compared(withMemory(8<<20), zeros, longer).Ranges()
	if want := []delta.Span{{Offset: 100, Length: 5002}}; err != nil || !slices.Equal(spans, want) {
		t.Errorf("with no memory for a delta: %v, %v", spans, err)
	}
}

func TestAFileThatStaysWrappedIsComparedWithTheOtherFile(t *testing.T) {
	packed := func(size int) []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, err := w.Write(make([]byte, size))
		if err = errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	cfg := config.Default()
	cfg.MaxPayloadSize.Bytes = 100_000
	opens, refused := packed(50_000), packed(200_000)
	for _, files := range [][2][]byte{{opens, refused}, {refused, opens}} {
		size := compared(cfg, files[0], files[1]).ByteChanges()[0]
		if size.Old.Text != strconv.Itoa(len(files[0])) || size.New.Text != strconv.Itoa(len(files[1])) {
			t.Errorf("files of %d and %d bytes: %s → %s", len(files[0]), len(files[1]), size.Old.Text, size.New.Text)
		}
	}
}
