package ui

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/internal/discover"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// Pick asks which folder to open. It returns "" if the user would rather leave.
func Pick(ctx context.Context, home config.Home, theme themes.Theme) (string, error) {
	system, err := discover.Here()
	if err != nil {
		return "", err
	}
	searching, stop := context.WithCancel(ctx)
	defer stop()
	p := newPicker(home, theme, func() []discover.Folder { return discover.Folders(searching, system) })
	err = display(ctx, p)
	return p.picked, err
}

var (
	keyTypePath  = bind("o", "type a path", "o")
	keyStartPath = bind("/", "type a path", "/", "~", ".")
)

// picker is the screen before there is a folder.
type picker struct {
	list
	home    config.Home
	search  func() []discover.Folder
	theme   themes.Theme
	painter *painter

	width, rows int // of the terminal
	offers      []offer
	searched    bool
	prompt      *prompt
	problem     string
	picked      string
}

// offer is a folder that could be opened.
type offer struct {
	path, name, kind string
	running          bool
	when             time.Time
}

type (
	knownNodes struct {
		offers []offer
		err    error
	}
	foundFolders []discover.Folder
)

func newPicker(home config.Home, theme themes.Theme, search func() []discover.Folder) *picker {
	return &picker{home: home, search: search, theme: theme, painter: newPainter(theme)}
}

// Init implements tea.Model.
func (p *picker) Init() tea.Cmd {
	return func() tea.Msg {
		places, err := p.home.Places()
		var running, recent []offer
		for _, place := range places {
			o := offer{path: place.Folder, name: discover.Game(place.Folder), kind: "recent", when: place.Used}
			if o.running = host.IsRunning(place.Place); o.running {
				o.kind = "running"
				running = append(running, o)
			} else {
				recent = append(recent, o)
			}
		}
		return knownNodes{append(running, recent...), err}
	}
}

// Update implements tea.Model. What is found only ever goes under what shows, so nothing moves under the cursor.
func (p *picker) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		p.width, p.rows = msg.Width, msg.Height
	case knownNodes:
		if p.offers = msg.offers; msg.err != nil {
			p.problem = msg.err.Error()
		}
		cmd = func() tea.Msg { return foundFolders(p.search()) }
	case foundFolders:
		p.searched = true
		for _, f := range msg {
			if !slices.ContainsFunc(p.offers, func(o offer) bool { return o.path == f.Path }) {
				p.offers = append(p.offers, offer{path: f.Path, name: f.Game, kind: f.Engine, when: f.Saved})
			}
		}
	case tea.KeyMsg:
		for _, one := range keystrokes(msg, p.prompt) {
			if cmd == nil { // what follows a choice is not meant for the picker
				cmd = p.press(one)
			}
		}
	case tea.MouseMsg:
		if arrow, turned := wheel(msg); turned {
			p.move(arrow)
		} else if lines := p.lines(); isClick(msg) && msg.Y >= 0 && msg.Y < len(lines) {
			lines[msg.Y].click(1)
		}
	}
	p.fit(len(p.offers), p.area().height-len(p.remark()))
	return p, cmd
}

func (p *picker) press(msg tea.KeyMsg) (cmd tea.Cmd) {
	p.problem = ""
	switch {
	case key.Matches(msg, keyInterrupt), p.prompt == nil && key.Matches(msg, keyQuit):
		return tea.Quit
	case cramped(p.width, p.rows):
	case key.Matches(msg, keyBack):
		p.prompt = nil
	case p.prompt != nil && key.Matches(msg, keyOpen):
		return p.choose(p.prompt.input.Value())
	case p.prompt != nil:
		p.prompt.input, cmd = p.prompt.input.Update(msg)
	case msg.Paste, key.Matches(msg, keyStartPath):
		p.prompt = newPrompt("folder", string(msg.Runes))
	case key.Matches(msg, keyTypePath):
		p.prompt = newPrompt("folder", "")
	case key.Matches(msg, keyOpen) && len(p.offers) > 0:
		return p.choose(p.offers[p.cursor].path)
	default:
		p.move(msg)
	}
	return cmd
}

// choose takes a path as a shell would have it, with ~ or in quotes, as when a folder is dropped on the terminal.
func (p *picker) choose(path string) tea.Cmd {
	if _, err := os.Stat(path); err != nil {
		path = strings.Trim(strings.TrimSpace(path), `"'`)
	}
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		path = home + path[1:]
	}
	if path == "" {
		p.prompt = nil
		return nil
	}
	place, err := p.home.Locate(path)
	if err != nil {
		p.problem = err.Error()
		return nil
	}
	p.picked = place.Folder
	return tea.Quit
}

func (p *picker) area() area {
	return area{p.width - borders, p.rows - borders - 2, p.prompt == nil, &p.theme.Glyphs}
}

// remark stands at the foot of the list.
func (p *picker) remark() []line {
	switch a := p.area(); {
	case p.problem != "":
		return atMost(noticeLines, a.say(themes.Bad, p.problem), a.width)
	case !p.searched:
		return a.say(themes.Faint, "Looking where Unity, Godot and Unreal keep saves…")
	case len(p.offers) == 0:
		return a.say(themes.Faint, `No saves were found where Unity, Godot and Unreal keep them. Press o to type a folder's path, or quit and try "savescope demo".`)
	}
	return nil
}

func (p *picker) lines() []line {
	if cramped(p.width, p.rows) {
		return tooSmall(p.width, p.rows)
	}
	a, name, kind, when := p.area(), 0, 0, 0
	for _, o := range p.offers {
		name, kind, when = max(name, widthOf(o.name)), max(kind, widthOf(o.kind)), max(when, len(words.ShortClock(o.when)))
	}
	name = min(name, a.width/4)
	rows := p.draw(a, func(i int) line {
		o, glyph, role := p.offers[i], " ", themes.Faint
		if o.running {
			glyph, role = a.glyphs.On, themes.Good
		}
		l := styled(role, glyph+" ").cell(themes.Strong, o.name, name+1).cell(role, o.kind, kind+1).number(themes.Plain, words.ShortClock(o.when), when)
		return l.add(themes.Faint, " "+tail(words.Path(o.path), max(a.text()-l.width()-2, 1)))
	})
	footer := hints([]key.Binding{keyOpen, keyTypePath, keyDown, keyUp, keyQuit})
	if len(p.offers) == 0 {
		footer = hints([]key.Binding{keyTypePath, keyQuit})
	}
	if p.prompt != nil {
		footer = p.prompt.draw(p.width)
	}
	header := styled(themes.Strong, " savescope  ").add(themes.Plain, "Which save folder?").spread(styled(themes.Faint, "savescope --help lists the commands "), p.width)
	return slices.Concat([]line{header}, box(a, styled(themes.Strong, "Folders"), p.place(), append(rows, p.remark()...)), []line{footer})
}

// View implements tea.Model.
func (p *picker) View() string {
	if p.width == 0 {
		return ""
	}
	return p.painter.paint(p.lines())
}
