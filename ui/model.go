package ui

import (
	"context"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/terminal"
)

// content is what fills a pane, or a tab of one.
type content interface {
	arrange(area) // before each draw
	draw(area) []line
	place() string            // where the cursor is, for the border
	press(tea.KeyMsg) request // nil if the key needs nothing of the root; else it is met before the next key
	hints() []key.Binding     // the keys worth showing in the footer
}

// filtered is content that the / key narrows, or searches.
type filtered interface {
	filter() string
	setFilter(string)
}

type pane interface {
	content
	title(area) line
	filterable() filtered // nil if what shows cannot be filtered
}

func filterOf(p pane) string {
	if f := p.filterable(); f != nil {
		return f.filter()
	}
	return ""
}

const (
	slotsPane = iota
	detailPane
	logPane
	paneCount
)

// model is the root: it routes messages, and owns only what several panes share.
type model struct {
	Options
	ctx     context.Context // for every call to the node; it ends with the screen
	theme   themes.Theme
	painter *painter

	width, height int
	areas         [paneCount]area
	focus         int
	zoomed        bool
	steered       bool // a key has been pressed
	clipboard     func(text string) error
	folders       func() line // the tab bar; nil if this is the only node
	turnFolder    func(by int)

	feed     feed
	status   api.Status
	config   config.Config
	replaced api.Source // by the last restore
	slots    *slotList
	detail   *detail
	log      *eventLog
	dialog   *dialog
	prompt   *prompt
	notice   notice
	caption  string
}

// request is a pane's message to the root: something to do that reaches beyond the pane.
type request func(*model) tea.Cmd

func newModel(ctx context.Context, opts Options) *model {
	if opts.ReadOnly {
		opts.Node, opts.Host = control.ReadOnly(opts.Node), nil
	}
	reader := inspect.Reader{Node: control.ForInspect(ctx, opts.Node), Keys: &inspect.Keyring{}}
	reader.Keys.Give(opts.Password)
	m := &model{
		Options: opts, ctx: ctx, theme: themes.Default(), clipboard: terminal.Copy,
		feed: newFeed(opts.Node), slots: &slotList{}, detail: newDetail(reader), log: &eventLog{},
	}
	if opts.Theme != nil {
		m.theme = *opts.Theme
	}
	m.painter, m.detail.readOnly = newPainter(m.theme), opts.ReadOnly
	return m
}

func (m *model) panes() [paneCount]pane { return [paneCount]pane{m.slots, m.detail, m.log} }

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	return tea.Batch(m.feed.next(m.ctx, 0), listen(m.Captions, (*model).narrate), listen(m.Game, (*model).takeReport))
}

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmds []tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		for _, one := range m.keystrokes(msg) {
			cmds = append(cmds, m.press(one), m.settle())
		}
	case tea.MouseMsg:
		cmds = append(cmds, m.point(msg))
	case request:
		cmds = append(cmds, msg(m))
	}
	return m, tea.Batch(append(cmds, m.settle())...)
}

// settle brings the panes into line with a change, so that the next key or View meets what is now true.
func (m *model) settle() tea.Cmd {
	cmd := m.detail.follow(m.slots.selected(), m.status.Peers)
	m.arrange()
	return tea.Batch(cmd, m.detail.work(), m.slots.board.work(m.detail.reader, m.status.Slots))
}

func (m *model) keystrokes(msg tea.KeyMsg) []tea.KeyMsg { return keystrokes(msg, m.prompt) }

// keystrokes parts the keys that arrived together, as they do over a slow link.
// Esc and the key after it then read as Alt with that key, which only a prompt has a use for.
func keystrokes(msg tea.KeyMsg, open *prompt) (keys []tea.KeyMsg) {
	if msg.Alt && (open == nil || !open.edits(msg)) {
		keys, msg.Alt = append(keys, tea.KeyMsg{Type: tea.KeyEsc}), false
	}
	if msg.Type != tea.KeyRunes || msg.Paste || msg.Alt {
		return append(keys, msg)
	}
	for _, r := range msg.Runes {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
	return keys
}

// steer notes that someone is at the screen, which then moves nothing by itself.
func (m *model) steer() { m.steered, m.slots.placed = true, true }

func (m *model) press(msg tea.KeyMsg) tea.Cmd {
	m.notice = notice{}
	m.steer()
	switch {
	case key.Matches(msg, keyInterrupt), m.cramped() && key.Matches(msg, keyQuit):
		return tea.Quit
	case m.cramped(): // nothing may be confirmed unseen
		return nil
	case m.prompt != nil:
		return m.pressInPrompt(msg)
	case m.dialog != nil:
		return m.pressInDialog(msg)
	case m.ReadOnly && key.Matches(msg, actionKeys...):
		m.notice = notice{themes.Warn, control.ErrReadOnly.Error()}
		return nil
	}
	for _, c := range commands {
		if key.Matches(msg, c.key) && m.works(c.key) {
			return c.do(m)
		}
	}
	if key.Matches(msg, keyPane) {
		m.focus = int(msg.Runes[0] - '1')
		return nil
	}
	return m.pressIn(m.focus, msg)
}

func (m *model) pressIn(pane int, msg tea.KeyMsg) tea.Cmd {
	if r := m.panes()[pane].press(msg); r != nil {
		return r(m)
	}
	return nil
}

// commands are the keys that work in every pane.
var commands = []struct {
	key key.Binding
	do  request
}{
	{keyQuit, func(*model) tea.Cmd { return tea.Quit }},
	{keySnapshot, (*model).snapshot},
	{keyResync, (*model).resyncSlot},
	{keyResyncAll, func(m *model) tea.Cmd { return m.resync("") }},
	{keyRestore, (*model).restore},
	{keyUndo, (*model).undo},
	{keyMark, onVersion((*model).toggleMark)},
	{keyLabel, onVersion((*model).askLabel)},
	{keyExport, onVersion((*model).askExport)},
	{keyConflict, (*model).resolve},
	{keySend, onVersion((*model).chooseTester)},
	{keyPeers, just((*model).showPeers)},
	{keyPause, (*model).togglePause},
	{keyPassword, (*model).askPassword},
	{keyFilter, (*model).askFilter},
	{keyFreeze, (*model).toggleFreeze},
	{keyHeartbeats, (*model).toggleHeartbeats},
	{keyHelp, just(func(m *model) { m.dialog = m.helpDialog() })},
	{keyZoom, just(func(m *model) { m.zoomed = !m.zoomed })},
	{keyNextPane, just(func(m *model) { m.focus = (m.focus + 1) % paneCount })},
	{keyPreviousPane, just(func(m *model) { m.focus = (m.focus + paneCount - 1) % paneCount })},
	{keyNextTab, just(func(m *model) { m.detail.turn(1) })},
	{keyPreviousTab, just(func(m *model) { m.detail.turn(-1) })},
	{keyNextFolder, just(func(m *model) { m.turnFolder(1) })},
	{keyPreviousFolder, just(func(m *model) { m.turnFolder(-1) })},
	{keyBack, just((*model).back)},
}

// just makes a request of a change that needs no command after it.
func just(change func(*model)) request {
	return func(m *model) tea.Cmd {
		change(m)
		return nil
	}
}

func (m *model) back() {
	switch p := m.panes()[m.focus]; {
	case filterOf(p) != "":
		p.filterable().setFilter("")
	case len(m.detail.marked) > 0:
		m.detail.marked = nil
	case m.detail.chosen > 0:
		m.detail.chosen = 0
	case m.zoomed:
		m.zoomed = false
	default:
		m.focus = slotsPane
	}
}
