package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/slot"
)

const (
	slot1    = "slot1.sav"
	password = "open sesame"
)

// passwords are shared, so that each is stretched once.
var passwords = map[string]*layer.Password{password: layer.NewPassword(password), "wrong": layer.NewPassword("wrong")}

func packerOf(t testing.TB, layers Layers) *Packer {
	t.Helper()
	packer, err := NewPacker(layers)
	testkit.Must(t, err)
	packer.password = passwords[layers.Password]
	return packer
}

// thing hands over its own State, Fields and all.
type thing struct {
	State
	game *testGame
}

func (o *thing) SaveState(s *State) { *s = o.State }

func (o *thing) LoadState(s *State) {
	o.State = *s
	o.game.restored++
	if o.game.onRestore != nil {
		o.game.onRestore()
	}
}

// testGame has scenes of size objects each, which take sceneFrames to load, and every prefab but "retired".
type testGame struct {
	World
	*Pipeline
	t                 testing.TB
	scene             Scene
	size, sceneFrames int
	sceneErr          error
	onRestore         func()

	restored, spawned, destroyed, sceneCalls int
}

// newGame must be called in a synctest bubble. Its Pipeline is closed with the test.
func newGame(t testing.TB, size int, opts Options) *testGame {
	t.Helper()
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	g := &testGame{t: t, size: size}
	g.enter(Scene{"Docks", 1})
	var err error
	g.Pipeline, err = New(g, &g.World, opts)
	testkit.Must(t, err)
	g.disk.packer = packerOf(t, opts.Layers)
	t.Cleanup(func() { testkit.Must(t, g.Close(context.Background())) })
	return g
}

func (g *testGame) guid(i int) string { return fmt.Sprint(g.scene.Name, i) }

func (g *testGame) enter(scene Scene) {
	for i := range g.size {
		g.Objects.Unregister(g.guid(i))
	}
	g.scene = scene
	for i := range g.size {
		if !g.Objects.Destroyed(g.guid(i)) {
			testkit.Must(g.t, g.Objects.Register(g.guid(i), &thing{game: g}))
		}
	}
}

func (g *testGame) ActiveScene() Scene { return g.scene }

func (g *testGame) LoadScene(scene Scene) (bool, error) {
	g.sceneCalls++
	if g.sceneErr != nil || g.sceneCalls <= g.sceneFrames {
		return false, g.sceneErr
	}
	g.enter(scene)
	return true, nil
}

func (g *testGame) Spawn(prefab, _ string) Object {
	g.spawned++
	if prefab == "retired" {
		return nil
	}
	return &thing{game: g}
}

func (g *testGame) Destroy(string, Object) { g.destroyed++ }

func (g *testGame) addSpawns(n int, prefab string) {
	for range n {
		testkit.Must(g.t, g.Spawns.Track(NewGUID(), prefab, &thing{game: g}))
	}
}

func (g *testGame) things() (all []*thing) {
	for _, e := range g.Objects.alive.entries {
		if e.guid != "" {
			all = append(all, e.value.(*thing))
		}
	}
	for _, e := range g.Spawns.alive.entries {
		if e.guid != "" {
			all = append(all, e.value.object.(*thing))
		}
	}
	return all
}

// play changes everything, in place.
func (g *testGame) play(turn int) {
	g.Variables.SetInt("turn", int64(turn))
	g.Playtime = time.Duration(turn) * 1234567891
	for i, o := range g.things() {
		x := float64(turn) + float64(i)/7
		o.Transform = Transform{Vector3{x, 1, -x}, Quaternion{W: x}, Vector3{1, 2, 3}, i%2 == 0}
		o.Rigidbody = Rigidbody{Vector3{Y: x}, Vector3{Z: x}, i%3 == 0}
		o.Fields.SetInt("hp", int64(turn+i))
		o.Fields.SetText("mood", fmt.Sprint("mood ", turn))
	}
}

// picture describes the world without the help of the code under test.
func (g *testGame) picture() string {
	var out strings.Builder
	fmt.Fprintln(&out, g.scene, g.Playtime, g.Variables)
	for i := range g.size {
		if o, ok := g.Objects.Get(g.guid(i)); ok {
			fmt.Fprintln(&out, g.guid(i), o.(*thing).State)
		}
		fmt.Fprintln(&out, g.Objects.Destroyed(g.guid(i)))
	}
	for _, e := range g.Spawns.alive.entries {
		if e.guid != "" {
			fmt.Fprintln(&out, e.guid, e.value.prefab, e.value.object.(*thing).State)
		}
	}
	return out.String()
}

// frame lets the worker do all that it can, and then calls Update.
func (g *testGame) frame() {
	synctest.Wait()
	g.Update()
}

func (g *testGame) until(done func() bool) {
	g.t.Helper()
	for frames := 0; !done(); frames++ {
		if frames == 10_000 {
			g.t.Fatal("it never ends")
		}
		time.Sleep(time.Second / 60) // of the bubble's clock
		g.frame()
	}
}

func (g *testGame) save(name string) SaveResult {
	g.t.Helper()
	var results []SaveResult
	g.Save(name, collect(&results))
	g.until(func() bool { return results != nil })
	return results[0]
}

func (g *testGame) load(name string) LoadResult {
	g.t.Helper()
	var results []LoadResult
	g.Load(name, collect(&results))
	g.until(func() bool { return results != nil })
	return results[0]
}

// saveTurn plays a turn and saves it, and returns its picture.
func (g *testGame) saveTurn(turn int) string {
	g.t.Helper()
	g.play(turn)
	same(g.t, g.save(slot1), SaveResult{Slot: slot1})
	return g.picture()
}

func (g *testGame) mustLoad(picture string) {
	g.t.Helper()
	same(g.t, g.load(slot1), LoadResult{Slot: slot1})
	same(g.t, g.picture(), picture)
}

// hold stops the worker inside its next write, until release is called.
func (g *testGame) hold() (release func()) {
	gate := make(chan struct{})
	g.disk.fault = func(slot.Stage) error { <-gate; return nil }
	g.Save("held.sav", nil)
	synctest.Wait()
	return func() { close(gate) }
}

func (g *testGame) path(name string) string { return filepath.Join(g.opts.Dir, name) }

func (g *testGame) read(name string) []byte { return testkit.Read(g.t, g.path(name)) }

func (g *testGame) put(name string, data []byte) {
	testkit.Must(g.t, os.RemoveAll(g.path(name))) // since ext4 flushes a file that is truncated
	testkit.Must(g.t, os.WriteFile(g.path(name), data, 0o600))
}

// files returns the content of every file under a directory.
func files(t testing.TB, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			found[name] = string(testkit.Read(t, filepath.Join(dir, name)))
		}
		return err
	}))
	return found
}

func collect[T any](list *[]T) func(T) { return func(v T) { *list = append(*list, v) } }

func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %.600s\nwant %.600s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}
