package ui

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/ui/internal/pane/bars"
	"savescope/ui/internal/widget"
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
	allAttached := !slices.ContainsFunc(all, func(o Options) bool { return !o.Attached })
	for _, opts := range all {
		opts.Attached = allAttached // Quitting only detaches if it stops none of the nodes.
		m := newModel(ctx, opts)
		m.folders = f
		f.models = append(f.models, m)
	}
	return f
}

// address makes the messages of a command go to one model.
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
		// One of the keys may turn to another folder, which then gets the rest.
		for _, one := range widget.SplitKeys(msg, f.models[f.current].overlay.prompt) {
			give(f.models[f.current], one)
		}
	default:
		give(f.models[f.current], msg)
	}
	return f, tea.Batch(cmds...)
}

// View implements tea.Model.
func (f *folderTabs) View() string { return f.models[f.current].View() }

// folderBar is all that one node's screen may use of the folder tabs.
type folderBar interface {
	draw(width int) widget.Line
	turn(by int)
}

func (f *folderTabs) turn(by int) { f.current = (f.current + by + len(f.models)) % len(f.models) }

func (f *folderTabs) draw(width int) widget.Line {
	bar := bars.Folders{Current: f.current, Pick: func(i int) { f.current = i }}
	for _, m := range f.models {
		bar.Nodes = append(bar.Nodes, m.summary())
	}
	return bar.Draw(width)
}
