package registry

import (
	"path"
	"slices"
	"strings"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/slot"
)

// The bounds of one comparison.
const (
	sampleSlots = 64
	sampleBytes = 64 << 20
)

// Save is what a slot contained when its node last read it.
type Save struct {
	Name     string
	Size     int64
	Hash     envelope.Hash
	Modified time.Time
	Missing  bool // the file has gone since then, so its absence says nothing
}

func saveOf(name string, disk history.Disk) Save {
	return Save{name, disk.Stamp.Size, disk.Hash, time.Unix(0, disk.Stamp.Modified), disk.Missing}
}

// sample is some of a node's saves.
type sample struct {
	saves []Save
	slots int // how many they were chosen from
}

// settingsWords are in the names of files that many games write with the same default content.
var settingsWords = []string{"setting", "config", "option", "pref", "input", "keybind", "control", "graphics"}

// isEvidence reports whether a file with this name can show that two folders are the same.
func isEvidence(name string) bool {
	if (slot.Filter{}).MayBeLog(name) {
		return false
	}
	name = strings.ToLower(path.Base(name))
	has := func(word string) bool { return strings.Contains(name, word) }
	if slices.ContainsFunc(settingsWords, has) {
		return false
	}
	return has("save") || has("slot") || !slices.Contains([]string{".ini", ".cfg", ".conf"}, path.Ext(name))
}

// storedSample reads a sample from a history that is not in use.
func storedSample(state string) (sample, error) {
	stored, err := history.PeekSample(state, isEvidence, sampleSlots)
	s := sample{slots: stored.Slots}
	for name, r := range stored.Records {
		s.saves = append(s.saves, saveOf(r.File(name), r.Disk))
	}
	slices.SortFunc(s.saves, func(a, b Save) int { return strings.Compare(a.Name, b.Name) })
	return s, err
}

// sampleOf chooses from all of a node's saves.
func sampleOf(all []Save) sample {
	all = slices.DeleteFunc(all, func(s Save) bool { return !isEvidence(s.Name) })
	s := sample{slots: len(all)}
	for i := 0; i < len(all); i += (len(all) + sampleSlots - 1) / sampleSlots {
		s.saves = append(s.saves, all[i])
	}
	return s
}

// comparison is how a directory compares with a sample. A file that cannot be read counts as absent or changed, which
// can only make a move less certain.
type comparison struct {
	same, changed, absent int

	timeKept bool // a file that is the same also has the recorded time, so it is a copy of that very file
	younger  bool // the directory is not known to be older than the last of the saves
}

func (s sample) compare(dir string) comparison {
	var l comparison
	folder, err := slot.Open(dir)
	if err != nil {
		return l
	}
	born := folder.Born()
	l.younger = true
	budget := int64(sampleBytes)
	for _, save := range s.saves {
		if save.Size == 0 || save.Hash.IsZero() {
			continue
		}
		l.younger = l.younger && (born == 0 || born >= save.Modified.UnixNano())
		file, err := folder.Stat(save.Name)
		switch {
		case err != nil && save.Missing:
		case err != nil:
			l.absent++
		case budget > 0:
			budget -= save.Size
			l.add(folder, save, file)
		}
	}
	return l
}

// add compares one file. A game that has saved once since the move may have kept the recorded content as the .bak.
func (l *comparison) add(folder *slot.Folder, save Save, file slot.Entry) {
	if !hasContent(folder, file, save.Size, save.Hash) {
		backup, err := folder.Stat(save.Name + slot.BackupSuffix)
		if err != nil || !hasContent(folder, backup, save.Size, save.Hash) {
			l.changed++
			return
		}
		file = backup
	}
	l.same++
	// File systems keep times to different precisions.
	l.timeKept = l.timeKept || time.Unix(0, file.Stamp.Modified).Sub(save.Modified).Abs() < time.Microsecond
}

func hasContent(folder *slot.Folder, file slot.Entry, size int64, hash envelope.Hash) bool {
	if file.Stamp.Size != size && file.Stamp.JournalSize == 0 {
		return false
	}
	read, err := folder.Read(file.Name, file.Stamp.LargestContent())
	return err == nil && envelope.Sum(read.Data) == hash
}

// sharesNames reports whether the directory has a file under the name of any of the saves.
func (l comparison) sharesNames() bool { return l.same+l.changed > 0 }

// resembles reports whether the directory is enough like the node's folder to ask about it.
func (l comparison) resembles() bool {
	if l.same == 0 {
		return l.changed > 0 && l.absent == 0 && l.younger
	}
	return l.same+l.changed >= l.absent
}

// isIn reports whether the directory surely holds the node's saves, given how it compares.
func (s sample) isIn(dir string, l comparison) bool {
	if l.absent > 0 {
		return false
	}
	return l.timeKept && l.younger || l.same > l.changed && countFiles(dir, 2*s.slots) < 2*s.slots
}

// countFiles counts the files that could be evidence, and stops once it has reached a limit.
// It returns the limit for a directory that cannot be read in full.
func countFiles(dir string, limit int) int {
	folder, err := slot.Open(dir)
	if err != nil {
		return limit
	}
	var filter slot.Filter
	count := 0
	for dirs := []string{"."}; len(dirs) > 0 && count < limit; dirs = dirs[1:] {
		entries, err := folder.List(dirs[0])
		if err != nil {
			return limit
		}
		for _, e := range entries {
			_, _, companion := slot.Companion(e.Name)
			if e.Dir && filter.Enters(e.Name) {
				dirs = append(dirs, e.Name)
			} else if !e.Dir && !companion && !filter.Ignores(e.Name) && isEvidence(e.Name) {
				count++
			}
		}
	}
	return count
}
