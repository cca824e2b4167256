package slot

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// defaultIgnores are the names that are left out whatever they hold, by reason.
var defaultIgnores = []struct {
	why   string
	globs Globs
}{
	{"hidden, so it may be private", Globs{".*"}},
	{"a game engine's own log, dump or cache", Globs{
		"Player.log", "Player-prev.log", "output_log.txt", "**/logs/godot*.log", "*.dmp",
		"Unity/", "shader_cache/", "vulkan/",
	}},
	{"made by Steam or the system", Globs{"steam_autocloud.vdf", "Thumbs.db", "desktop.ini"}},
}

// logNames are left out only if what they hold is a log.
var logNames = Globs{"*.log", "*.log.{[0-9]*,old,gz}", "logs/"}

// databaseLog is the name of the file in which LevelDB and RocksDB keep their newest data.
// With no zero in front, the number could be a date, and the content has to tell.
var databaseLog = regexp.MustCompile(`(?i)^0\d{5,}\.log$`)

// Globs match as in a .gitignore, but in any letter case: one with no slash inside it matches at any
// depth, and one that ends in a slash matches only a directory.
type Globs []string

// Check returns an error for the first glob that is malformed.
func (g Globs) Check() error {
	for _, glob := range g {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q is not a glob such as *.log or cache/", glob)
		}
	}
	return nil
}

// Match reports whether a glob matches the file or a directory above it.
func (g Globs) Match(name string) bool {
	for dir := false; name != "."; name, dir = path.Dir(name), true {
		if g.match(name, dir, false) {
			return true
		}
	}
	return false
}

func (g Globs) match(name string, dir, onlyAnchored bool) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(g, func(glob string) bool {
		glob, dirsOnly := strings.CutSuffix(strings.ToLower(glob), "/")
		if dirsOnly && !dir {
			return false
		}
		if strings.Contains(glob, "/") {
			return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "/"), name)
		}
		return !onlyAnchored && doublestar.MatchUnvalidated(glob, path.Base(name))
	})
}

// Filter says which names are ignored: the defaults and Ignore, but for those in Include.
// Inside an ignored directory, only an Include glob that spells out the path counts.
type Filter struct{ Ignore, Include Globs }

// Ignores reports whether a file is ignored by its name alone.
func (f Filter) Ignores(name string) bool { return f.Why(name, false) != "" }

// MayBeLog reports whether a file is left out if what it holds is a log.
func (f Filter) MayBeLog(name string) bool {
	return logNames.Match(name) && !databaseLog.MatchString(path.Base(name)) && !f.includesLog(name)
}

// includesLog reports whether an Include glob matches the file, or a directory above it that is named for logs.
func (f Filter) includesLog(name string) bool {
	if f.Include.match(name, false, false) {
		return true
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if logNames.match(dir, true, false) && f.Include.match(dir, true, false) {
			return true
		}
	}
	return false
}

// Follows reports whether an Include glob names a link to a directory. A wildcard names nothing.
func (f Filter) Follows(link string) bool {
	return slices.ContainsFunc(f.Include, func(glob string) bool {
		parts := strings.Split(strings.Trim(glob, "/"), "/")
		for i, part := range parts {
			leading := strings.Join(parts[:i+1], "/")
			if len(parts) > 1 || strings.HasPrefix(glob, "/") {
				leading = "/" + leading
			}
			if !strings.ContainsAny(part, "*?") && (Globs{leading}).match(link, true, false) {
				return true
			}
		}
		return false
	})
}

// Enters reports whether a directory may hold a file that is not ignored.
func (f Filter) Enters(dir string) bool {
	return f.Why(dir, true) == "" || slices.ContainsFunc(f.Include, func(glob string) bool {
		return leadsInto(strings.ToLower(strings.Trim(glob, "/")), strings.ToLower(dir))
	})
}

// leadsInto reports whether a glob may spell out a path below a directory.
func leadsInto(glob, dir string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		first, rest, more := strings.Cut(glob, "/")
		if first == "**" || !doublestar.ValidatePattern(first) { // the slash was inside braces
			return true
		}
		glob = rest
		if !more || !doublestar.MatchUnvalidated(first, name) {
			return false
		}
	}
	return true
}

// Why says why a file or a directory is ignored, or returns "".
func (f Filter) Why(name string, dir bool) string {
	if name == "." {
		return ""
	}
	inherited := f.Why(path.Dir(name), true)
	if f.Include.match(name, dir, inherited != "") {
		return ""
	}
	if inherited != "" {
		return inherited
	}
	if f.Ignore.match(name, dir, false) {
		return "matched by the ignore setting"
	}
	for _, group := range defaultIgnores {
		if group.globs.match(name, dir, false) {
			return group.why
		}
	}
	return ""
}
