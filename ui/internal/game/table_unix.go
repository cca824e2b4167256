//go:build unix

package game

// descendants returns the given roots and every process below them. A parent comes before its children, so that a
// shell gets a signal before it can see its child die of the same signal and go on to its next command.
func descendants(table []entry, isRoot func(entry) bool) []entry {
	var found []entry
	seen := map[int]bool{}
	children := map[int][]entry{}
	for _, e := range table {
		children[e.parent] = append(children[e.parent], e)
		if isRoot(e) {
			found = append(found, e)
			seen[e.pid] = true
		}
	}
	for i := 0; i < len(found); i++ {
		for _, child := range children[found[i].pid] {
			if !seen[child.pid] {
				found = append(found, child)
				seen[child.pid] = true
			}
		}
	}
	return found
}

// stillRunning leaves out the processes that have ended, and only wait for their parents to notice.
func stillRunning(entries []entry) []process {
	var running []process
	for _, e := range entries {
		if !e.zombie {
			running = append(running, e.process)
		}
	}
	return running
}
