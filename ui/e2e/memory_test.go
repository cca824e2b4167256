//go:build linux

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/layer"
)

// capped is a world whose processes die if they map more than so much memory.
type capped struct {
	*world
	t     *testing.T
	limit string
}

// defaultCap is what the default settings must stay within.
const defaultCap = 1_500_000_000

func newCapped(t *testing.T, bytes int) capped {
	needs(t, "prlimit")
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector maps far more memory than the program uses")
	}
	w := newWorld(t)
	w.env = append(w.env, "SAVESCOPE_PASSWORD="+bombPassword)
	return capped{w, t, fmt.Sprint("--data=", bytes)}
}

func (c capped) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "prlimit", append([]string{c.limit, "savescope"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

// outputEnds keeps the start and the end of an output, and counts all of it.
type outputEnds struct {
	start, end []byte
	size       int
}

func (o *outputEnds) Write(p []byte) (int, error) {
	const kept = 2000
	n := min(len(p), kept-len(o.start))
	o.start, o.end = append(o.start, p[:n]...), append(o.end, p[n:]...)
	o.end = o.end[max(0, len(o.end)-kept):]
	o.size += len(p)
	return len(p), nil
}

func (o *outputEnds) String() string { return string(o.start) + string(o.end) }

// run requires a command to end in time with an exit code, and to print something that matches.
func (c capped) run(code int, pattern string, args ...string) *outputEnds {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), waitLimit)
	defer cancel()
	cmd, out := c.command(ctx, args...), &outputEnds{}
	cmd.Stdout, cmd.Stderr = out, out
	started := time.Now()
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != code {
		c.t.Errorf("savescope %q: %v, want exit code %d:\n%s", args, err, code, out)
	} else if err := matches(out.String(), pattern); err != nil {
		c.t.Errorf("savescope %q: %v", args, err)
	}
	c.t.Logf("%5.1f s, %d bytes: savescope %s", time.Since(started).Seconds(), out.size, strings.Join(args, " "))
	return out
}

func (c capped) put(name string, data []byte) {
	c.t.Helper()
	must(c.t, saveByRename(c.path(name), string(data)))
}

// configure makes a watched folder, with an alert so that its node builds trees.
func (c capped) configure(dir string, settings ...string) (id string) {
	settings = append([]string{"independent", "*"}, settings...) // The files are written at once, and are unrelated.
	id, err := c.id(dir)
	must(c.t, err)
	for setting := range slices.Chunk(append(settings, "alert", `{field = "[0]"}`), 2) {
		_, err := c.output("config", dir, setting[0], setting[1])
		must(c.t, err)
	}
	return id
}

func (c capped) serve(dir string, flags ...string) {
	c.t.Helper()
	must(c.t, c.startCommand(dir, c.command(context.Background(), append([]string{"serve", dir}, flags...)...)))
	must(c.t, awaitMatch(c.path(dir+".log"), `\bwatching `))
}

// pair starts a, which listens, and b.
func (c capped) pair(settings ...string) {
	a, b := c.configure("a", settings...), c.configure("b", settings...)
	c.serve("a", "--listen", "127.0.0.1:0", "--peer", b)
	address, err := c.address("a")
	must(c.t, err)
	c.serve("b", "--peer", a+"@"+address)
}

// syncFiles puts files in one folder at once, and waits until the other has them, as good versions.
func (c capped) syncFiles(from, to string, files map[string][]byte) {
	c.t.Helper()
	for name, data := range files {
		c.put(from+"/"+name, data)
	}
	for name, data := range files {
		err := waitLonger(func() error { return awaitContent(c.path(to+"/"+name), string(data)) })
		if err != nil {
			c.t.Fatalf("%s has not reached %s: %v\n%s", name, to, err, c.logs())
		}
	}
}

// waitLonger waits several times as long as usual, since large work goes one piece at a time.
func waitLonger(wait func() error) (err error) {
	for range 4 {
		if err = wait(); err == nil {
			break
		}
	}
	return err
}

func (c capped) logs() string {
	var all string
	for _, name := range []string{"a.log", "b.log"} {
		log, err := os.ReadFile(c.path(name))
		must(c.t, err)
		crash := max(0, bytes.Index(log, []byte("fatal error")))
		all += fmt.Sprintf("%s:\n%.5000s\n", name, log[crash:])
	}
	return all
}

// markSlot is the slot in which awaitAlertChecks raises its alert.
const markSlot = "last.sav"

// awaitAlertChecks waits until a node has checked all its versions for alerts. The node does that in order, so this
// gives it one more alert to find.
func (c capped) awaitAlertChecks(from string) {
	c.t.Helper()
	to, mark := map[string]string{"a": "b", "b": "a"}[from], rand.Int32()
	for _, value := range []int32{0, mark} {
		c.syncFiles(from, to, map[string][]byte{markSlot: fmt.Appendf(nil, "[%d]", value)})
	}
	for _, dir := range []string{from, to} {
		alerted := func() error { return awaitMatch(c.path(dir+".log"), fmt.Sprintf(`→ %d`, mark)) }
		if waitLonger(alerted) != nil {
			c.t.Fatalf("%s raised no alert:\n%s", dir, c.logs())
		}
	}
}

// onScreen opens the screen on a folder, and quits it once it has shown something.
func (c capped) onScreen(dir, pattern string) {
	c.t.Helper()
	screen := programOnTerminal(c.t, c.world, "prlimit", c.limit, "savescope", dir)
	screen.shows(pattern)
	screen.press("q")
	screen.exits(0)
}

func zeroBombs(count int) map[string][]byte {
	files := map[string][]byte{}
	for i := range count {
		files[fmt.Sprintf("zeros%d.sav", i)] = zstdZeros(500_000_000 + i)
	}
	return files
}

func TestBombsSyncAndTakeNoNodeDown(t *testing.T) {
	t.Parallel()
	c := newCapped(t, defaultCap)
	files := zeroBombs(4)
	files["numbers.sav"] = asGzip(t, []byte(numbers(32_000_000)))
	for name, data := range files {
		c.put("a/"+name, data)
	}
	c.pair()
	c.syncFiles("a", "b", files)
	must(t, c.stop("b"))
	c.serve("b")
	c.syncFiles("a", "b", map[string][]byte{"small.sav": []byte(`{"hp":1}`)})
	c.onScreen("b", `max_expansion`)
	c.run(0, `"damaged": false(?s:.*)"limit": "max_expansion"`, "inspect", "--json", "b/numbers.sav@1")
	c.run(0, `past max_expansion; raise`, "diff", "b/numbers.sav", "b/small.sav")
	if out := c.run(0, `past max_expansion; raise`, "inspect", "b/zeros0.sav"); out.size > 1000 {
		t.Errorf("inspect printed %d bytes", out.size)
	}
}

func TestEveryLayerIsRefusedPastMaxExpansion(t *testing.T) {
	t.Parallel()
	c, payload := newCapped(t, defaultCap), []byte(numbers(17<<20))
	for _, w := range wrappings {
		c.put(w.file(), w.wrap(t, payload))
		outermost := w.layer
		if outermost == layer.LengthName || outermost == "digest" { // which are not reached
			outermost = "gzip"
		}
		c.run(0, `^# `+outermost+` (?s:.*)past max_expansion; raise`, "inspect", w.file())
	}
}

// Most of the cap is for the program itself. The proofs have the default setting.
func TestEveryFormatStaysWithinMaxMemory(t *testing.T) {
	t.Parallel()
	c := newCapped(t, 200_000_000)
	c.env = append(c.env, "GOMAXPROCS=2") // each thread maps a stack
	c.configure("a", "max_memory", "8MiB")
	for _, s := range shapes {
		c.put("a/"+s.file(), []byte(s.make(1<<20)))
		c.run(0, `^# `+s.format+`,.*\n# .*max_memory \(8.0 MiB\); raise`, "inspect", "a/"+s.file())
	}
}

func TestProofLayersStayWithinTheLimits(t *testing.T) {
	size := byProofPass(t, 32_000_000, 500_000_000)
	c := newCapped(t, defaultCap)
	c.pair()
	for round, payload := range [][]byte{
		[]byte(numbers(size)), []byte(numbers(size + 2)), []byte(numbers(16<<20 - 200_000)),
	} {
		setting := []string{"max_expansion", "max_expansion", "max_memory"}[round]
		files := map[string][]byte{}
		for _, w := range wrappings {
			files[w.file()] = w.wrap(t, payload)
		}
		c.syncFiles("a", "b", files)
		for _, w := range wrappings {
			if round == 2 && w.name == "members" { // none of them is a save
				continue
			}
			c.run(0, setting, "inspect", "b/"+w.file())
			c.run(0, setting, "diff", "--json", "b/"+w.file()+"@1", "b/zstd.sav")
		}
		c.onScreen("b", setting)
	}
	must(t, c.stop("b"))
	c.serve("b")
	c.awaitAlertChecks("b")
}

// changed returns a payload in which most values differ.
func changed(payload string) []byte {
	// The replacements would damage a database's pages and a binary property list's trailer.
	if strings.HasPrefix(payload, "SQLite format") || strings.HasPrefix(payload, "bplist") {
		return []byte(payload)
	}
	return []byte(strings.NewReplacer("0,", "1,", ":0", ":1", "=0", "=1", "\x01\x01", "\x01\x00").Replace(payload))
}

func TestProofFormatsStayWithinTheLimits(t *testing.T) {
	firstOfEach := slices.CompactFunc(slices.Clone(shapes), func(a, b shape) bool { return a.format == b.format })
	// The decoder keeps these values in a table of its own, which takes many times the payload.
	nulls := slices.IndexFunc(shapes, func(s shape) bool { return s.file() == "binaryformatter-nulls.sav" })
	sample := append(firstOfEach, shapes[nulls])
	// Trees that fit twice, that fit once, and that do not fit; and then plain files, which max_expansion lets by.
	for _, size := range byProofPass(t, []int{16<<20 - 1000}, []int{4 << 20, 9 << 20, 16<<20 - 1000, 100_000_000}) {
		for group := range slices.Chunk(byProofPass(t, sample, shapes), 4) {
			t.Run(fmt.Sprint(size, "/", group[0].file()), func(t *testing.T) { proveShapes(t, group, size) })
		}
	}
}

func proveShapes(t *testing.T, group []shape, size int) {
	c := newCapped(t, defaultCap)
	c.pair()
	wrap, together := asZstd, len(group)
	if size > 16<<20 {
		wrap, together = func(_ *testing.T, payload []byte) []byte { return payload }, 1
	}
	for batch := range slices.Chunk(group, together) {
		first, second := map[string][]byte{}, map[string][]byte{}
		for _, s := range batch {
			payload := s.make(size)
			first[s.file()], second[s.file()] = wrap(t, []byte(payload)), wrap(t, changed(s.make(size-2000)))
		}
		c.syncFiles("a", "b", first)
		c.syncFiles("b", "a", second) // which is compared with the version that it replaces
		c.awaitAlertChecks("a")
	}
	for _, s := range group {
		c.run(0, ``, "inspect", "b/"+s.file()+"@1")
		c.run(0, `"damaged": ?false`, "inspect", "--json", "b/"+s.file()+"@1")
		c.run(0, ``, "diff", "b/"+s.file())
		c.run(0, ``, "diff", "--json", "b/"+s.file())
	}
	must(t, c.stop("b"))
	screen := programOnTerminal(t, c.world, "prlimit", c.limit, "savescope", "b")
	names := []string{markSlot}
	for _, s := range group {
		names = append(names, s.file())
	}
	slices.Sort(names)
	for _, name := range names {
		const fitsTitle = 20
		end := name[max(0, len(name)-fitsTitle):]
		screen.shows(regexp.QuoteMeta(end) + `@\d`) // the title, once it is open
		if name == markSlot {
			screen.press("j") // over the row of its .bak
		}
		screen.press("]j")
	}
	screen.press("q")
	screen.exits(0)
}

func TestProofLargeFilesWaitTheirTurn(t *testing.T) {
	size := byProofPass(t, 100_000_000, 200_000_000)
	c := newCapped(t, defaultCap)
	c.pair()
	files := map[string][]byte{}
	for i := range 4 {
		noise := make([]byte, size)
		_, err := rand.NewChaCha8([32]byte{byte(i)}).Read(noise)
		must(t, err)
		files[fmt.Sprint("world", i, ".bin")] = noise
	}
	for range byProofPass(t, 2, 4) {
		for _, data := range files {
			data[1000]++
		}
		c.syncFiles("a", "b", files)
	}
}

// A payload that is just within max_payload_size and max_expansion is really unwrapped.
func TestProofLargestPayloadsWaitTheirTurn(t *testing.T) {
	count := byProofPass(t, 2, 4)
	c := newCapped(t, defaultCap)
	c.pair()
	noise := make([]byte, 3<<20)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	must(t, err)
	for _, size := range []int{200 << 20, 330 << 20, 511 << 20} {
		files := map[string][]byte{}
		for i := range count {
			payload := make([]byte, size+i)
			copy(payload[1<<20:], noise)
			files[fmt.Sprint("large", i, ".sav")] = []func(*testing.T, []byte) []byte{asGzip, asZstd}[i%2](t, payload)
		}
		c.syncFiles("a", "b", files)
		c.awaitAlertChecks("a")
		if out := c.run(0, `are left out; --all-bytes`, "inspect", "b/large0.sav"); out.size > 1<<20 {
			t.Errorf("inspect printed %d bytes", out.size)
		}
		c.run(0, ``, "diff", "--json", "b/large0.sav", "b/large1.sav")
		c.run(0, `delta`, "delta", "b/large0.sav@1", "b/large0.sav")
		c.run(0, `wrote`, "unpack", "b/large0.sav", "-o", "unpacked", "--allow-unauthenticated")
		must(t, os.Remove(c.path("unpacked")))
		c.onScreen("b", `Since|no fields`)
	}
}
