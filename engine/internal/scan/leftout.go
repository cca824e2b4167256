package scan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"savescope/engine/api"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

const (
	namesListed = 20   // for each reason, in a Status
	namesKept   = 2000 // for each reason; more are only counted
	// steadyLog is the size past which a log is looked into again only by a scan, and not at each line.
	steadyLog = 4 << 10
)

// Why a name is left out, besides the reasons of slot.Filter.
const (
	whyLog   = "a log: plain text in no save format"
	whyEmpty = "an empty folder, which reaches peers with its first save"
	whyLone  = "a backup or temporary file with no save beside it"
)

// leftOut knows the names in the folder that are not synced and need nothing done about them.
type leftOut struct {
	mu    sync.Mutex
	names ignoredNames
	logs  map[string]slot.Stamp // the files that were logs when they had this stamp
}

// ignoredNames are names by reason.
type ignoredNames map[string]*ignoredGroup

type ignoredGroup struct {
	names map[string]bool
	more  int
}

func newLeftOut() *leftOut { return &leftOut{names: ignoredNames{}, logs: map[string]slot.Stamp{}} }

func (all ignoredNames) add(name, why string) {
	if all[why] == nil {
		all[why] = &ignoredGroup{names: map[string]bool{}}
	}
	if group := all[why]; len(group.names) < namesKept {
		group.names[name] = true
	} else {
		group.more++
	}
}

// replace takes what a scan has found, and reports whether that is news.
func (l *leftOut) replace(names ignoredNames, seen map[string]bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	logs := len(l.logs)
	maps.DeleteFunc(l.logs, func(name string, _ slot.Stamp) bool { return !seen[name] })
	same := maps.EqualFunc(l.names, names, func(a, b *ignoredGroup) bool {
		return a.more == b.more && maps.Equal(a.names, b.names)
	})
	l.names = names
	return !same || logs != len(l.logs)
}

// update takes one name that has come or gone between scans, and reports whether that is news.
func (l *leftOut) update(name, why string, there bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	group := l.names[why]
	known := group != nil && group.names[name]
	switch {
	case known == there, group != nil && group.more > 0:
		return false
	case there:
		l.names.add(name, why)
	default:
		delete(group.names, name)
	}
	return true
}

func (l *leftOut) noteLog(check saves.LogCheck) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if check.IsLog {
		l.logs[check.File] = check.Stamp
	} else {
		delete(l.logs, check.File)
	}
}

// isStillLog reports whether a file that was a log needs no reading. On an event, one that has only grown does not.
func (l *leftOut) isStillLog(file slot.Entry, onEvent bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	was, known := l.logs[file.Name]
	grown := was.Size >= steadyLog && file.Stamp.Size >= was.Size && file.Stamp.Inode == was.Inode
	return known && (was == file.Stamp || onEvent && grown)
}

func (l *leftOut) isLog(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, isLog := l.logs[name]
	return isLog
}

// list returns what is left out within a scope, along with the companions that have no slot.
func (l *leftOut) list(scope string, lone []string) (list []api.Ignored) {
	l.mu.Lock()
	defer l.mu.Unlock()
	add := func(why string, names []string, more int) {
		names = slices.DeleteFunc(names, func(name string) bool { return !replica.Within(scope, name) })
		if scope != "" {
			more = 0
		}
		if len(names) > 0 {
			slices.SortFunc(names, topFirst)
			list = append(list, api.Ignored{
				Reason: why, Names: names[:min(len(names), namesListed)], Count: len(names) + more,
			})
		}
	}
	for why, group := range l.names {
		add(why, slices.Collect(maps.Keys(group.names)), group.more)
	}
	add(whyLog, slices.Collect(maps.Keys(l.logs)), 0)
	add(whyLone, lone, 0)
	slices.SortFunc(list, func(a, b api.Ignored) int { return strings.Compare(a.Reason, b.Reason) })
	return list
}

func topFirst(a, b string) int {
	depth := func(name string) int { return strings.Count(strings.TrimSuffix(name, "/"), "/") }
	return cmp.Or(cmp.Compare(depth(a), depth(b)), strings.Compare(a, b))
}
