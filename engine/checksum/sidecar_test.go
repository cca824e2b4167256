package checksum_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/checksum"
	"savescope/engine/internal/testkit"
)

func TestSidecars(t *testing.T) {
	const before, after = `{"gold":1}`, `{"gold":2}`
	line := func(save string) []byte { return fmt.Appendf(nil, "%X *slot1.sav\r\n", sha256.Sum256([]byte(save))) }
	opts := checksum.Options{Sidecars: []checksum.Sidecar{{Name: "slot1.sav.sha256", Data: line(before)}}}
	result, err := set(t, before, "gold", "2", opts)
	if err != nil || len(result.Sidecars) != 1 || !bytes.Equal(result.Sidecars[0].Data, line(after)) {
		t.Errorf("got %q (%v)", result.Sidecars, err)
	}
	if _, err = set(t, after, "gold", "3", opts); err == nil || !strings.Contains(err.Error(), "slot1.sav.sha256") {
		t.Errorf("beside another save's digest: %v", err)
	}
	for name, want := range map[string]bool{
		"a/s.sav.md5": true, "a/S.MD5": true, "s.md5": false, "a/s2.md5": false, "a/s.png": false,
	} {
		if checksum.IsSidecar(name, "a/s.sav") != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestASidecarInAnArchive(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, member := range [][2]string{{"save", `{"gold":1}`}, {"save.md5", md5Hex(`{"gold":1}`)}} {
		f, err := w.Create(member[0])
		testkit.Must(t, err)
		_, err = f.Write([]byte(member[1]))
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	result, err := set(t, archive.String(), "save.gold", "2", checksum.Options{})
	testkit.Must(t, err)
	members := open(string(result.Data)).Body.Members()
	if string(members[0].Data) != `{"gold":2}` || string(members[1].Data) != md5Hex(`{"gold":2}`) {
		t.Errorf("got %s and %s", members[0].Data, members[1].Data)
	}
}
