package bundle

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/inspect"
)

// parts are the entries of a bundle, for a test to change.
type parts struct {
	mark, contents, index string
	extra                 int // The number of entries to add.
}

func frozenParts(t *testing.T) parts {
	archive, err := zip.OpenReader(frozen)
	must(t, err)
	entry := func(name string) string {
		data, err := fs.ReadFile(archive, name)
		must(t, err)
		return string(data)
	}
	p := parts{mark: entry(markEntry), contents: entry(contentsEntry), index: entry(indexEntry)}
	must(t, archive.Close())
	return p
}

func (p parts) write(t *testing.T) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	add := func(name, text string, method uint16) {
		out, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		must(t, err)
		_, err = out.Write([]byte(text))
		must(t, err)
	}
	add(markEntry, p.mark, zip.Store)
	add(contentsEntry, p.contents, zip.Store)
	add(indexEntry, p.index, zip.Deflate)
	for i := range p.extra {
		add(fmt.Sprint("extra", i), "", zip.Store)
	}
	must(t, archive.Close())
	return writeTemp(t, file.Bytes())
}

func writeTemp(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "bug.zip")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func replacing(old, with string) func(*parts) {
	return func(p *parts) { p.index = strings.ReplaceAll(p.index, old, with) }
}

// addingContents adds contents of one stored byte each.
func addingContents(count int, size int64, isDelta bool) func(*parts) {
	return func(p *parts) {
		for i := range count {
			const line = `{"content":{"sha256":"%s","size":%d,"stored":1,"delta":%t}}` + "\n"
			p.index += fmt.Sprintf(line, envelope.Sum(fmt.Append(nil, i)), size, isDelta)
			p.contents += "x"
		}
	}
}

func repeatingALargeVersion(p *parts) {
	addingContents(1, maxContentSize, false)(p)
	p.index += `{"slot":{"name":"large","state":"local"}}` + "\n"
	for i := range 100 {
		const line = `{"version":{"number":%d,"sha256":"%s","size":%d}}` + "\n"
		p.index += fmt.Sprintf(line, i+1, envelope.Sum([]byte("0")), maxContentSize)
	}
}

func TestABadBundleIsRefusedWhenItIsOpened(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*parts)
		want   string
	}{
		{"a newer format", func(p *parts) { p.mark = `{"format":2}` }, "in format 2; upgrade"},
		{"no format", func(p *parts) { p.mark = `{}` }, "does not name its format"},
		{"a name above the folder", replacing(`"slot1.sav"`, `"../slot1.sav"`), "inside the folder"},
		{"an absolute name", replacing(`"slot1.sav"`, `"/tmp/slot1.sav"`), "inside the folder"},
		{"a set above the folder", replacing(`"name":"w1",`, `"name":"..",`), "inside the folder"},
		{"a hidden file in a set", replacing(`w1/a.dat`, `w1/.git/config`), "hidden file"},
		{"names that differ by case", replacing(`"enc.sav"`, `"SLOT1.sav"`), "two slots"},
		{"another's file in a set", replacing(`{"slot":"w1/a.dat"`, `{"slot":"enc.sav"`), "no file of w1"},
		{"a change with no version", replacing(`"op":"add","version":1`, `"op":"add","version":9`), "a change that"},
		{"versions out of order", replacing(`"number":3`, `"number":1`), "out of order"},
		{"a long label", replacing("before boss", strings.Repeat("x", maxText+1)), "past their limit"},
		{"a decoder", func(p *parts) { p.index += `{"decoder":{"command":"x"}}` }, "no record of this format"},
		{"no slots", func(p *parts) { p.index = "" }, "no slots"},
		{"short contents", func(p *parts) { p.contents = p.contents[:100] }, "wrong length"},
		{"a huge version", addingContents(1, maxContentSize+1, false), "limit of 256 MiB"},
		{"a long chain", addingContents(maxChain+1, 10, true), "limit of 32 deltas"},
		{"many large versions", addingContents(100, maxContentSize, false), "20000 times its size"},
		{"one large version many times", repeatingALargeVersion, "20000 times its size"},
		{"an index that expands", func(p *parts) { p.index += strings.Repeat(" ", 4<<20) }, "100 times"},
		{"many entries", func(p *parts) { p.extra = 10_000 }, "too many entries"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := frozenParts(t)
			c.change(&p)
			if _, err := Open(p.write(t)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("Open gives %v, want %q", err, c.want)
			}
		})
	}
}

func TestABundleSetsNothingButWhatIsShown(t *testing.T) {
	p := frozenParts(t)
	p.mark = `{"format":1,"decoder":[{"slot":"*","command":["x"]}],"max_memory":"1TB"}`
	p.index += `{"mute":"gold","decoder":[{"slot":"*","command":["x"]}],"password_file":"x"}`
	got, err := open(t, p.write(t)).Config()
	must(t, err)
	want := config.Default()
	want.Mute = []string{"tick", "gold"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the settings are %+v", got)
	}
}

func TestAChangedByteIsFoundAndSparesOtherVersions(t *testing.T) {
	p := frozenParts(t)
	p.contents = strings.Replace(p.contents, `"gold":-50`, `"gold":950`, 1)
	b := open(t, p.write(t))
	if data, err := b.Content(inspect.Version("slot1.sav", 3)); err == nil {
		t.Errorf("slot1.sav@3 is read as %q", data)
	}
	var findings []api.Finding
	for part := (api.Verified{}); !part.Done; {
		part = b.Verify(part.Next)
		findings = append(findings, part.Findings...)
	}
	if len(findings) != 1 || findings[0].Slot != "slot1.sav" || findings[0].Version != 3 {
		t.Errorf("Verify finds %+v", findings)
	}
}

func TestACutBundleIsStillKnownAsOne(t *testing.T) {
	whole, err := os.ReadFile(frozen)
	must(t, err)
	path := writeTemp(t, whole[:len(whole)/2])
	if _, err := Open(path); !Is(path) || err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("Is gives %t, and Open gives %v", Is(path), err)
	}
}

func TestAGamesZipIsNoBundle(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range []string{markEntry + ".txt", markEntry, indexEntry} {
		_, err := archive.Create(name)
		must(t, err)
	}
	must(t, archive.Close())
	if Is(writeTemp(t, file.Bytes())) {
		t.Error("it is taken for a bundle")
	}
}
