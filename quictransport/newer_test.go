package quictransport

import (
	"os"
	"testing"

	"savescope/engine/envelope"
)

func TestAReleaseWithNoProtocolInCommonIsToldAndTouchesNothing(t *testing.T) {
	const why = "needs 3; upgrade savescope on "
	for _, greeting := range []fields{
		{1: 4, 2: 3, 4: "newer", 5: "both", 6: "cbor", 7: victimLimit},
		{0: "new", 1: 4, 2: 3, 3: fields{1: "a map now"}, 5: 7},
	} {
		v := newVictim(t)
		r := v.dial(alpn)
		r.offer(snapshotOf("slot", "eager"))
		r.offer(snapshotOf("new", "eager"))
		stream, err := r.conn.OpenStream()
		must(t, err)
		must(t, writeFrame(stream, helloFrame(t, greeting)))
		says(t, r.ended(), "it said: ", "speaks protocol 2", why)
		v.logs(why)
		if names, err := os.ReadDir(v.folder); err != nil || len(names) != 1 {
			t.Errorf("the folder has %v, %v", names, err)
		}
		v.stillServes()
	}
}

func TestTheDiallerOfANewerReleaseSaysWhyToo(t *testing.T) {
	key, newerKey := NewIdentity(), NewIdentity()
	r := recorder{make(chan envelope.Link, 64), make(chan string, 64), make(chan error, 64)}
	newer, err := New(Config{Identity: newerKey, Listen: loopback, Peers: []Peer{{ID: key.ID()}}})
	must(t, err)
	hello := helloFrame(t, fields{1: 3, 2: 3})
	must(t, newer.Connect(envelope.TransportConfig{Hello: hello, FrameLimit: testFrameLimit, Handler: r}))
	t.Cleanup(func() { must(t, newer.Close()) })
	older := start(t, key, "", Peer{newerKey.ID(), newer.Describe().Listening})
	older.await(failure("upgrade savescope on the older node"))
	says(t, next(t, r.errs), "upgrade savescope on the older node")
	if len(r.frames) > 0 {
		t.Errorf("it was sent %q", <-r.frames)
	}
}

func TestWhatANewerReleaseAddsIsIgnored(t *testing.T) {
	v := newVictim(t)
	greeting := plainGreeting()
	greeting[1], greeting[3], greeting[99] = 5, []string{"teleport", "zstd"}, fields{1: "new"}
	r := v.listening(greeting)
	index := fields{2: []fields{{1: "slot", 99: true}}, 3: true, 99: "new"}.encode(t)
	content := []byte("from the future")
	for _, e := range []fields{
		{1: 200, 2: 200, 3: "slot", 99: "a new type"},
		{1: envelope.Custom, 3: "slot", 18: "sync/new"},
		{1: envelope.Nack, 3: "slot", 19: "a new reason"},
		{1: envelope.Custom, 18: "sync/index", 6: envelope.Sum(index), 7: index},
		{1: envelope.Snapshot, 3: "new", 4: 1, 6: envelope.Sum(content), 7: content, 12: "teleport"},
		{
			1: envelope.Snapshot, 3: "new", 4: 2, 6: envelope.Sum(content), 7: content,
			10: fields{2: "rogue", 99: 1}, 99: []int{1},
		},
	} {
		must(t, r.Send(t.Context(), envelope.ChannelReliable, e.encode(t)))
	}
	says(t, r.answer(), `Nack corrupt: no snapshot encoding is named "teleport"`)
	says(t, r.answer(), "Ack")
	v.holds("new", string(content))
	v.stillServes()
}
