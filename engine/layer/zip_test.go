package layer

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"

	"savescope/engine/internal/testkit"
)

func zipOf(t testing.TB, header zip.FileHeader, contents ...[]byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, content := range contents {
		testkit.Must(t, writeZipMember(w, header, content))
	}
	testkit.Must(t, w.Close())
	return out.Bytes()
}

func TestReplacingAMemberLeavesTheOthers(t *testing.T) {
	file := fixture(t, "python.zip")
	s := Unwrap(file, Options{})
	if kind(s) != "zip" || !s.Proved || len(s.Members) != 2 || s.Members[0].Name != "slot/save.json" ||
		!bytes.Equal(s.Members[0].Data, fixture(t, "save.json")) {
		t.Fatalf("%q, proved %v, %d members, %v", kind(s), s.Proved, len(s.Members), s.Err)
	}
	for i := range s.Members {
		edited := made(s.Rewrap(made(s.Members[i].Replace([]byte("eight")))))
		if again := Unwrap(edited, Options{}); !again.Proved || string(again.Members[i].Data) != "eight" {
			t.Fatalf("member %d: %v", i, again.Err)
		}
		archive, err := zip.NewReader(bytes.NewReader(edited), int64(len(edited)))
		testkit.Must(t, err)
		other, err := archive.File[2-i].OpenRaw()
		testkit.Must(t, err)
		if !bytes.Contains(file, made(io.ReadAll(other))) || archive.Comment != "a comment" ||
			archive.File[0].Name != "slot/" {
			t.Errorf("replacing member %d changed something else", i)
		}
	}
}

func TestACutZipIsBroken(t *testing.T) {
	file := zipOf(t, zip.FileHeader{Name: "inner.zip"}, fixture(t, "python.zip"))
	for n := len(zipMagic); n < len(file); n++ {
		if s := Unwrap(file[:n], Options{}); !isBroken(s) {
			t.Fatalf("cut to %d of %d: %q, %v", n, len(file), kind(s), s.Err)
		}
	}
}

func TestAMemberThatWeCannotReadIsNoDamage(t *testing.T) {
	for _, file := range [][]byte{
		fixture(t, "python-bzip2.zip"), zipOf(t, zip.FileHeader{Name: "a", Flags: zipEncrypted}, []byte("noise")),
	} {
		s := Unwrap(file, Options{})
		if s.Err != nil || s.Proved || len(s.Members) != 1 {
			t.Fatalf("%q, proved %v, %v", kind(s), s.Proved, s.Err)
		}
		if _, err := s.Members[0].Replace(nil); err == nil {
			t.Error("it was replaced")
		}
	}
}

func TestMemberCounts(t *testing.T) {
	if s := Unwrap(zipOf(t, zip.FileHeader{}), Options{}); s.Members == nil || !s.Proved {
		t.Errorf("none: %q, %v", kind(s), s.Err)
	}
	s := Unwrap(zipOf(t, zip.FileHeader{Name: "a"}, make([][]byte, maxMembers+1)...), Options{})
	if s.Err == nil || isBroken(s) {
		t.Errorf("too many: %v", s.Err)
	}
}
