// Package memnet is a transport in memory, which works under testing/synctest. Only tests may import it.
package memnet

import (
	"context"
	"errors"
	"slices"
	"sync"

	"savescope/engine/envelope"
)

// Network holds the wires between transports. The zero value is ready to use.
type Network struct {
	mu    sync.Mutex
	wires map[[2]string]*wire
	nodes map[string]*Transport // those that are connected
}

// Fault stands between Send and the wire. It may block until ctx is done, change the frame, or return nil to lose it.
type Fault func(ctx context.Context, to string, channel envelope.Channel, frame []byte) []byte

// Transport implements envelope.Transport.
type Transport struct {
	network *Network
	id      string
	fault   Fault
	config  envelope.TransportConfig
}

// Transport returns a node's transport. fault may be nil.
func (n *Network) Transport(id string, fault Fault) *Transport {
	return &Transport{network: n, id: id, fault: fault}
}

// Join gives two nodes a link whenever both are connected. It also restores a link that a bad frame ended.
func (n *Network) Join(a, b string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.wires == nil {
		n.wires = map[[2]string]*wire{}
	}
	if w := n.wires[pair(a, b)]; w == nil || w.ctx.Err() != nil {
		w.end()
		n.wires[pair(a, b)] = connect(n.nodes[a], n.nodes[b])
	}
}

// Cut undoes Join. Frames on their way are lost.
func (n *Network) Cut(a, b string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.wires[pair(a, b)].end()
	delete(n.wires, pair(a, b))
}

func pair(a, b string) [2]string { return [2]string{min(a, b), max(a, b)} }

// Connect implements envelope.Transport.
func (t *Transport) Connect(config envelope.TransportConfig) error {
	n := t.network
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.nodes[t.id] != nil {
		return errors.New(t.id + " is already connected")
	}
	if n.nodes == nil {
		n.nodes = map[string]*Transport{}
	}
	t.config = config
	n.nodes[t.id] = t
	for ends := range n.wires {
		if slices.Contains(ends[:], t.id) {
			n.wires[ends] = connect(n.nodes[ends[0]], n.nodes[ends[1]])
		}
	}
	return nil
}

// Describe implements envelope.Transport.
func (t *Transport) Describe() envelope.Description { return envelope.Description{Listening: t.id} }

// Close implements envelope.Transport.
func (t *Transport) Close() error {
	n := t.network
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.nodes, t.id)
	for ends, w := range n.wires {
		if slices.Contains(ends[:], t.id) {
			w.end()
			n.wires[ends] = nil
		}
	}
	return nil
}
