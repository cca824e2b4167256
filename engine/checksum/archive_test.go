package checksum_test

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

// zipped returns an archive with a save, its checksum, a second save and a thumbnail.
func zipped(t *testing.T, save, world, picture string) checksum.Save {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, m := range [][2]string{
		{"save.json", save}, {"save.json.md5", fmt.Sprintf("%x", md5.Sum([]byte(save)))},
		{"world.json", world}, {"shot.png", "\x89PNG\r\n\x1a\n" + picture},
	} {
		w, err := archive.Create(m[0])
		testkit.Must(t, err)
		_, err = w.Write([]byte(m[1]))
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	return checksum.Open(file.Bytes(), new(format.Open(file.Bytes(), layer.Options{})), layer.Options{})
}

func TestArchivesMergeByMember(t *testing.T) {
	base, ours := zipped(t, `{"a":1,"b":1}`, `[1]`, "\x00"), zipped(t, `{"a":2,"b":1}`, `[1]`, "\x01")
	result, err := checksum.Merge(base, ours, zipped(t, `{"a":1,"b":3}`, `[4]`, "\x02"), checksum.Options{})
	testkit.Must(t, err)
	got := format.Open(result.Data, layer.Options{})
	for i, want := range zipped(t, `{"a":2,"b":3}`, `[4]`, "\x01").Body.Members() {
		if data := got.Members()[i].Data; !bytes.Equal(data, want.Data) {
			t.Errorf("%s is %q, want %q", want.Name, data, want.Data)
		}
	}
	_, err = checksum.Merge(base, ours, zipped(t, `{"a":3,"b":1}`, `[1]`, "\x02"), checksum.Options{})
	if err == nil || !strings.Contains(err.Error(), `both sides changed "save.json".a`) {
		t.Errorf("a clash gives %v", err)
	}
}
