package scan

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"savescope/engine/slot"
)

// listing is what is in the folder at one moment.
type listing struct {
	files         []slot.Entry // in order of name, so X comes before X_old, which is a companion only once X is a slot
	isFile, isDir map[string]bool
	problems      map[string]string // by directory
	ignored       ignoredNames
}

func walk(folder *slot.Folder, filter slot.Filter) listing {
	found := listing{isFile: map[string]bool{}, isDir: map[string]bool{}, ignored: ignoredNames{}}
	unreadable := map[string]error{}
	dirs := []string{"."}
	for i := 0; i < len(dirs); i++ {
		entries, err := folder.List(dirs[i])
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, slot.ErrFolderGone) {
			unreadable[dirs[i]] = err
		}
		if err == nil && len(entries) == 0 && i > 0 {
			found.ignored.add(dirs[i]+"/", whyEmpty)
		}
		for _, e := range entries {
			if found.add(e, filter) {
				dirs = append(dirs, e.Name)
			}
		}
	}
	found.problems = collidingDirs(dirs)
	for dir, err := range unreadable {
		found.problems[dir] = err.Error()
	}
	slices.SortFunc(found.files, func(a, b slot.Entry) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// add reports whether the entry is a directory to go into.
func (l *listing) add(e slot.Entry, filter slot.Filter) bool {
	if e.Dir {
		l.isDir[e.Name] = true
		enters := filter.Enters(e.Name)
		if !enters {
			l.ignored.add(e.Name+"/", filter.Why(e.Name, true))
		}
		return enters
	}
	l.files = append(l.files, e)
	l.isFile[e.Name] = true
	if why := filter.Why(e.Name, false); why != "" && !slot.IsTemp(e.Name) {
		l.ignored.add(e.Name, why)
	}
	return false
}

// collidingDirs returns why each directory that has the name of an earlier one, in another spelling, needs a person.
func collidingDirs(dirs []string) map[string]string {
	problems := map[string]string{}
	first := make(map[string]string, len(dirs))
	for _, dir := range dirs {
		folded := slot.Fold(dir)
		other, taken := first[folded]
		if !taken {
			first[folded] = dir
			continue
		}
		problems[dir] = fmt.Sprintf("this folder and %q are one folder to peers, since they differ only by "+
			"letter case or Unicode form; rename one of them", other)
	}
	return problems
}
