package ui

import (
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// folderPane is the smallest pane: it shows the name of the node's folder.
type folderPane struct {
	widget.Page
	folder string
}

func (p *folderPane) Title(widget.Area) widget.Line { return widget.Styled(themes.Strong, "Folder") }

func (p *folderPane) Filterable() pane.Filter { return nil }

func (p *folderPane) Load() tea.Cmd { return nil }

func (p *folderPane) Arrange(a widget.Area) { p.SetLines(a, a.Field("folder", p.folder)) }

func (p *folderPane) Update(msg tea.Msg) {
	if changed, ok := msg.(pane.NodeChanged); ok {
		p.folder = changed.Status.Folder
	}
}

func TestANewPaneNeedsOnlyItsRowInTheTable(t *testing.T) {
	m := newModel(t.Context(), Options{})
	m.layout.panes = append(m.layout.panes, placedPane{&folderPane{}, bottomRegion})
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	m.Update(pane.NodeChanged{Status: api.Status{Folder: "/saves"}})
	frameShows(t, m, `3 Envelopes`, `!5 Folder`)
	m.Update(keyOf("3"))
	m.Update(keyOf("tab"))
	frameShows(t, m, `5 Folder`, `folder /saves`, `!3 Envelopes`)
	if fault := misfit(m); fault != "" {
		t.Errorf("%s:\n%s", fault, m.View())
	}
}

func TestADialogThatWasClosedWhileItWasPreparedStaysClosed(t *testing.T) {
	m := withStatus(t.Context(), api.Status{}, 80, 24)
	build := m.route(pane.Prepare{Title: "Slow", Build: func() (*widget.Dialog, widget.Notice) {
		return keys.HelpDialog(keys.Scope{}), widget.Notify(themes.Good, "it is ready")
	}})
	m.refresh()
	frameShows(t, m, `Slow`, `Looking…`)
	m.Update(keyOf("esc"))
	m.Update(build())
	frameShows(t, m, `!Slow`, `!Keys`, `!it is ready`)
}
