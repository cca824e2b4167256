//go:build linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/ui/control"
)

// The checks that follow a crash, however it was brought about.

const noFile = "" // as a file's content

func (w *world) content(name string) (string, error) {
	data, err := os.ReadFile(w.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return noFile, nil
	} else if err == nil && len(data) == 0 {
		err = fmt.Errorf("%s is empty", name)
	}
	return string(data), err
}

func (w *world) holdsOneOf(name string, contents ...string) error {
	got, err := w.content(name)
	if err == nil && !slices.Contains(contents, got) {
		err = fmt.Errorf("%s holds %d bytes, %.20q; want one of %.20q", name, len(got), got, contents)
	}
	return err
}

// acknowledged returns the versions of a slot for which a running node has lately had an Ack, oldest first.
func (w *world) acknowledged(dir, slot string) (hashes []envelope.Hash, err error) {
	err = w.askNode(dir, func(node *control.Client) error {
		batch, err := control.Events.Call(context.Background(), node, api.EventQuery{})
		sent := map[uint64]envelope.Hash{}
		for _, e := range batch.Events {
			switch {
			case e.Wire == nil, e.Slot != slot:
			case e.Direction == api.Out && (e.Type == "Snapshot" || e.Type == "Diff"):
				sent[e.Sequence] = e.ResultHash
			case e.Direction == api.In && e.Type == "Ack":
				if hash, ok := sent[e.Sequence]; ok {
					hashes = append(hashes, hash)
				}
			}
		}
		return err
	})
	return hashes, err
}

// inHistory reads a stopped node's history as it was left, with no recovery.
func (w *world) inHistory(dir string, read func(*history.Store) error) error {
	state, err := w.stateOf(dir)
	if err != nil {
		return err
	}
	store, err := history.Open(state, waitLimit)
	if err != nil {
		return err
	}
	return errors.Join(read(store), store.Close())
}

// checkHasVersions requires that a stopped node has these contents as versions of a slot, and can bring them back.
func (w *world) checkHasVersions(dir, slot string, hashes ...envelope.Hash) error {
	return w.inHistory(dir, func(store *history.Store) error {
		entries, err := store.Entries(slot)
		for _, hash := range hashes {
			if !slices.ContainsFunc(entries, func(e history.Entry) bool { return e.Version.Hash == hash }) {
				err = errors.Join(err, fmt.Errorf("%s has no version %s@%s", dir, slot, hash.Short()))
			} else if !hash.IsZero() { // as a delete's is
				_, loadErr := store.Contents.Load(slot, hash)
				err = errors.Join(err, loadErr)
			}
		}
		return err
	})
}

// checkIdle requires that a running node has nothing left to do, and no problem to report.
func (w *world) checkIdle(dir string, want api.State) error {
	return w.askNode(dir, func(node *control.Client) error {
		status, err := control.Status.Call(context.Background(), node, control.StatusRequest{})
		for _, s := range status.Slots {
			if s.State != want && s.State != api.Missing {
				err = errors.Join(err, fmt.Errorf("%s/%s is %s: %s", dir, s.Name, s.State, s.Detail))
			}
		}
		return err
	})
}

// checkUndamaged requires that a running node's history verifies, and that it has told of no conflict and no damage.
func (w *world) checkUndamaged(dir string) error {
	return w.askNode(dir, func(node *control.Client) error {
		batch, err := control.Events.Call(context.Background(), node, api.EventQuery{})
		for _, e := range batch.Events {
			if e.Kind == api.KindConflict || e.Kind == api.KindDamaged {
				err = errors.Join(err, fmt.Errorf("%s/%s: %s: %s", dir, e.Slot, e.Kind, e.Message))
			}
		}
		for v := (api.Verified{}); err == nil && !v.Done; {
			v, err = control.Verify.Call(context.Background(), node, v.Next)
			for _, f := range v.Findings {
				if f.Bad {
					err = errors.Join(err, fmt.Errorf("verify %s: %+v", dir, f))
				}
			}
		}
		return err
	})
}

var stateFile = regexp.MustCompile(
	`^(folder|folder\.json|key\.pem|config\.toml(\.last)?|fields\.json|` +
		`history\.(db|last|lock)|events\.jsonl(\.old)?|invites\.(json|lock)|play(\.lock)?|` +
		`(blobs|labelled)/[0-9a-f]{64})$`)

// checkNoLeftovers requires that a node, stopped in good order, has left only saves in its folder and nothing needless
// in its state.
func (w *world) checkNoLeftovers(dir string) error {
	state, err := w.stateOf(dir)
	if err != nil {
		return err
	}
	saves, savesErr := filesUnder(w.path(dir))
	files, filesErr := filesUnder(state)
	litter := slices.Concat(
		slices.DeleteFunc(saves, func(name string) bool {
			return strings.HasSuffix(strings.TrimSuffix(name, ".bak"), ".sav")
		}),
		slices.DeleteFunc(slices.Clone(files), stateFile.MatchString))
	err = errors.Join(savesErr, filesErr, w.inHistory(dir, (*history.Store).RemoveOrphans))
	needed, neededErr := filesUnder(state)
	isNeeded := func(name string) bool { return slices.Contains(needed, name) }
	litter = append(litter, slices.DeleteFunc(files, isNeeded)...)
	if len(litter) > 0 {
		err = errors.Join(err, fmt.Errorf("%s has left litter: %q", dir, litter))
	}
	return errors.Join(err, neededErr)
}

func filesUnder(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}
