package ui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane/action"
	"savescope/ui/internal/pane/detail"
	"savescope/ui/internal/pane/events"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/pane/search"
	"savescope/ui/internal/pane/slots"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/widget"
)

// The positions of the panes in newModel's table.
const (
	slotsPane = iota
	detailPane
	eventsPane
	searchPane
)

// model is the screen of one node. It owns what several parts share, and passes messages between the parts.
type model struct {
	opts    Options
	theme   themes.Theme
	painter *widget.Painter
	folders folderBar // It is nil if this is the only node.

	feed     feed
	status   api.Status
	config   config.Config
	caption  string
	hadInput bool // The user has pressed a key or used the mouse, so the screen moves nothing by itself.

	layout  layout
	overlay overlay
	slots   *slots.Pane
	detail  *detail.Pane
	search  *search.Pane

	keyring  *inspect.Keyring
	client   action.Client
	restorer *action.Restorer
	peers    *action.Peers
}

// newModel returns a screen whose calls to the node end with ctx.
func newModel(ctx context.Context, opts Options) *model {
	if opts.ReadOnly {
		opts.Node, opts.Host = control.ReadOnly(opts.Node), nil
	}
	if opts.clipboard == nil {
		opts.clipboard = terminal.Copy
	}
	m := &model{opts: opts, theme: themes.Default(), feed: newFeed(ctx, opts.Node), keyring: &inspect.Keyring{}}
	if opts.Theme != nil {
		m.theme = *opts.Theme
	}
	m.painter = widget.NewPainter(m.theme)
	m.keyring.Give(opts.Password)
	reader := inspect.Reader{Node: control.Bind(ctx, opts.Node), Keys: m.keyring}
	m.client = action.NewClient(ctx, opts.Node, reader)
	m.restorer = action.NewRestorer(m.client)
	m.peers = action.NewPeers(m.client, opts.Host, opts.clipboard)
	asker := inquiry.NewAsker(ctx, opts.Node, m.keyring)
	m.slots = slots.New(asker)
	m.detail = detail.New(reader, asker, opts.ReadOnly)
	m.search = search.New(asker)
	m.layout.glyphs = &m.theme.Glyphs
	m.layout.panes = []placedPane{
		slotsPane:  {m.slots, sideRegion},
		detailPane: {m.detail, mainRegion},
		eventsPane: {&events.Pane{}, bottomRegion},
		searchPane: {m.search, bottomRegion},
	}
	if opts.FirstTab != "" {
		m.showCaption(Caption{Tab: opts.FirstTab})
	}
	return m
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	cmds := []tea.Cmd{m.feed.next(0), receive(m.opts.Captions), receive(m.opts.Game)}
	if m.opts.Invite != "" {
		cmds = append(cmds, m.route(m.peers.Join(m.opts.Invite)))
	}
	return tea.Batch(cmds...)
}

// receive returns a command whose message is the channel's next value. A nil or closed channel gives no message.
func receive[T any](values <-chan T) tea.Cmd {
	if values == nil {
		return nil
	}
	return func() tea.Msg {
		if value, open := <-values; open {
			return value
		}
		return nil
	}
}

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.layout.width, m.layout.height = msg.Width, msg.Height
	case tea.KeyMsg:
		for _, one := range widget.SplitKeys(msg, m.overlay.input()) {
			cmds = append(cmds, m.route(m.press(one)), m.refresh())
		}
	case tea.MouseMsg:
		cmds = append(cmds, m.route(m.mouse(msg)))
	default:
		cmds = append(cmds, m.route(msg))
	}
	return m, tea.Batch(append(cmds, m.refresh())...)
}

// refresh brings the panes up to date after a change, so that the next key or View meets the new state.
func (m *model) refresh() tea.Cmd {
	var cmds []tea.Cmd
	if m.layout.focus == searchPane && !m.overlay.isOpen() { // Someone who has gone elsewhere is not disturbed.
		cmds = append(cmds, m.route(m.search.FirstMatch()))
	}
	m.detail.Select(m.slots.Selected(), m.slots.SelectedSet())
	m.arrange()
	for _, p := range m.layout.panes {
		cmds = append(cmds, p.Load())
	}
	return tea.Batch(cmds...)
}
