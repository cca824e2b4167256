package registry

import (
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/slot"
)

// KeepsAncestry reports whether the saves in a folder descend from those that history recorded in another directory.
// They do if the folder was moved from that directory, and each slot has its recorded save or one that was made after
// the move. A copy that was made before the last save fails this test, so it cannot undo that save on peers.
func KeepsAncestry(state string, store *history.Store, from string, folder *slot.Folder) (bool, error) {
	n, err := readNote(state)
	if err != nil {
		return false, err
	}
	isSource := func(source identity) bool { return source.ID == from }
	if n.Identity.ID != folder.Identity() || !slices.ContainsFunc(n.Sources, isSource) {
		return false, nil
	}
	records := map[string]history.Record{}
	err = store.Records(func(name string, record history.Record) {
		if record.Disk.Present() {
			records[name] = record
		}
	})
	if err != nil {
		return false, err
	}
	born := folder.Born()
	for name, record := range records {
		descends, err := descends(store, folder, born, name, record)
		if !descends || err != nil {
			return false, err
		}
	}
	return true, nil
}

// descends reads the file only if its size and time leave the answer open.
func descends(store *history.Store, folder *slot.Folder, born int64, name string, r history.Record) (bool, error) {
	disk := r.Disk
	file, err := folder.Stat(r.File(name))
	if err != nil {
		return false, nil //nolint:nilerr // the slot did not arrive, which the scan reports
	}
	was, now := disk.Stamp, file.Stamp
	if now.Size == was.Size && now.Modified == was.Modified {
		return true, nil
	}
	if now.Modified < was.Modified || born < was.Touched().UnixNano() {
		return hasContent(folder, file, was.Size, disk.Hash), nil
	}
	entries, err := store.Entries(name)
	if err != nil {
		return false, err
	}
	earlier := slices.DeleteFunc(entries, func(e history.Entry) bool {
		return e.Version.Size != now.Size || e.Version.Hash == disk.Hash
	})
	if len(earlier) == 0 {
		return true, nil
	}
	read, err := folder.Read(file.Name, now.LargestContent())
	if err != nil {
		return false, nil //nolint:nilerr // the file cannot be checked, and the scan reports why
	}
	hash := envelope.Sum(read.Data)
	return !slices.ContainsFunc(earlier, func(e history.Entry) bool { return e.Version.Hash == hash }), nil
}
