package replica

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/memnet"
	"savescope/engine/internal/testkit"
)

func TestMain(m *testing.M) {
	// The shared zstd decoder holds channels, which must not belong to the first bubble that uses them.
	if _, err := delta.Decompress(delta.Compress([]byte("x")), 1); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// mesh is Managers on a network in memory, in a synctest bubble. Each action returns once all is quiet.
type mesh struct {
	memnet.Network
	t *testing.T
}

func inMesh(t *testing.T, test func(*testing.T, *mesh)) {
	synctest.Test(t, func(t *testing.T) { test(t, &mesh{t: t}) })
}

type member struct {
	*Manager
	t  *testing.T
	id string

	mu     sync.Mutex
	events []Event
	fault  memnet.Fault
}

func (m *mesh) add(id string, settings Settings) *member {
	return m.addWith(id, Options{Settings: settings})
}

func (m *mesh) addWith(id string, opts Options) *member {
	opts.Settings.Self.ID = id
	n := &member{Manager: NewManager(opts), t: m.t, id: id}
	n.Subscribe(func(e Event) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.events = append(n.events, e)
	})
	testkit.Must(m.t, n.Register(m.Transport(id, n.intercept)))
	testkit.Must(m.t, n.Enable())
	m.t.Cleanup(func() { testkit.Must(m.t, n.Disable()) })
	synctest.Wait()
	return n
}

func (m *mesh) join(a *member, others ...*member) {
	for _, b := range others {
		m.Join(a.id, b.id)
	}
	synctest.Wait()
}

// pair returns a, with these settings, joined to b.
func (m *mesh) pair(settings Settings) (a, b *member) {
	a, b = m.add("a", settings), m.add("b", Settings{})
	m.join(a, b)
	return a, b
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (n *member) intercept(ctx context.Context, to string, channel envelope.Channel, frame []byte) []byte {
	n.mu.Lock()
	fault := n.fault
	n.mu.Unlock()
	if fault == nil {
		return frame
	}
	return fault(ctx, to, channel, frame)
}

func (n *member) setFault(fault memnet.Fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.fault = fault
}

// stall blocks sends to a peer, on these channels or else on all, until release is called.
func (n *member) stall(peer string, channels ...envelope.Channel) (release func()) {
	released := make(chan struct{})
	n.setFault(func(ctx context.Context, to string, channel envelope.Channel, frame []byte) []byte {
		if to == peer && (len(channels) == 0 || slices.Contains(channels, channel)) {
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
		return frame
	})
	return func() {
		close(released)
		synctest.Wait()
	}
}

func (n *member) publish(slot string, data []byte) {
	n.t.Helper()
	testkit.Must(n.t, n.Publish(slot, data))
	synctest.Wait()
}

func (n *member) has(slot string, want []byte) {
	n.t.Helper()
	got, err := n.rec.Load(slot, n.rec.State(slot).Head.Hash)
	testkit.Must(n.t, err)
	same(n.t, string(got), string(want))
}

// drain removes the events of one kind from the log, and returns them.
func (n *member) drain(kind EventKind) (taken []Event) {
	synctest.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events = slices.DeleteFunc(n.events, func(e Event) bool {
		if e.Kind == kind {
			taken = append(taken, e)
		}
		return e.Kind == kind
	})
	return taken
}

// sent checks the versions and Nacks that left since the last call, as "Diff s>b, Nack s>c", and returns them.
// They are in order of peer, then of slot, then of time.
func (n *member) sent(want string) []Event {
	n.t.Helper()
	events := slices.DeleteFunc(n.drain(Sent), func(e Event) bool {
		return !carriesVersion(e.Envelope) && e.Envelope.Type != envelope.Nack
	})
	slices.SortStableFunc(events, func(a, b Event) int {
		return strings.Compare(a.Peer.ID+a.Envelope.Slot, b.Peer.ID+b.Envelope.Slot)
	})
	var lines []string
	for _, e := range events {
		lines = append(lines, fmt.Sprintf("%s %s>%s", e.Envelope.Type, e.Envelope.Slot, e.Peer.ID))
	}
	same(n.t, strings.ReplaceAll(strings.Join(lines, ", "), "Custom", "Have"), want)
	return events
}

func (n *member) awaits(slot, want string) {
	n.t.Helper()
	same(n.t, n.Progress(slot).Links[0].Awaiting, want)
}

func save(step int) []byte { return testkit.Save(50, step) }

// commit gives a Manager with no Store a step, as if it had made it.
func (m *Manager) commit(step Step) {
	m.rec.Commit(step)
	m.Offer(step)
}
