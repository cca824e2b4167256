package sets

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"savescope/engine/internal/settings"
	"savescope/engine/slot"
)

// rules are the settings that overrule what was learnt.
type rules struct {
	sets, independent slot.Globs
	collects          bool
}

func rulesOf(s *settings.Settings) rules { return rules{s.Sets, s.Independent, s.Collects()} }

func (r rules) equal(other rules) bool {
	return slices.Equal(r.sets, other.sets) && slices.Equal(r.independent, other.independent) &&
		r.collects == other.collects
}

// learns reports whether a file's writes can make links. A collector learns only from its testers. A file that is named
// like a log is written at all times, and a peer may refuse it.
func (r rules) learns(name string) bool {
	return !r.collects && !r.independent.Match(name) && !slot.Filter{}.MayBeLog(name)
}

// ruled is one set that a glob makes.
type ruled struct{ glob, dir string }

// ruleFor returns the set that the sets setting puts a slot in. A glob that ends in a slash makes a set of each
// directory that it matches. A glob with no slash makes one in each directory, and any other makes a single set.
func (r rules) ruleFor(name string) (ruled, bool) {
	for _, glob := range r.sets {
		one := slot.Globs{glob}
		if !one.Match(name) {
			continue
		}
		dir := path.Dir(name)
		switch {
		case strings.HasSuffix(glob, "/"):
			for !atTop(dir) && one.Match(dir) { // Then a directory above it matches.
				dir = path.Dir(dir)
			}
		case !strings.Contains(glob, "/"):
			for !atTop(name) && one.Match(path.Dir(name)) { // It is a directory that matches.
				name, dir = path.Dir(name), path.Dir(name)
			}
		case r.collects:
			dir = topDir(name)
		default:
			dir = ""
		}
		return ruled{glob, slot.Fold(dir)}, true
	}
	return ruled{}, false
}

func atTop(name string) bool { return !strings.Contains(name, "/") }

func topDir(name string) string {
	dir, _, _ := strings.Cut(name, "/")
	return dir
}

// InOneSubfolder reports whether two files are in the same subfolder, or one is below the other's.
func InOneSubfolder(a, b string) bool {
	dirA, dirB := path.Dir(a)+"/", path.Dir(b)+"/"
	return !atTop(a) && !atTop(b) && (strings.HasPrefix(dirA, dirB) || strings.HasPrefix(dirB, dirA))
}

var (
	databaseManifest = regexp.MustCompile(`^MANIFEST-\d+$`)
	settingsName     = regexp.MustCompile(`(?i)setting|option|config|pref`)
	indexName        = regexp.MustCompile(
		`(?i)index|global|system|achievement|common|shared|persistent|meta|stats|slots|saves|profiles?(\.|$)`)
	slotName = regexp.MustCompile(`(?i)(slot|save|file|profile|game)[ _-]?\d|auto|quick`)
	saveName = regexp.MustCompile(`(?i)\.(\w*save?|es3)$`)
)

// databaseCurrent names LevelDB's current manifest.
const databaseCurrent = "CURRENT"

// DatabaseLock is the file that a program has open for as long as it uses a LevelDB folder.
const DatabaseLock = "LOCK"

// NamesDatabaseFiles reports whether a file of a LevelDB folder says which of the others count.
func NamesDatabaseFiles(name string) bool {
	return path.Base(name) == databaseCurrent || databaseManifest.MatchString(path.Base(name))
}

// NamedAsSlot reports whether a file is named like one of a game's save slots, such as save2.dat.
func NamedAsSlot(name string) bool { return slotName.MatchString(path.Base(name)) }

// NamedAsSave reports whether a file is named like a save in its own right.
func NamedAsSave(name string) bool { return NamedAsSlot(name) || saveName.MatchString(name) }

// IsOtherSlot reports whether a file and any of some others are named like two save slots, such as save1 and save2.
func IsOtherSlot(name string, others []string) bool {
	return NamedAsSlot(name) && slices.ContainsFunc(others, func(other string) bool {
		return path.Ext(name) == path.Ext(other) && Stem(name) != Stem(other) && NamedAsSlot(other)
	})
}

// mayBeShared reports whether a file is named like one that a game writes with each of its saves.
func mayBeShared(name string) bool {
	return settingsName.MatchString(path.Base(name)) || indexName.MatchString(path.Base(name))
}

// isAbove reports whether a file is in a directory above another's.
func isAbove(name, other string) bool {
	dir, otherDir := path.Dir(name), path.Dir(other)
	return dir != otherDir && (dir == "." || strings.HasPrefix(otherDir, dir+"/"))
}

// branch returns the directory, just below a file's own, that leads to another file.
func branch(name, other string) string {
	return topDir(strings.TrimPrefix(other, strings.TrimPrefix(path.Dir(name)+"/", "./")))
}

// isShared reports whether a file is all that joins separate saves. It is given its links into each of them.
//
// Settings are never a part of a save. An index may be, unless what it joins are named like saves or each has a
// directory of its own. Any other file is shared only between directories that have a file of the same name.
func isShared(name string, joined [][]string) bool {
	if len(joined) < 2 {
		return false
	}
	namedAsSaves, ownDirs, alike := true, true, false
	branches, bases := map[string]int{}, map[string]int{}
	for i, links := range joined {
		namedAsSaves = namedAsSaves && slices.ContainsFunc(links, NamedAsSave)
		for _, other := range links {
			first, taken := branches[branch(name, other)]
			ownDirs = ownDirs && isAbove(name, other) && (!taken || first == i)
			branches[branch(name, other)] = i
			first, taken = bases[path.Base(other)]
			alike = alike || taken && first != i
			bases[path.Base(other)] = i
		}
	}
	return settingsName.MatchString(path.Base(name)) || mayBeShared(name) && (namedAsSaves || ownDirs) ||
		ownDirs && alike
}
