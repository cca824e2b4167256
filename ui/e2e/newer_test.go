//go:build linux

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"savescope/engine/envelope"
)

// newerFiles make each file of a state directory into what a later release might leave.
var newerFiles = map[string]func(path string) error{
	"history.db": func(path string) error {
		// With no list of free pages, which bbolt would write as soon as it opened the file.
		db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoFreelistSync: true})
		if err != nil {
			return err
		}
		return errors.Join(db.Update(func(tx *bbolt.Tx) error {
			return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("2"))
		}), db.Close())
	},
	"config.toml":  func(path string) error { return save(path, "name = 'deck'\nrelay = 'auto'\n") },
	"invites.json": func(path string) error { return save(path, `{"invites":{"open":[]},"version":2}`) },
	"folder.json":  func(path string) error { return save(path, `{"version":2}`) },
	"key.pem": func(path string) error {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return err
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return errors.Join(err, save(path, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))))
	},
}

var (
	nodeCommands = []string{
		"serve a", "serve a --name other --listen 127.0.0.1:0", "pause a", "resume a", "config a",
		"config a name other",
		"invite a --addr 127.0.0.1:47474", "invite a --cancel", "peers a", "peers a --remove other", "id a",
		"status a", "events a",
		"history a/s.sav", "trace a/s.sav hp", "restore a/s.sav@1 --yes", "label a/s.sav good",
		"export a/s.sav@1 -o out", "verify a",
		"snapshot a", "resync a", "resolve a --keep ours --yes", "send a/s.sav --to other --yes",
		"inspect a/s.sav@1", "diff a/s.sav",
		"delta a/s.sav@1 a/s.sav", "set a/s.sav hp 3 --yes", "pack a/s.sav@1 -o out", "unpack a/s.sav@1 -o out",
		"moved a a", "find a hp", "table a hp", "bisect a/s.sav -- cat {file}", "check a/s.sav@1",
		"bundle a -o out",
	}
	otherCommands = []string{"run", "cloud", "demo", "version", "help", "completion"}
)

// fingerprint describes everything under a directory, down to its bytes and times.
func fingerprint(t *testing.T, root string) (lines []string) {
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		if err == nil {
			lines = append(lines, fmt.Sprintln(path, info.Mode(), info.ModTime(), envelope.Sum(data)))
		}
		return err
	}))
	return lines
}

func TestANewerReleasesStateIsLeftAlone(t *testing.T) {
	t.Parallel()
	for file, renew := range newerFiles {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			must(t, save(w.path("a/s.sav"), `{"hp":1}`))
			_, idErr := w.id("a")
			_, err := w.output("status", "a")
			state, stateErr := w.stateOf("a")
			must(t, errors.Join(idErr, err, stateErr, renew(filepath.Join(state, file)),
				save(w.path("a/s.sav"), `{"hp":2}`)))
			// This release would remove these files as litter.
			for _, litter := range []string{"config.toml.new", "invites.json.new", "key.pem.1.new", "blobs/unknown"} {
				must(t, save(filepath.Join(state, litter), "needed"))
			}
			everything := func() []string {
				return slices.Concat(fingerprint(t, w.path("home")), fingerprint(t, w.path("a")))
			}
			before, message := everything(), strings.ReplaceAll(file, ".", `\.`)+`.*(newer.*upgrade|upgrade.*newer)`
			try := func(line string, code int) {
				cmd := w.command(strings.Fields(line)...)
				var said strings.Builder
				cmd.Stderr = &said
				must(t, cmd.Start())
				limit := time.AfterFunc(waitLimit, func() { t.Error("it does not end", cmd.Process.Kill()) })
				if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
					must(t, err)
				}
				limit.Stop()
				if cmd.ProcessState.ExitCode() != code || matches(said.String(), message) != nil {
					t.Fatalf("%s: %v: %s", line, cmd.ProcessState, &said)
				}
				if now := everything(); !slices.Equal(now, before) {
					t.Fatalf("%s changed\n%s\nto\n%s", line, before, now)
				}
			}
			for _, line := range nodeCommands {
				try(line, exitFailed)
			}
			screen := onTerminal(t, w, "a")
			screen.shows("upgrade")
			screen.exits(exitFailed)
			try("run a -- touch played", 0)
			_, err = os.Stat(w.path("played"))
			must(t, err)
		})
	}
}

func TestEveryCommandMeetsANewerState(t *testing.T) {
	t.Parallel()
	overview, err := newWorld(t).output("--help")
	must(t, err)
	_, listed, _ := strings.Cut(overview, "\nSync:")
	names := captured(`(?m)^  ([a-z]+)  `, listed)
	if !slices.Contains(names, "serve") {
		t.Fatalf("the commands were not found in:\n%s", overview)
	}
	for _, name := range names {
		if !slices.ContainsFunc(slices.Concat(nodeCommands, otherCommands), func(line string) bool {
			return strings.Fields(line)[0] == name
		}) {
			t.Errorf("add %s to nodeCommands", name)
		}
	}
}
