package quictransport

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/quic-go/quic-go"

	"savescope/engine"
	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

const (
	victimLimit = 16 << 20
	victimSave  = `{"level":1}`
)

// victim is a real node on a real folder, with a good peer that is connected and a key for a bad one.
type victim struct {
	*engine.Node
	t            *testing.T
	root, folder string
	address      Peer
	bad          Identity
	good         *node
	served       int
}

// blind is a Watcher for a folder in which no game saves.
type blind struct{}

func (blind) Watch(context.Context, string, func(string) bool, func(string), func(error)) {}

func newVictim(t *testing.T) *victim {
	v := &victim{t: t, root: t.TempDir(), bad: NewIdentity()}
	v.folder = filepath.Join(v.root, "saves")
	must(t, os.Mkdir(v.folder, 0o755))
	must(t, os.WriteFile(filepath.Join(v.folder, "slot"), []byte(victimSave), 0o644))
	place, err := config.Home(t.TempDir()).Prepare(v.folder)
	must(t, err)
	own, good := NewIdentity(), NewIdentity()
	var transport *Transport
	v.Node, err = engine.Open(place, engine.Options{
		ID: own.ID().String(), Watcher: blind{}, Settings: []config.Setting{{Key: "max_file_size", Value: "16MiB"}},
		Transport: func(engine.Config) (_ envelope.Transport, err error) {
			peers := []Peer{{ID: good.ID()}, {ID: v.bad.ID()}}
			transport, err = New(Config{Identity: own, Listen: loopback, Peers: peers,
				Admit: func(ID, Secret) error { return ErrUnknownInvite }})
			return transport, err
		},
	})
	must(t, err)
	t.Cleanup(func() { must(t, v.Close()) })
	v.address = Peer{own.ID(), transport.Describe().Listening}
	v.good = start(t, good, "", v.address)
	v.good.await(func(e replica.Event) bool { return e.Applied })
	return v
}

// stillServes checks that the good peer's save gets through, and that the node's own is as it was.
func (v *victim) stillServes() {
	v.t.Helper()
	v.served++
	name := fmt.Sprint("good", v.served)
	must(v.t, v.good.Publish(name, []byte(name)))
	v.good.await(func(e replica.Event) bool { return e.Envelope.Type == envelope.Ack && e.Envelope.Slot == name })
	v.holds(name, name)
	v.holds("slot", victimSave)
	history, err := v.History("slot")
	must(v.t, err)
	if len(history.Versions) != 1 {
		v.t.Fatalf("the history has %d versions", len(history.Versions))
	}
}

func (v *victim) holds(name, want string) {
	v.t.Helper()
	if got, err := os.ReadFile(filepath.Join(v.folder, name)); err != nil || string(got) != want {
		v.t.Fatalf("%s holds %.60q, %v", name, got, err)
	}
}

// logs waits for an event that says this.
func (v *victim) logs(text string) {
	v.t.Helper()
	until(v.t, "the node logs "+text, func() bool {
		batch, err := v.Events(context.Background(), api.EventQuery{})
		must(v.t, err)
		return slices.ContainsFunc(batch.Events, func(e api.Event) bool { return strings.Contains(e.Message, text) })
	})
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// rogue is a trusted peer that sends whatever a test likes.
type rogue struct {
	*link
	t        *testing.T
	answers  chan envelope.Envelope
	sequence uint64
}

// dial connects with the bad key, and says nothing.
func (v *victim) dial(protocol string) *rogue {
	v.t.Helper()
	certificate, err := v.bad.certificate()
	must(v.t, err)
	config := pinned(certificate, protocol, expect(v.address.ID))
	conn, err := quic.DialAddr(v.t.Context(), v.address.Address, config, quicConfig)
	must(v.t, err)
	r := &rogue{link: newLink(conn, true, testFrameLimit), t: v.t, answers: make(chan envelope.Envelope, 256)}
	v.t.Cleanup(func() { r.close(errStopped) })
	return r
}

// fields is a CBOR map, in which a test can put what no struct of ours has.
type fields map[int]any

func (f fields) encode(t *testing.T) []byte {
	data, err := cbor.Marshal(f)
	must(t, err)
	return data
}

func plainGreeting() fields {
	return fields{1: 2, 2: 2, 3: []string{"zstd", "copy-insert"}, 4: "rogue", 5: "both", 6: "cbor", 7: victimLimit}
}

func helloFrame(t *testing.T, greeting fields) []byte {
	payload := greeting.encode(t)
	return fields{1: envelope.Hello, 2: envelope.ChannelControl, 6: envelope.Sum(payload), 7: payload}.encode(t)
}

// greeted has sent Hello, and reads nothing.
func (v *victim) greeted(greeting fields) *rogue {
	r := v.dial(alpn)
	stream, err := r.conn.OpenStream()
	must(v.t, err)
	must(v.t, writeFrame(stream, helloFrame(v.t, greeting)))
	r.reports = stream
	return r
}

// listening also collects the node's answers.
func (v *victim) listening(greeting fields) *rogue {
	r := v.greeted(greeting)
	go r.read(r)
	return r
}

func (r *rogue) Close(error) {}

func (r *rogue) Receive(frame []byte) error {
	e, err := envelope.CBOR{}.Unmarshal(frame)
	if e.Type == envelope.Ack || e.Type == envelope.Nack {
		r.answers <- e
	}
	return err
}

// frame numbers an envelope, and gives it its payload's hash unless it has one.
func (r *rogue) frame(e envelope.Envelope) []byte {
	r.sequence++
	e.Sequence = r.sequence
	if e.PayloadHash.IsZero() {
		e.SetPayload(e.Payload)
	}
	frame, err := envelope.CBOR{}.Marshal(e)
	must(r.t, err)
	return frame
}

func (r *rogue) offer(e envelope.Envelope) {
	r.t.Helper()
	must(r.t, r.Send(r.t.Context(), envelope.ChannelDiff, r.frame(e)))
}

// answer is the next one, as "Nack corrupt: payload hash differs".
func (r *rogue) answer() string {
	r.t.Helper()
	e := next(r.t, r.answers)
	return fmt.Sprintf("%s %s: %s", e.Type, e.Reason, e.Note)
}

// ended waits for the node to close the connection, and says why it did.
func (r *rogue) ended() error {
	r.t.Helper()
	next(r.t, r.conn.Context().Done())
	return r.cause()
}

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// staysWithin fails if, by any collection during an attack or at its end, the live heap has grown by so many MiB.
func staysWithin(t *testing.T, mib int64, attack func()) {
	t.Helper()
	runtime.GC()
	before, peak := liveHeap(), make(chan int64, 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		var most int64
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			most = max(most, liveHeap())
		}
		peak <- max(most, liveHeap())
	}()
	attack()
	runtime.GC()
	stop()
	grown := (<-peak - before) >> 20
	t.Logf("the live heap grew by %d MiB", grown)
	if grown >= mib {
		t.Fatalf("that is past %d MiB", mib)
	}
}
