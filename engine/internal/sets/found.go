package sets

import (
	"path"
	"slices"
	"time"

	"savescope/engine/history"
)

// Found is a file that a node's first scan has come upon.
type Found struct {
	Name     string
	Modified time.Time
	ByNode   bool // The node wrote it, for a peer or an operator.
	// These say what has happened to it since the node last ran.
	New, Changed bool
}

func byTime(a, b Found) int { return a.Modified.Compare(b.Modified) }

// LinkFound groups the files that are in one subfolder and have close times. At the top of the folder such times are
// too weak a sign for that, so those files are only suspected.
func (g *Groups) LinkFound(files []Found) {
	var top, below []Found
	g.linkNew(files)
	for _, f := range files {
		switch {
		case !g.Learns(f.Name):
		case atTop(f.Name):
			top = append(top, f)
		case !f.ByNode:
			below = append(below, f)
		}
	}
	for _, names := range clusters(below) {
		g.LinkAll(names, history.FoundTogether)
	}
	slices.SortFunc(top, byTime)
	g.mu.Lock()
	defer g.mu.Unlock()
	for i := 1; i < len(top); i++ {
		if top[i].Modified.Sub(top[i-1].Modified) < Quiet {
			g.suspected[top[i-1].Name], g.suspected[top[i].Name] = true, true
		}
	}
}

// linkNew adds the files that came while no node ran to the sets that were played meanwhile. Later saves may have moved
// the other files' times on, so in the set's own subfolder any time will do.
func (g *Groups) linkNew(files []Found) {
	played := map[string]Found{} // The latest of each directory.
	for _, f := range files {
		if dir := path.Dir(f.Name); f.Changed && g.Has(f.Name) && f.Modified.After(played[dir].Modified) {
			played[dir] = f
		}
	}
	for _, f := range files {
		for dir := path.Dir(f.Name); f.New && g.Learns(f.Name); dir = path.Dir(dir) {
			other, found := played[dir]
			beside := InOneSubfolder(f.Name, other.Name) && !NamedAsSave(f.Name)
			if found && (beside || other.Modified.Sub(f.Modified).Abs() < Quiet) {
				g.Link(f.Name, []string{other.Name}, history.FoundTogether)
			}
			if found || dir == "." {
				break
			}
		}
	}
}

// Suspected reports whether a slot was found with the time of another, and has not been saved since.
func (g *Groups) Suspected(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.suspected[name]
}

// clusters returns the groups of files that are in one subfolder, and whose times follow each other closely.
func clusters(files []Found) [][]string {
	byDir := map[string][]Found{}
	for _, f := range files {
		byDir[path.Dir(f.Name)] = append(byDir[path.Dir(f.Name)], f)
	}
	for _, list := range byDir {
		slices.SortFunc(list, byTime)
	}
	joined := unions{}
	for _, f := range files {
		for dir := path.Dir(f.Name); dir != "."; dir = path.Dir(dir) {
			list := byDir[dir]
			next, _ := slices.BinarySearchFunc(list, f, byTime)
			for _, other := range list[max(0, next-1):min(len(list), next+1)] {
				if other.Modified.Sub(f.Modified).Abs() < Quiet {
					joined.join(f.Name, other.Name)
				}
			}
		}
	}
	return joined.members()
}
