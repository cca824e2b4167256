// Package picker is the screen that asks which folder to open. It starts no node, and creates nothing on disk.
package picker

import (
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
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

var (
	keyTypePath  = widget.Bind("o", "type a path", "o")
	keyStartPath = widget.Bind("/", "type a path", "/", "~", ".")
)

// Model is the screen before there is a folder.
type Model struct {
	list    widget.List
	home    config.Home
	search  func() []discover.Folder
	theme   themes.Theme
	painter *widget.Painter

	width, height int // The terminal's size.
	folders       []folder
	searched      bool
	prompt        *widget.Prompt
	notice        widget.Notice // It stays until the next key.
	picked        string
	invite        string
}

// folder is a folder that could be opened.
type folder struct {
	path, name, kind string
	running          bool
	when             time.Time
}

type (
	knownNodes struct {
		folders []folder
		err     error
	}
	foundFolders []discover.Folder
)

// New returns a picker that lists the nodes under home, and then the folders that search returns.
func New(home config.Home, theme themes.Theme, search func() []discover.Folder) *Model {
	return &Model{home: home, search: search, theme: theme, painter: widget.NewPainter(theme)}
}

// Picked returns the folder that the user chose, or "" if none.
func (p *Model) Picked() string { return p.picked }

// Invite returns the invite that the user pasted, or "" if none.
func (p *Model) Invite() string { return p.invite }

// suggestFolderOf offers a file's folder in the prompt.
func (p *Model) suggestFolderOf(file string) {
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	p.prompt = widget.NewPrompt("folder", filepath.Dir(file), nil)
	p.notice = widget.Notify(themes.Plain,
		filepath.Base(file)+" is a file. Press Enter to watch the whole folder that it is in, or Esc to pick another.")
}

// Init implements tea.Model.
func (p *Model) Init() tea.Cmd {
	return func() tea.Msg {
		places, err := p.home.Places()
		var running, recent []folder
		for _, place := range places {
			f := folder{path: place.Folder, name: discover.Game(place.Folder), kind: "recent", when: place.Used}
			if f.running = host.IsRunning(place.Place); f.running {
				f.kind = "running"
				running = append(running, f)
			} else {
				recent = append(recent, f)
			}
		}
		return knownNodes{append(running, recent...), err}
	}
}

// Update implements tea.Model. Folders are only added at the end, so none moves under the cursor.
func (p *Model) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		p.width, p.height = msg.Width, msg.Height
	case knownNodes:
		p.folders = msg.folders
		if msg.err != nil {
			p.notice = widget.Notify(themes.Bad, msg.err.Error())
		}
		cmd = func() tea.Msg { return foundFolders(p.search()) }
	case foundFolders:
		p.searched = true
		for _, f := range msg {
			if !slices.ContainsFunc(p.folders, func(known folder) bool { return known.path == f.Path }) {
				p.folders = append(p.folders, folder{path: f.Path, name: f.Game, kind: f.Engine, when: f.Saved})
			}
		}
	case widget.Notice:
		p.notice = msg
	case tea.KeyMsg:
		for _, one := range widget.SplitKeys(msg, p.prompt) {
			if cmd == nil { // Keys that follow a choice are not meant for the picker.
				cmd = p.press(one)
			}
		}
	case tea.MouseMsg:
		if arrow, turned := widget.WheelKey(msg); turned {
			p.list.Move(arrow)
		} else if lines := p.lines(); widget.IsClick(msg) && msg.Y >= 0 && msg.Y < len(lines) {
			lines[msg.Y].Click(1)
		}
	}
	p.list.Fit(len(p.folders), p.area().Height-len(p.statusLines()))
	return p, cmd
}

func (p *Model) press(msg tea.KeyMsg) tea.Cmd {
	p.notice = widget.Notice{}
	switch {
	case key.Matches(msg, keys.Interrupt), p.prompt == nil && key.Matches(msg, keys.Quit):
		return tea.Quit
	case widget.TooSmall(p.width, p.height):
	case key.Matches(msg, widget.KeyBack):
		p.prompt = nil
	case msg.Paste && pane.IsInvite(string(msg.Runes)):
		p.invite = string(msg.Runes)
	case p.prompt != nil && key.Matches(msg, widget.KeyOpen):
		return p.choose(p.prompt.Text())
	case p.prompt != nil:
		p.prompt.Press(msg) // The keys that finish a prompt are handled above.
	case msg.Paste, key.Matches(msg, keyStartPath):
		p.prompt = widget.NewPrompt("folder", string(msg.Runes), nil)
	case key.Matches(msg, keyTypePath):
		p.prompt = widget.NewPrompt("folder", "", nil)
	case key.Matches(msg, widget.KeyOpen) && len(p.folders) > 0:
		return p.choose(p.folders[p.list.Cursor].path)
	default:
		p.list.Move(msg)
	}
	return nil
}

// choose picks a folder. The path may start with ~, or be in quotes, as when a folder is dropped on the terminal.
func (p *Model) choose(path string) tea.Cmd {
	if _, err := os.Stat(path); err != nil {
		path = strings.Trim(strings.TrimSpace(path), `"'`)
	}
	home, err := os.UserHomeDir()
	if err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		path = home + path[1:]
	}
	if path == "" {
		p.prompt = nil
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		p.suggestFolderOf(path)
		return nil
	}
	place, err := p.home.Locate(path)
	if err != nil {
		p.notice = widget.Notify(themes.Bad, err.Error())
		return nil
	}
	p.picked = place.Folder
	return tea.Quit
}

func (p *Model) area() widget.Area {
	const headerAndFooter = 2
	return widget.Area{
		Width:   p.width - widget.Borders,
		Height:  p.height - widget.Borders - headerAndFooter,
		Focused: p.prompt == nil,
		Glyphs:  &p.theme.Glyphs,
	}
}

// statusLines returns the note under the list.
func (p *Model) statusLines() []widget.Line {
	a := p.area()
	switch {
	case p.notice.Text != "":
		return widget.AtMost(widget.NoticeLines, a.Paragraph(p.notice.Role, p.notice.Text), a.Width)
	case p.invite != "":
		return a.Paragraph(themes.Good, "That is an invite. Now pick the game's save folder, or press o to type "+
			"its path. You will see which files would be sent, and can still say no.")
	case !p.searched:
		return a.Paragraph(themes.Faint, "Looking where Unity, Godot and Unreal keep saves…")
	case len(p.folders) == 0:
		return a.Paragraph(themes.Faint, "No saves were found where Unity, Godot and Unreal keep them. "+
			`Press o to type a folder's path, or quit and try "savescope demo".`)
	}
	return nil
}

func (p *Model) rows(a widget.Area) []widget.Line {
	var name, kind, when int // the widths of the columns
	for _, f := range p.folders {
		name = max(name, widget.WidthOf(f.name))
		kind = max(kind, widget.WidthOf(f.kind))
		when = max(when, len(words.ShortClock(f.when)))
	}
	name = min(name, a.Width/4)
	return p.list.DrawRows(a, func(i int) widget.Line {
		f, glyph, role := p.folders[i], " ", themes.Faint
		if f.running {
			glyph, role = a.Glyphs.On, themes.Good
		}
		l := widget.Styled(role, glyph+" ").
			Cell(themes.Strong, f.name, name+1).
			Cell(role, f.kind, kind+1).
			Number(themes.Plain, words.ShortClock(f.when), when)
		return l.Add(themes.Faint, " "+widget.Tail(words.Path(f.path), max(a.TextWidth()-l.Width()-2, 1)))
	})
}

func (p *Model) footer() widget.Line {
	switch {
	case p.prompt != nil:
		return p.prompt.Draw(p.width)
	case len(p.folders) == 0:
		return widget.KeyHints(keyTypePath, keys.Quit)
	}
	return widget.KeyHints(widget.KeyOpen, keyTypePath, widget.KeyDown, widget.KeyUp, keys.Quit)
}

func (p *Model) lines() []widget.Line {
	if widget.TooSmall(p.width, p.height) {
		return widget.TooSmallLines(p.width, p.height)
	}
	header := widget.Styled(themes.Strong, " savescope  ").Add(themes.Plain, "Which save folder?")
	header = header.Spread(widget.Styled(themes.Faint, "savescope --help lists the commands "), p.width)
	a, title := p.area(), widget.Styled(themes.Strong, "Folders")
	box := widget.Box(a, title, p.list.Position(), append(p.rows(a), p.statusLines()...))
	return slices.Concat([]widget.Line{header}, box, []widget.Line{p.footer()})
}

// View implements tea.Model.
func (p *Model) View() string {
	if p.width == 0 {
		return ""
	}
	return p.painter.Paint(p.lines())
}
