package scan

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"savescope/engine/internal/saves"
	"savescope/engine/slot"
)

// removeStrandedBackups finishes a removal that the node's own .bak files have stopped. A game may rename a subfolder
// aside, put a new one in its place, and delete its files from the old one. If that stayed, the next save would fail.
func removeStrandedBackups(folder *slot.Folder, found listing, index *saves.Index) error {
	byDir := map[string][]slot.Entry{}
	for _, e := range found.files {
		if strings.HasSuffix(e.Name, slot.BackupSuffix) {
			dir := path.Dir(e.Name)
			byDir[dir] = append(byDir[dir], e)
		}
	}
	delete(byDir, ".")
	for i := 0; i < len(found.files) && len(byDir) > 0; i++ {
		if name := found.files[i].Name; !strings.HasSuffix(name, slot.BackupSuffix) {
			delete(byDir, path.Dir(name))
		}
	}
	var moved map[backupID]string
	var errs []error
	for _, files := range byDir {
		if moved == nil {
			moved = movedBackups(found, index)
		}
		isNotOurs := func(e slot.Entry) bool { return !isSetAside(moved[idOf(e.Name, e.Stamp)], e.Name) }
		if !slices.ContainsFunc(files, isNotOurs) {
			origin := moved[idOf(files[0].Name, files[0].Stamp)]
			errs = append(errs, removeWithFolders(folder, files, origin))
		}
	}
	return errors.Join(errs...)
}

// backupID is what stays the same of a file when a directory above it is renamed.
type backupID struct {
	base  string
	stamp slot.Stamp
}

func idOf(name string, stamp slot.Stamp) backupID { return backupID{path.Base(name), stamp} }

// isSetAside reports whether a path is the origin with more added to a directory's name, as in world.old for world.
// A .bak that is anywhere else was put there by a person, who wants to keep it.
func isSetAside(origin, now string) bool {
	isPartOf := func(was, is string) bool { return strings.Contains(is, was) }
	return origin != "" && slices.EqualFunc(strings.Split(origin, "/"), strings.Split(now, "/"), isPartOf)
}

// movedBackups returns where the node wrote each .bak that is no longer there.
func movedBackups(found listing, index *saves.Index) map[backupID]string {
	moved := map[backupID]string{}
	for _, v := range index.All() {
		name := v.File + slot.BackupSuffix
		if backup := v.Record.Backup; !backup.Hash.IsZero() && !found.isFile[name] {
			moved[idOf(name, backup.Stamp)] = name
		}
	}
	return moved
}

// removeWithFolders removes the backups of one directory, and then each directory above them that is empty and was not
// on the way to where the first was written.
func removeWithFolders(folder *slot.Folder, backups []slot.Entry, origin string) error {
	for _, e := range backups {
		if err := folder.RemoveBackup(strings.TrimSuffix(e.Name, slot.BackupSuffix), e.Stamp); err != nil {
			return fmt.Errorf("remove %s: %w", e.Name, err)
		}
	}
	for dir := path.Dir(backups[0].Name); dir != "." && !strings.HasPrefix(origin, dir+"/"); dir = path.Dir(dir) {
		if removed, err := folder.RemoveDir(dir); !removed {
			return err
		}
	}
	return nil
}
