package bars

import (
	"path/filepath"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
)

// Folders is the line of tabs on a screen with several nodes.
type Folders struct {
	Nodes   []Node
	Current int
	Pick    func(index int) // It is called when a tab is clicked.
}

// Draw shortens the names until the tabs fit, and then leaves out those furthest from the current one.
func (f Folders) Draw(width int) widget.Line {
	const longest, shortest = 32, 8
	var paths []string
	for _, n := range f.Nodes {
		paths = append(paths, n.Folder)
	}
	names := distinctNames(paths)
	from, to, nameWidth := 0, len(names), longest
	for {
		var l widget.Line
		for i := range names {
			if i >= from && i < to {
				l = l.Join(f.tab(i, widget.Tail(names[i], nameWidth)))
			} else if i == from-1 || i == to {
				l = l.Join(widget.Styled(themes.Faint, " …").OnClick(func() { f.Pick(i) }))
			}
		}
		switch {
		case l.Width() <= width || to-from == 1 && nameWidth <= shortest:
			return l.Clip(width).Spread(widget.Styled(themes.Accent, "{ }").Add(themes.Faint, " folders "), width)
		case nameWidth > shortest:
			nameWidth -= 4
		case f.Current-from > to-1-f.Current:
			from++
		default:
			to--
		}
	}
}

func (f Folders) tab(i int, name string) widget.Line {
	glyph, role, state := f.Nodes[i].worstState()
	open, shut, nameRole := " ", " ", themes.Plain
	if i == f.Current {
		open, shut, nameRole = "[", "]", themes.Accent
	}
	l := widget.Styled(nameRole, open).Add(role, glyph+" ").Add(nameRole, name)
	if state != "" {
		l = l.Add(role, " "+state)
	}
	return widget.Gap(1).Join(l.Add(nameRole, shut).OnClick(func() { f.Pick(i) }))
}

// problemStates are the states that a tab names, the worst first.
var problemStates = []api.State{api.Failing, api.Damaged, api.Conflict, api.Missing}

// worstState sums up the node. The word is empty unless the node needs attention.
func (n Node) worstState() (glyph string, role themes.Role, word string) {
	g := n.Glyphs
	has := func(state api.State) bool {
		return slices.ContainsFunc(n.Status.Slots, func(s api.SlotStatus) bool { return s.State == state })
	}
	state := api.Local
	switch i := slices.IndexFunc(problemStates, has); {
	case n.Err != nil || n.IsStored():
		return g.Off, themes.Bad, "stopped"
	case n.Status.Problem != "":
		state, word = api.Failing, string(api.Failing)
	case i >= 0:
		state, word = problemStates[i], string(problemStates[i])
	case n.Status.Paused:
		return g.Off, themes.Warn, "paused"
	case has(api.Syncing), has(api.Writing):
		state = api.Syncing
	case has(api.Synced) && !has(api.Local):
		state = api.Synced
	}
	glyph, role = pane.StateStyle(g, state)
	return glyph, role, word
}

// distinctNames names each folder by the last part of its path that no other has in that place,
// since many are called SaveGames.
func distinctNames(folders []string) (names []string) {
	var paths [][]string
	for _, folder := range folders {
		parts := strings.Split(filepath.ToSlash(folder), "/")
		slices.Reverse(parts)
		paths = append(paths, parts)
	}
	for i, parts := range paths {
		depth := 0
		for j, other := range paths {
			same := 0
			for i != j && same < min(len(parts)-1, len(other)) && parts[same] == other[same] {
				same++
			}
			depth = max(depth, same)
		}
		names = append(names, parts[depth])
	}
	return names
}
