package quictransport

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"savescope/engine/replica"
)

const (
	loopback = "127.0.0.1:0"
	patience = 30 * time.Second // reached only by a test that fails
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// says fails unless the text of got has every part.
func says(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Fatalf("%q lacks %q", fmt.Sprint(got), part)
		}
	}
}

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// node is a Manager with no folder, on a Transport.
type node struct {
	*replica.Manager
	t         *testing.T
	transport *Transport

	mu      sync.Mutex
	events  []replica.Event
	changed chan struct{}
}

func start(t *testing.T, identity Identity, listen string, peers ...Peer) *node {
	t.Helper()
	return startWith(t, Config{Identity: identity, Listen: listen, Peers: peers})
}

func startWith(t *testing.T, config Config) *node {
	t.Helper()
	transport, err := New(config)
	must(t, err)
	n := &node{
		Manager: replica.NewManager(replica.Options{}), t: t, transport: transport, changed: make(chan struct{}, 1),
	}
	n.Subscribe(func(e replica.Event) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.events = append(n.events, e)
		select {
		case n.changed <- struct{}{}:
		default:
		}
	})
	must(t, n.Register(transport))
	must(t, n.Enable())
	t.Cleanup(func() { must(t, n.Disable()) })
	return n
}

// peer is how another node dials this one.
func (n *node) peer() Peer {
	return Peer{n.transport.config.Identity.ID(), n.transport.Describe().Listening}
}

func (n *node) seen(match func(replica.Event) bool) []replica.Event {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.events), func(e replica.Event) bool { return !match(e) })
}

// await returns the first event that matches, whether it is past or to come.
func (n *node) await(match func(replica.Event) bool) replica.Event {
	n.t.Helper()
	for deadline := time.After(patience); ; {
		if found := n.seen(match); len(found) > 0 {
			return found[0]
		}
		select {
		case <-n.changed:
		case <-deadline:
			n.t.Fatalf("the event never came; these failed: %v",
				n.seen(func(e replica.Event) bool { return e.Err != nil }))
		}
	}
}

func kind(k replica.EventKind) func(replica.Event) bool {
	return func(e replica.Event) bool { return e.Kind == k }
}

func failure(text string) func(replica.Event) bool {
	return func(e replica.Event) bool { return e.Err != nil && strings.Contains(e.Err.Error(), text) }
}

func (n *node) syncs(to *node, text string) {
	n.t.Helper()
	must(n.t, n.Publish(text, []byte(text)))
	to.await(func(e replica.Event) bool { return e.Applied && string(e.Data) == text })
}
