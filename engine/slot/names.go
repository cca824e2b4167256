package slot

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// BackupSuffix names the companion that keeps a slot's previous good save.
const BackupSuffix = ".bak"

const (
	maxNameLen = 1024
	maxPartLen = 255
	tempPrefix = ".savescope-"
)

// companionSuffixes are tried in order, so the longer of two that end alike comes first.
var companionSuffixes = []string{
	".tmp.bak", ".tmp", BackupSuffix, ".bac", "_old", "_", rollbackSuffix, logSuffix, logIndexSuffix,
}

// CheckName says why a name cannot be a slot's on this system, or returns nil.
func CheckName(name string) error {
	if !fs.ValidPath(name) || name == "." {
		return errors.New("a slot's name must be a UTF-8 path inside the folder")
	}
	if len(name) > maxNameLen {
		return fmt.Errorf("the name is longer than %d bytes", maxNameLen)
	}
	_, err := filepath.Localize(name)
	for part := range strings.SplitSeq(name, "/") {
		if err != nil || partLen(part) > maxPartLen || runtime.GOOS == "windows" && !windowsAllows(part) {
			return errors.New("this system cannot hold the name; rename the file")
		}
	}
	return nil
}

// partLen measures one part of a path as this system does: Windows and macOS count characters, and others bytes.
func partLen(part string) int {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return len(utf16.Encode([]rune(part)))
	}
	return len(part)
}

// HasRoomFor reports whether a name is short enough to take a suffix.
func HasRoomFor(name, suffix string) bool { return partLen(path.Base(name)+suffix) <= maxPartLen }

// windowsAllows checks the rules of Windows that filepath.Localize does not.
func windowsAllows(part string) bool {
	return !strings.ContainsFunc(part, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>"|?*`, r) }) &&
		strings.TrimRight(part, ". ") == part
}

// Fold returns the same string for names that some file system takes to be the same.
func Fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(name) // the same result, much sooner
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
}

// Companion splits a name such as X.bak into the name of the slot that it may belong to, and its suffix. sure is false
// for X_old, X_ and SQLite's files, which are companions only if there is a slot X.
func Companion(name string) (owner, suffix string, sure bool) {
	for _, s := range companionSuffixes {
		if n := len(name) - len(s); n > 0 && name[n-1] != '/' && strings.EqualFold(name[n:], s) {
			return name[:n], name[n:], s[0] == '.'
		}
	}
	return "", "", false
}

// IsTemp reports whether the name is that of one of our own temporary files.
func IsTemp(name string) bool { return strings.HasPrefix(strings.ToLower(path.Base(name)), tempPrefix) }

// IsTempOf reports whether the name is that of a temporary file of this writer's.
func IsTempOf(writer, name string) bool {
	return strings.HasPrefix(path.Base(name), tempPrefix+writer+"-")
}
