package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// verifySlice is about how long one call of Verify works, so that its caller can show progress.
const verifySlice = 250 * time.Millisecond

// Verify checks every stored version against its hash, and every slot's file against the index. It changes nothing.
func (n *Node) Verify(req api.VerifyRequest) (api.Verified, error) {
	return call(n, func() (v api.Verified, err error) {
		if req.Slot == "" {
			if v, err = verifyIndex(n.store); err != nil || v.Done {
				return v, err
			}
		}
		n.mu.Lock()
		names := slices.Sorted(maps.Keys(n.roster.slots))
		n.mu.Unlock()
		deadline := time.Now().Add(verifySlice)
		for _, name := range names {
			within := replica.Within(req.Scope, name) || replica.Within(req.Scope, n.roster.spellings.of(name))
			if name < req.Slot || !within {
				continue
			}
			if v.Next = (api.VerifyRequest{Scope: req.Scope, Slot: name}); name == req.Slot {
				v.Next.After = req.After
			}
			if !n.verifyVersions(&v, deadline) {
				return v, nil
			}
			n.verifyFile(&v, name)
		}
		v.Done = true
		return v, nil
	})
}

// verifyIndex ends the check if the index cannot be read any further.
func verifyIndex(store *history.Store) (v api.Verified, err error) {
	err = store.Check()
	if damage, found := errors.AsType[*history.IndexError](err); found {
		v = api.Verified{Findings: []api.Finding{{Message: damage.Error(), Bad: true}}, Repairable: true, Done: !damage.Rebuilt}
		return v, nil
	} else if err != nil {
		return v, err
	}
	const advice = `"savescope verify DIR --repair" adds the versions that can be read there`
	indexes, files, err := store.Unmerged()
	for _, path := range indexes {
		v.Findings = append(v.Findings, api.Finding{Message: fmt.Sprintf("%s is another index; %s", path, advice)})
	}
	if files > 0 {
		message := fmt.Sprintf("files in blobs/ that no version uses: %d; %s", files, advice)
		v.Findings = append(v.Findings, api.Finding{Message: message})
	}
	v.Repairable = len(v.Findings) > 0 || store.BytesDamage() != nil // only a repair ends the report of that
	return v, err
}

// verifyVersions reports whether it got to the slot's end in time.
func (n *Node) verifyVersions(v *api.Verified, deadline time.Time) bool {
	name := v.Next.Slot
	shown := n.roster.spellings.of(name)
	entries, err := n.store.Entries(name)
	if err != nil {
		v.Findings = append(v.Findings, api.Finding{Slot: shown, Message: err.Error(), Bad: true})
	}
	reader := n.store.Reader(name)
	for _, e := range entries {
		if e.Number <= v.Next.After {
			continue
		} else if v.Versions > 0 && time.Now().After(deadline) {
			return false
		}
		if v.Versions, v.Next.After = v.Versions+1, e.Number; e.Version.Deleted {
			continue
		}
		if fault := checkVersion(reader, e.Version); fault != "" {
			if _, err := n.store.Entry(name, e.Number); !errors.Is(err, history.ErrNotFound) { // unless it was pruned meanwhile
				v.Findings, v.Repairable = append(v.Findings, api.Finding{Slot: shown, Version: e.Number, Message: fault, Bad: true}), true
			}
		}
	}
	return true
}

// checkVersion words what is wrong with a stored version, or returns "".
func checkVersion(reader *history.Reader, v replica.Version) string {
	const gone = "it cannot be brought back: "
	if v.Hash.IsZero() {
		return gone + v.Damage
	}
	switch data, err := reader.Load(v.Hash); {
	case err != nil:
		return gone + errors.Unwrap(err).Error()
	case int64(len(data)) != v.Size:
		return fmt.Sprintf("its entry in history says %d bytes, and it has %d", v.Size, len(data))
	}
	return ""
}

func (n *Node) verifyFile(v *api.Verified, name string) {
	t := n.lock(name)
	defer t.work.Unlock()
	folder, _ := n.currentFolder()
	disk, finding := t.record.Disk, api.Finding{Slot: t.record.File(name)}
	if v.Slots++; folder == nil || disk.Hash.IsZero() {
		return
	}
	switch file, err := folder.Read(finding.Slot, n.setup.Load().MaxFileSize.Bytes); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, slot.ErrDirectory):
		finding.Message = fmt.Sprintf("the file is missing; it was @%d", disk.Number)
	case err != nil:
		finding.Message, finding.Bad = "the file cannot be read: "+err.Error(), true
	case envelope.Sum(file.Data) != disk.Hash && file.Stamp == disk.Stamp:
		finding.Message, finding.Bad = fmt.Sprintf("the file differs from @%d, though its size and times do not; check the disk", disk.Number), true
	case envelope.Sum(file.Data) != disk.Hash:
		finding.Message = fmt.Sprintf("the file differs from @%d: it has been written since, and is not recorded yet", disk.Number)
	case disk.Damage != "":
		finding.Message, finding.Bad = "the file is damaged: "+disk.Damage, true
	default:
		return
	}
	v.Findings = append(v.Findings, finding)
}

// loadContent returns a version's bytes. If history cannot read them, and a labelled copy, the slot or its .bak still
// has them, that mends it.
func (n *Node) loadContent(name string, hash envelope.Hash) ([]byte, error) {
	data, err := n.store.Load(name, hash)
	if err == nil {
		return data, nil
	}
	if errors.Is(err, history.ErrDamaged) {
		data, copyErr := n.store.LabelledCopy(name, hash)
		if copyErr == nil {
			n.warn(name, n.store.Mend(name, history.Content{Hash: hash, Data: data}))
			return data, nil
		} else if !errors.Is(copyErr, history.ErrNotFound) {
			n.warn(name, fmt.Errorf("the labelled copy of @%s cannot be read: %w", hash.Short(), copyErr))
		}
	}
	folder, _ := n.currentFolder()
	if folder == nil || errors.Is(err, history.ErrNotFound) && !n.isHead(name, hash) {
		return nil, err
	}
	spelled := n.roster.spellings.of(name)
	for _, path := range []string{spelled, spelled + slot.BackupSuffix} {
		if file, readErr := folder.Read(path, n.setup.Load().MaxFileSize.Bytes); readErr == nil && envelope.Sum(file.Data) == hash {
			n.warn(name, n.store.Mend(name, history.Content{Hash: hash, Data: file.Data}))
			return file.Data, nil
		}
	}
	return nil, err
}

func (n *Node) isHead(name string, hash envelope.Hash) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	t := n.roster.slots[name]
	return t != nil && t.record.State.Head.Hash == hash
}
