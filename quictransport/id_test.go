package quictransport

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestParseIDForgivesCaseSeparatorsAndLookalikes(t *testing.T) {
	id := ID{0x72, 0x02} // begins "OIB"
	text := id.String()
	says(t, text, "OIBAAA-")
	for _, typed := range []string{
		text, strings.ToLower(text), strings.ReplaceAll(text, "-", ""),
		" " + strings.ReplaceAll(text, "-", " – ") + "\n", "018" + text[3:],
	} {
		if got, err := ParseID(typed); err != nil || got != id {
			t.Errorf("ParseID(%q) = %v, %v", typed, got, err)
		}
	}
}

func TestParseIDCatchesEveryOneLetterTypo(t *testing.T) {
	text := strings.ReplaceAll(ID{1, 2, 3}.String(), "-", "")
	for i := range text {
		for _, typo := range "ABCDEFGHIJKLMNOPQRSTUVWXYZ2345679é" {
			if typo != rune(text[i]) {
				_, err := ParseID(text[:i] + string(typo) + text[i+1:])
				says(t, err, "is mistyped", "savescope id DIR")
			}
		}
	}
	_, err := ParseID(text[1:])
	says(t, err, "36 letters and digits, not 35", "savescope id DIR")
}

func TestParsePeer(t *testing.T) {
	id := ID{1}.String()
	for _, text := range []string{id, id + "@localhost:47474", id + "@[::1]:1"} {
		if peer, err := ParsePeer(text); err != nil || peer.String() != text {
			t.Errorf("ParsePeer(%q) = %v, %v", text, peer, err)
		}
	}
	for _, address := range []string{"", "localhost", ":47474", "localhost:0", "localhost:65536", "localhost:http"} {
		_, err := ParsePeer(id + "@" + address)
		says(t, err, "ID@HOST:PORT")
	}
}

func TestLoadIdentityCreatesOnePrivateKey(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "key.pem")
	var ids [8]Identity
	var errs [8]error
	var loading sync.WaitGroup
	for i := range ids {
		loading.Go(func() { ids[i], errs[i] = LoadIdentity(path) })
	}
	loading.Wait()
	kept, err := LoadIdentity(path)
	must(t, err)
	for i := range ids {
		must(t, errs[i])
		if ids[i].ID() != kept.ID() {
			t.Errorf("one caller got %s, but the file has %s", ids[i].ID(), kept.ID())
		}
	}
	entries, err := os.ReadDir(dir)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if len(entries) != 1 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the directory has %v, and the key has mode %v", entries, info.Mode())
	}
}

func TestLoadIdentityLeavesADamagedKeyAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(path, []byte("half a key"), 0o600))
	_, err := LoadIdentity(path)
	says(t, err, path, "backup")
	data, err := os.ReadFile(path)
	must(t, err)
	says(t, string(data), "half a key")
}
