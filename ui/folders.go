package ui

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
)

// folderTabs is several nodes' screens, of which one shows. All of them keep up with their nodes.
type folderTabs struct {
	models  []*model
	current int
}

// addressed is a message for the model whose command made it, whichever one shows by then.
type addressed struct {
	to  *model
	msg tea.Msg
}

func newFolderTabs(ctx context.Context, all []Options) *folderTabs {
	f := &folderTabs{}
	stopsNone := !slices.ContainsFunc(all, func(o Options) bool { return !o.Attached })
	for _, opts := range all {
		opts.Attached = stopsNone // q leaves all of them
		m := newModel(ctx, opts)
		m.folders, m.turnFolder = f.bar, func(by int) { f.current = (f.current + by + len(all)) % len(all) }
		f.models = append(f.models, m)
	}
	return f
}

func address(to *model, cmd tea.Cmd) tea.Cmd {
	if cmd == nil {
		return nil
	}
	return func() tea.Msg {
		switch msg := cmd().(type) {
		case nil, tea.QuitMsg:
			return msg
		case tea.BatchMsg:
			for i := range msg {
				msg[i] = address(to, msg[i])
			}
			return msg
		default:
			return addressed{to, msg}
		}
	}
}

// Init implements tea.Model.
func (f *folderTabs) Init() tea.Cmd {
	var cmds []tea.Cmd
	for _, m := range f.models {
		cmds = append(cmds, address(m, m.Init()))
	}
	return tea.Batch(cmds...)
}

// Update implements tea.Model.
func (f *folderTabs) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	give := func(m *model, msg tea.Msg) {
		_, cmd := m.Update(msg)
		cmds = append(cmds, address(m, cmd))
	}
	switch msg := msg.(type) {
	case addressed:
		give(msg.to, msg.msg)
	case tea.WindowSizeMsg:
		for _, m := range f.models {
			give(m, msg)
		}
	case tea.KeyMsg:
		for _, one := range f.models[f.current].keystrokes(msg) { // of which one may turn the tabs
			give(f.models[f.current], one)
		}
	default:
		give(f.models[f.current], msg)
	}
	return f, tea.Batch(cmds...)
}

// View implements tea.Model.
func (f *folderTabs) View() string { return f.models[f.current].View() }

// bar shortens the names until the tabs fit, and then leaves out those furthest from the one on show.
func (f *folderTabs) bar() line {
	const longest, shortest = 32, 8
	var folders []string
	for _, m := range f.models {
		folders = append(folders, m.folder())
	}
	names, width := distinctNames(folders), f.models[f.current].width
	for from, to, name := 0, len(names), longest; ; {
		var l line
		for i := range names {
			if i >= from && i < to {
				l = l.join(f.tab(i, tail(names[i], name)))
			} else if i == from-1 || i == to {
				l = l.join(styled(themes.Faint, " …").onClick(func() { f.current = i }))
			}
		}
		switch {
		case l.width() <= width || to-from == 1 && name <= shortest:
			return l.clip(width).spread(styled(themes.Accent, "{ }").add(themes.Faint, " folders "), width)
		case name > shortest:
			name -= 4
		case f.current-from > to-1-f.current:
			from++
		default:
			to--
		}
	}
}

func (f *folderTabs) tab(i int, name string) line {
	glyph, role, state := f.models[i].worst()
	open, shut, nameRole := " ", " ", themes.Plain
	if i == f.current {
		open, shut, nameRole = "[", "]", themes.Accent
	}
	l := styled(nameRole, open).add(role, glyph+" ").add(nameRole, name)
	if state != "" {
		l = l.add(role, " "+state)
	}
	return gap(1).join(l.add(nameRole, shut).onClick(func() { f.current = i }))
}

// troubles are the states that a tab names, the worst first.
var troubles = []api.State{api.Failing, api.Damaged, api.Conflict, api.Missing}

// worst is how the node stands, with a word if it needs someone.
func (m *model) worst() (glyph string, role themes.Role, word string) {
	g := &m.theme.Glyphs
	has := func(state api.State) bool {
		return slices.ContainsFunc(m.status.Slots, func(s api.SlotStatus) bool { return s.State == state })
	}
	state := api.Local
	switch i := slices.IndexFunc(troubles, has); {
	case m.feed.problem != nil:
		return g.Off, themes.Bad, "stopped"
	case m.status.Problem != "":
		state, word = api.Failing, string(api.Failing)
	case i >= 0:
		state, word = troubles[i], string(troubles[i])
	case m.status.Paused:
		return g.Off, themes.Warn, "paused"
	case has(api.Syncing), has(api.Writing):
		state = api.Syncing
	case has(api.Synced) && !has(api.Local):
		state = api.Synced
	}
	glyph, role = stateLook(g, state)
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
