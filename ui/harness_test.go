package ui

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/teatest"

	"savescope/engine/config"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

// waitLimit bounds a wait that is going to fail. No passing test depends on it.
const waitLimit = 30 * time.Second

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine is a real node on a real folder.
type machine struct {
	t testing.TB
	host.Host
	node    host.Running
	staging string

	learnsSets bool
}

// newMachine does not start the node, so that files can be there first.
func newMachine(t testing.TB) *machine {
	t.Helper()
	place, err := config.Home(t.TempDir()).Prepare(t.TempDir())
	check(t, err)
	h, err := host.At(place)
	check(t, err)
	m := &machine{t: t, Host: h, staging: t.TempDir()}
	t.Cleanup(m.stop)
	return m
}

// start takes settings as key=value. Each file is a save by itself, unless the machine learns sets.
func (m *machine) start(settings ...string) *machine {
	m.t.Helper()
	var parsed []config.Setting
	if !m.learnsSets {
		settings = append(settings, "independent=*")
	}
	for _, s := range settings {
		key, value, _ := strings.Cut(s, "=")
		parsed = append(parsed, config.Setting{Key: key, Value: value})
	}
	node, err := m.Start(parsed...)
	check(m.t, err)
	m.node = node
	return m
}

func (m *machine) stop() {
	if node := m.node; node.Server != nil {
		m.node = host.Running{}
		check(m.t, node.Close())
	}
}

// pair starts two machines as studio and deck, joined over loopback QUIC.
func pair(studio, deck *machine) {
	deck.t.Helper()
	status, err := control.Status.Call(deck.t.Context(),
		deck.start("name=deck", "listen=127.0.0.1:0", "peers="+studio.ID()).node, control.StatusRequest{})
	check(deck.t, err)
	studio.start("name=studio", "peers="+deck.ID()+"@"+status.Listening)
}

// save replaces a file in one step, so that the node sees exactly one version.
func (m *machine) save(name, content string) {
	m.t.Helper()
	staged := filepath.Join(m.staging, "save")
	check(m.t, os.WriteFile(staged, []byte(content), 0o600))
	check(m.t, os.MkdirAll(filepath.Dir(filepath.Join(m.Folder, name)), 0o700))
	check(m.t, os.Rename(staged, filepath.Join(m.Folder, name)))
}

// hasFile checks a file now. Once the screen has shown an outcome, the disks must already agree with it.
func (m *machine) hasFile(name, want string) {
	m.t.Helper()
	got, err := os.ReadFile(filepath.Join(m.Folder, name))
	check(m.t, err)
	if string(got) != want {
		m.t.Fatalf("%s holds %.80q, want %.80q", name, got, want)
	}
}

// attach returns a client, as a screen in another process would have.
func (m *machine) attach() Options {
	client := control.NewClient(m.State)
	m.t.Cleanup(func() { check(m.t, client.Close()) })
	return Options{Node: client, Attached: true}
}

func (m *machine) screen() *screen { return show(m.t, Options{Node: m.node}) }

// screen is the real model in a teatest program. The terminal is sent only the lines that change,
// so tests read the whole of the current View instead.
type screen struct {
	t       testing.TB
	program *teatest.TestModel
	model   *model
	updated chan struct{}

	mu    sync.Mutex
	frame string
}

// probe runs between two messages, where the model may be touched.
type probe func(*model)

func (s *screen) Init() tea.Cmd { return s.model.Init() }

func (s *screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	if p, ok := msg.(probe); ok {
		p(s.model)
	} else {
		_, cmd = s.model.Update(msg)
	}
	return s, cmd
}

func (s *screen) View() string {
	frame := s.model.View()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.frame = frame
	select {
	case s.updated <- struct{}{}:
	default:
	}
	return frame
}

// show opens a screen at 80x24.
func show(t testing.TB, opts Options) *screen {
	s := &screen{t: t, model: newModel(t.Context(), opts), updated: make(chan struct{}, 1)}
	s.program = teatest.NewTestModel(t, s, teatest.WithInitialTermSize(80, 24))
	t.Cleanup(func() {
		check(t, s.program.Quit())
		s.finished()
	})
	return s
}

func (s *screen) finished() { s.program.WaitFinished(s.t, teatest.WithFinalTimeout(waitLimit)) }

// output quits, and returns every byte that the terminal was sent.
func (s *screen) output() string {
	s.t.Helper()
	check(s.t, s.program.Quit())
	s.finished()
	out, err := io.ReadAll(s.program.Output())
	check(s.t, err)
	return string(out)
}

// inside runs a probe once all that was sent before it has been drawn.
func (s *screen) inside(p probe) {
	s.t.Helper()
	done := make(chan struct{})
	s.program.Send(probe(func(m *model) {
		defer close(done)
		p(m)
	}))
	select {
	case <-done:
	case <-time.After(waitLimit):
		s.t.Fatalf("the screen has quit or hangs:\n%s", s.view())
	}
}

func (s *screen) send(msgs ...tea.Msg) *screen {
	s.t.Helper()
	for _, msg := range msgs {
		s.program.Send(msg)
	}
	s.inside(func(*model) {})
	return s
}

var namedKeys = map[string]tea.KeyType{
	"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "space": tea.KeySpace,
	"left": tea.KeyLeft, "right": tea.KeyRight,
}

// keyOf returns a named key, or else text that arrives all at once.
func keyOf(name string) tea.KeyMsg {
	if kind, named := namedKeys[name]; named {
		return tea.KeyMsg{Type: kind}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

func (s *screen) press(keys ...string) *screen {
	s.t.Helper()
	for _, name := range keys {
		s.send(keyOf(name))
	}
	return s
}

func (s *screen) resize(width, height int) *screen {
	s.t.Helper()
	return s.send(tea.WindowSizeMsg{Width: width, Height: height})
}

func (s *screen) view() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return ansi.Strip(s.frame)
}

// shows reports whether a frame matches a regular expression, in which a space stands for one or more.
func shows(frame, pattern string) bool {
	return regexp.MustCompile(strings.ReplaceAll(pattern, " ", " +")).MatchString(frame)
}

// see waits for one frame that matches every pattern, save those after a "!", which it must not match.
func (s *screen) see(patterns ...string) *screen {
	s.t.Helper()
	for timeout := time.After(waitLimit); ; {
		frame, unmet := s.view(), ""
		for _, p := range patterns {
			if pattern, negated := strings.CutPrefix(p, "!"); shows(frame, pattern) == negated {
				unmet = p
			}
		}
		if unmet == "" {
			return s
		}
		select {
		case <-s.updated:
		case <-timeout:
			s.t.Fatalf("the screen never matched %q:\n%s", unmet, frame)
		}
	}
}

// playing returns two paired machines that share slot.sav@1, and studio's screen.
func playing(t *testing.T) (studio, deck *machine, s *screen) {
	t.Helper()
	studio, deck = newMachine(t), newMachine(t)
	studio.save("slot.sav", game(100))
	pair(studio, deck)
	return studio, deck, studio.screen().see(`slot.sav synced`, `slot.sav@1 \[Changes\]`)
}

// turnTo turns the tabs until one shows.
func (s *screen) turnTo(name string) *screen {
	s.t.Helper()
	for range s.model.detail.TabNames() {
		if shows(s.view(), `\[`+name+`\]`) {
			break
		}
		s.press("]")
	}
	return s.see(`\[` + name + `\]`)
}
