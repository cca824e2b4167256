package saves

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/slot"
)

// backups removes the .bak files that the node has made, and never one that the game made.
type backups struct {
	index  *Index
	folder Folder
}

// ours returns the stamp of a file if it is the .bak that the node made for a slot with this record.
func (b backups) ours(name string, r history.Record) (slot.Stamp, bool) {
	if r.Backup.Hash.IsZero() {
		return slot.Stamp{}, false
	}
	file, err := b.folder.Read(name, r.Backup.Stamp.Size)
	return file.Stamp, err == nil && envelope.Sum(file.Data) == r.Backup.Hash
}

// rename has the node's .bak follow a file that was renamed by case.
func (b backups) rename(from, to string, r history.Record) error {
	if _, ours := b.ours(from+slot.BackupSuffix, r); !ours {
		return nil
	}
	return b.folder.RenameBackup(from, to)
}

// clear empties a subfolder that has nothing but the node's backups of slots that are gone. History has those saves.
func (b backups) clear(dir string) error {
	entries, err := b.folder.List(dir)
	if errors.Is(err, fs.ErrNotExist) || dir == "." {
		return nil
	} else if err != nil {
		return err
	}
	stamps := map[string]slot.Stamp{}
	for _, e := range entries {
		if _, suffix, _ := slot.Companion(e.Name); suffix != slot.BackupSuffix {
			return nil
		}
	}
	for _, e := range entries {
		owner, _, _ := slot.Companion(e.Name)
		record := b.recordOf(owner)
		stamp, ours := b.ours(e.Name, record)
		if !ours || record.Disk.Present() {
			return nil
		}
		stamps[owner] = stamp
	}
	for owner, stamp := range stamps {
		if err := b.folder.RemoveBackup(owner, stamp); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("remove %s: %w", owner+slot.BackupSuffix, err)
		}
	}
	return nil
}

func (b backups) recordOf(name string) history.Record {
	if v := b.index.Find(name); v != nil {
		return v.Record
	}
	return history.Record{}
}

// removeFolders removes so many of the directories above a deleted file, as long as they have nothing but backups.
func (b backups) removeFolders(file string, count uint8) error {
	for dir := path.Dir(file); count > 0 && dir != "."; dir, count = path.Dir(dir), count-1 {
		if err := b.clear(dir); err != nil {
			return err
		}
		if removed, err := b.folder.RemoveDir(dir); !removed {
			return err
		}
	}
	return nil
}

// FoldersGone counts the directories above a file, from the nearest up, that are no longer there.
func FoldersGone(file string, isDir func(name string) bool) (count uint8) {
	for dir := path.Dir(file); dir != "." && count < math.MaxUint8 && !isDir(dir); dir = path.Dir(dir) {
		count++
	}
	return count
}

// removeOwnBackup removes the .bak that the node has made for the slot.
func (t writer) removeOwnBackup() error {
	if t.record().Backup == (history.Disk{}) {
		return nil
	}
	stamp, ours := backups{t.index, t.folder}.ours(t.path+slot.BackupSuffix, t.record())
	if ours {
		if err := t.folder.RemoveBackup(t.path, stamp); err != nil {
			return fmt.Errorf("remove its .bak: %w", err)
		}
	}
	c := history.Change{Record: t.record()}
	c.Record.Backup = history.Disk{}
	return t.commit(c)
}
