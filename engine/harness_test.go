package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/delta"
	"savescope/engine/history"
	"savescope/engine/internal/testkit"
	"savescope/engine/slot"
)

// Saves that prove themselves complete, and one that is cut short.
const (
	one   = `{"level":1}`
	two   = `{"level":2}`
	three = `{"level":3}`
	four  = `{"level":4}`
	cut   = `{"level":`
)

const (
	save       = "slot1.sav"
	rescanTime = 10 * time.Second
	tick       = time.Millisecond
)

// TestMain first uses the shared zstd decoder, whose channels would otherwise belong to one test's bubble.
func TestMain(m *testing.M) {
	if _, err := delta.Decompress(delta.Compress([]byte(one)), int64(len(one))); err != nil {
		panic(err)
	}
	m.Run()
}

// world is some machines on one network. Their files are real; their time is a synctest bubble's,
// which starts in 2000, so that to a node every file seems to have been touched only just now.
type world struct {
	t   *testing.T
	net network
	// sets lets nodes group files. A test's saves come with no time between them, so otherwise each is independent.
	sets bool
}

func inBubble(t *testing.T, story func(t *testing.T, w *world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { story(t, &world{t: t}) })
}

// pass lets the bubble's time go by, and returns once every node is idle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// machine is a folder, its state and, while one is running, its node.
type machine struct {
	*Node
	t     *testing.T
	net   *network
	id    string
	home  config.Home
	at    config.Place
	hints hints
	sets  bool
}

// hints is a Watcher that passes on what a test tells it, and asks for rescans.
type hints chan string

func (h hints) Watch(ctx context.Context, _ string, _ func(string) bool, look func(string), _ func(error)) {
	rescans := time.NewTicker(rescanTime)
	defer rescans.Stop()
	for {
		select {
		case name := <-h:
			look(name)
		case <-rescans.C:
			look(".")
		case <-ctx.Done():
			return
		}
	}
}

// machine returns one whose node has not started.
func (w *world) machine(id string) *machine {
	dir := w.t.TempDir()
	m := &machine{t: w.t, net: &w.net, id: id, home: config.Home(filepath.Join(dir, "home")), hints: make(hints)}
	testkit.Must(w.t, os.Mkdir(filepath.Join(dir, "saves"), 0o755))
	var err error
	m.at, err = m.home.Prepare(filepath.Join(dir, "saves"))
	testkit.Must(w.t, err)
	m.sets = w.sets
	w.t.Cleanup(m.stop)
	return m
}

// alone returns a running node that has no peers.
func (w *world) alone(settings ...config.Setting) *machine { return w.machine("a").start(settings...) }

// pair returns two running nodes that are connected.
func (w *world) pair(settings ...config.Setting) (a, b *machine) {
	return w.machine("a").start(append(settings, trusts("b"))...),
		w.machine("b").start(append(settings, trusts("a"))...)
}

func set(key, value string) config.Setting { return config.Setting{Key: key, Value: value} }

func trusts(ids ...string) config.Setting { return set("peers", config.FormatList(ids)) }

func (m *machine) options(settings ...config.Setting) Options {
	if !m.sets {
		settings = append([]config.Setting{set("independent", `["*"]`)}, settings...)
	}
	return Options{ID: m.id, Transport: m.net.transport(m.id), Watcher: m.hints, Settings: settings}
}

func (m *machine) start(settings ...config.Setting) *machine {
	m.t.Helper()
	m.Node = must(Open(m.at, m.options(append([]config.Setting{{Key: "name", Value: m.id}}, settings...)...)))(m.t)
	synctest.Wait()
	return m
}

func (m *machine) stop() {
	if m.Node != nil {
		testkit.Must(m.t, m.Close())
		m.Node = nil
		synctest.Wait()
	}
}

func (m *machine) configure(settings ...config.Setting) {
	m.t.Helper()
	must(m.Configure(settings))(m.t)
	synctest.Wait()
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		testkit.Must(t, err)
		return value
	}
}

func (m *machine) path(name string) string {
	return filepath.Join(m.at.Folder, filepath.FromSlash(name))
}

// put writes a file without telling the node.
func (m *machine) put(name, content string) {
	m.t.Helper()
	testkit.Must(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	old, absent := os.Stat(m.path(name))
	testkit.Must(m.t, os.WriteFile(m.path(name), []byte(content), 0o644))
	// A test's saves can come faster than the file system's clock ticks.
	if absent == nil && !must(os.Stat(m.path(name)))(m.t).ModTime().After(old.ModTime()) {
		testkit.Must(m.t, os.Chtimes(m.path(name), time.Time{}, old.ModTime().Add(time.Microsecond)))
	}
}

func (m *machine) hint(name string) {
	if m.Node != nil {
		m.hints <- name
		synctest.Wait()
	}
}

// write saves as a game does, each content in turn. No time passes.
func (m *machine) write(name string, contents ...string) {
	m.t.Helper()
	for _, content := range contents {
		m.put(name, content)
		m.hint(name)
	}
}

func (m *machine) remove(name string) {
	m.t.Helper()
	testkit.Must(m.t, os.Remove(m.path(name)))
	m.hint(name)
}

func (m *machine) holds(name, want string) {
	m.t.Helper()
	if got, err := os.ReadFile(m.path(name)); err != nil || string(got) != want {
		m.t.Fatalf("%s: %s holds %.60q (%v), want %.60q\n%s", m.id, name, got, err, want, m.log())
	}
}

func (m *machine) lacks(name string) {
	m.t.Helper()
	if _, err := os.Lstat(m.path(name)); !errors.Is(err, fs.ErrNotExist) {
		m.t.Fatalf("%s: %s is there (%v)\n%s", m.id, name, err, m.log())
	}
}

// lists checks every name at the top of the folder.
func (m *machine) lists(want ...string) {
	m.t.Helper()
	var got []string
	for _, e := range must(os.ReadDir(m.at.Folder))(m.t) {
		got = append(got, e.Name())
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("%s: the folder has %q, want %q", m.id, got, want)
	}
}

func (m *machine) status() api.Status {
	m.t.Helper()
	return must(m.Status(""))(m.t)
}

func (m *machine) is(name string, want api.State) api.SlotStatus {
	m.t.Helper()
	slots := must(m.Status(name))(m.t).Slots
	if len(slots) != 1 || slots[0].State != want {
		m.t.Fatalf("%s: %s is %+v, want %s\n%s", m.id, name, slots, want, m.log())
	}
	return slots[0]
}

func (m *machine) hasSlots(want ...string) {
	m.t.Helper()
	var got []string
	for _, s := range m.status().Slots {
		got = append(got, s.Name)
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("%s: the slots are %q, want %q\n%s", m.id, got, want, m.log())
	}
}

const deleted = "(deleted)"

// remembers checks the content of every version, oldest first.
func (m *machine) remembers(name string, want ...string) []api.Version {
	m.t.Helper()
	versions := must(m.History(name))(m.t).Versions
	var got []string
	for _, v := range versions {
		content := deleted
		if !v.Deleted {
			content = string(must(m.Content(api.Source{Slot: name, Version: v.SHA256.String()}))(m.t))
		}
		got = append(got, content)
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("%s: the history of %s is %.60q, want %.60q\n%s", m.id, name, got, want, m.log())
	}
	return versions
}

func (m *machine) events(kind api.EventKind) []api.Event {
	m.t.Helper()
	return slices.DeleteFunc(must(m.Events(api.EventQuery{}))(m.t).Events,
		func(e api.Event) bool { return e.Kind != kind })
}

// sent returns the types of the versions that the node has sent.
func (m *machine) sent() (types []string) {
	m.t.Helper()
	for _, e := range m.events(api.KindEnvelope) {
		if e.Direction == api.Out && (e.Type == "Snapshot" || e.Type == "Diff") {
			types = append(types, e.Type)
		}
	}
	return types
}

func (m *machine) log() string {
	if m.Node == nil {
		return ""
	}
	var lines []string
	for _, e := range must(m.Events(api.EventQuery{}))(m.t).Events {
		what := string(e.Kind)
		if e.Wire != nil {
			what = e.Direction + " " + e.Type + " " + e.Topic
		}
		lines = append(lines, strings.Join([]string{e.Time.Format("04:05.000"), what, e.Peer, e.Slot, e.Message}, " "))
	}
	return strings.Join(lines, "\n")
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not say %q", text, part)
		}
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that says %q", parts)
	}
	says(t, err.Error(), parts...)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s is %+v, want %+v", what, got, want)
	}
}

// editStored changes a slot's record in the history of a machine whose node is stopped.
func (m *machine) editStored(name string, edit func(*history.Change)) {
	m.t.Helper()
	store := must(history.Open(m.at.State, 0))(m.t)
	c := history.Change{Slot: name}
	testkit.Must(m.t, store.Records(func(slot string, r history.Record) {
		if slot == name {
			c.Record = r
		}
	}))
	edit(&c)
	testkit.Must(m.t, errors.Join(store.Commit(c), store.Close()))
}

func (m *machine) record(name string) history.Record { return m.operator.index.View(name).Record }

func (m *machine) stamp(name string) slot.Stamp {
	m.t.Helper()
	return must(must(slot.Open(m.at.Folder))(m.t).Stat(name))(m.t).Stamp
}
