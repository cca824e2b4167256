package pipeline

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

var (
	formats = map[string]Format{"json": JSON, "cbor": Binary}
	// stacks are by the names that a node gives their layers.
	stacks = map[string]Layers{
		"":               {},
		"gzip › ":        {Gzip: true},
		"aes › ":         {Password: password},
		"aes › gzip › ":  {Gzip: true, Password: password},
		"hmac › ":        {Password: password, AuthenticateOnly: true},
		"hmac › gzip › ": {Gzip: true, Password: password, AuthenticateOnly: true},
	}
)

func TestAWorldComesBackThroughEveryLayer(t *testing.T) {
	for name, encoding := range formats {
		for stack, layers := range stacks {
			bubble(t, stack+name, func(t *testing.T) {
				g := newGame(t, 20, Options{Format: encoding, Layers: layers})
				g.addSpawns(5, "crate")
				g.Objects.Destroy(g.guid(3))
				want := g.saveTurn(1)
				newGame(t, 20, Options{Dir: g.opts.Dir, Layers: Layers{Password: layers.Password}}).mustLoad(want)
			})
		}
	}
}

func again(t *testing.T, c *Container, encoding Format) *Container {
	t.Helper()
	plain, err := Marshal(c, encoding)
	testkit.Must(t, err)
	c, err = Unmarshal(plain)
	testkit.Must(t, err)
	return c
}

func TestEveryValueComesBackExactly(t *testing.T) {
	c := &Container{
		SaveVersion: 3, SceneName: "Dörfchen", BuildIndex: -1, SavedAt: time.Unix(1e9, 123456789).UTC(),
		PlaytimeSeconds: 0.1, Destroyed: []string{"gone"},
	}
	f := &c.Variables
	for i, x := range []float64{
		0, math.Copysign(0, -1), 1, 0.1, 1234567.5, 1e21, 1 << 63, 5e-324, math.MaxFloat64, math.NaN(),
		math.Inf(1), math.Inf(-1),
	} {
		f.SetFloat(fmt.Sprint("float", i), x)
		f.SetVector(fmt.Sprint("vector", i), Vector3{x, -x, x})
		state := State{Transform: Transform{Rotation: Quaternion{W: x}}, Rigidbody: Rigidbody{Velocity: Vector3{Y: x}}}
		state.Fields.SetFloat("x", x)
		c.Objects = append(c.Objects, ObjectState{NewGUID(), state})
		c.Spawns = append(c.Spawns, SpawnState{NewGUID(), "crate", state})
	}
	for _, n := range []int64{0, -1, 1<<53 + 1, math.MaxInt64, math.MinInt64} {
		f.SetInt(fmt.Sprint("int", n), n)
	}
	for _, s := range []string{"", "NaN", "12", "\x00\"\\\n\u2028 🗝", strings.Repeat("long", 20_000)} {
		f.SetText(s, s)
		f.SetBytes("bytes"+s, []byte(s))
	}
	f.SetBytes("not text", []byte{0xff, 0xfe})
	f.SetBool("yes", true)
	f.SetBool("no", false)
	for name, encoding := range formats {
		t.Run(name, func(t *testing.T) { // as text, in which NaN equals itself and -0 is not 0
			got, want := strings.Fields(fmt.Sprint(*again(t, c, encoding))), strings.Fields(fmt.Sprint(*c))
			for i := range want {
				same(t, got[i], want[i])
			}
		})
	}
}

func TestCBORHoldsMoreThanTheLibrarysDefaultLimits(t *testing.T) {
	const n = 131_072 + 1
	c := &Container{Objects: make([]ObjectState, n)}
	for i := range n {
		c.Objects[i].GUID = fmt.Sprintf("%06d", i)
		c.Variables.SetInt(c.Objects[i].GUID, int64(i))
	}
	got := again(t, c, Binary)
	same(t, got.Objects[n-1], c.Objects[n-1])
	same(t, len(got.Variables.Names()), n)
}

func TestWhatIsNoSaveIsDamaged(t *testing.T) {
	const head, cborHead = `{"savescope":1,`, cborMagic + "\xa2\x69savescope\x01"
	for name, plain := range map[string]string{
		"another program's":  `{"hp":1}`,
		"trailing bytes":     head + `"sceneName":""}x`,
		"a list as a field":  head + `"variables":{"a":[]}}`,
		"65 bits":            head + `"variables":{"a":18446744073709551616}}`,
		"no playtime":        head + `"playtimeSeconds":"NaN"}`,
		"twin spawns":        head + `"dynamicSpawns":[{"guid":"a"},{"guid":"a"}]}`,
		"endless JSON":       head + `"destroyedGuids":[` + strings.Repeat(`"",`, maxList) + `""]}`,
		"endless CBOR":       cborHead + "\x6bguidObjects\x9f" + strings.Repeat("\xa0", maxList+1) + "\xff",
		"a length that lies": cborHead + "\x6bguidObjects\x9a\x00\x10\x00\x00",
		"null as a field":    cborHead + "\x69variables\xa1\x61a\xf6",
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Unmarshal([]byte(plain))
			is(t, err, ErrDamaged)
		})
	}
	_, err := Unmarshal([]byte(`{"savescope":2,"variables":[]}`))
	is(t, err, ErrNewer)
	_, err = Marshal(&Container{Destroyed: make([]string, maxList+1)}, Binary)
	is(t, err, errLongList)
}

func TestAnyBytesComeBackFromAPacker(t *testing.T) {
	sealed, err := packerOf(t, Layers{Password: password}).Pack([]byte("inner"))
	testkit.Must(t, err)
	for _, layers := range stacks {
		for _, plain := range [][]byte{{}, testkit.Noise(1, 32), testkit.Gzip(t, []byte("inner")), sealed, sealed[:5]} {
			packer := packerOf(t, layers)
			file, err := packer.Pack(plain)
			testkit.Must(t, err)
			got, err := packer.Unpack(file)
			testkit.Must(t, err)
			same(t, string(got), string(plain))
		}
	}
}

func TestANodeProvesAndOpensOurFiles(t *testing.T) {
	plain, err := Marshal(&Container{SceneName: "Docks"}, JSON)
	testkit.Must(t, err)
	for stack, layers := range stacks {
		file, err := packerOf(t, layers).Pack(plain)
		testkit.Must(t, err)
		for _, given := range []string{password, "wrong", ""} {
			opts := layer.Options{Password: passwords[given]}
			same(t, format.Check(file, opts).Proof, format.Whole)
			same(t, format.Check(file[:len(file)-1], opts).Proof, format.Broken)
			doc := format.Open(file, opts)
			locked := layers.Password != "" && (given == "wrong" || given == "" && !layers.AuthenticateOnly)
			same(t, doc.Proof, format.Whole)
			same(t, doc.Locked, locked)
			same(t, doc.Tree == nil, locked)
			same(t, bytes.Equal(doc.Payload, plain), !locked)
			same(t, doc.Kind() == stack+"json", !locked)
		}
	}
}
