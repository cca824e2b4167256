package replica

import (
	"errors"
	"math"
	"slices"

	"savescope/engine/envelope"
)

// Register adds a transport. While the Manager is enabled, the transport connects at once.
func (m *Manager) Register(t envelope.Transport) error {
	m.wiring.Lock()
	defer m.wiring.Unlock()
	if m.enabled {
		if err := m.connect(t); err != nil {
			return err
		}
	}
	m.transports = append(m.transports, t)
	return nil
}

// Unregister closes a transport and removes it.
func (m *Manager) Unregister(t envelope.Transport) error {
	m.wiring.Lock()
	defer m.wiring.Unlock()
	i := slices.Index(m.transports, t)
	if i < 0 {
		return nil
	}
	m.transports = slices.Delete(m.transports, i, i+1)
	if !m.enabled {
		return nil
	}
	return t.Close()
}

// Enable connects every transport, and those registered later. If one fails, none stays connected.
func (m *Manager) Enable() error {
	m.wiring.Lock()
	defer m.wiring.Unlock()
	if m.enabled {
		return nil
	}
	for i, t := range m.transports {
		if err := m.connect(t); err != nil {
			return errors.Join(err, closeAll(m.transports[:i]))
		}
	}
	m.enabled = true
	return nil
}

// Disable closes every transport. Slots keep their state, and Enable connects again.
func (m *Manager) Disable() error {
	m.wiring.Lock()
	defer m.wiring.Unlock()
	if !m.enabled {
		return nil
	}
	m.enabled = false
	return closeAll(m.transports)
}

// Configure replaces the settings of a Manager that is not enabled: peers learn them from Hello.
func (m *Manager) Configure(settings Settings) error {
	m.wiring.Lock()
	defer m.wiring.Unlock()
	if m.enabled {
		return errors.New("configure: disable the Manager first")
	}
	m.rec.configure(settings)
	return nil
}

func closeAll(transports []envelope.Transport) (err error) {
	for _, t := range transports {
		err = errors.Join(err, t.Close())
	}
	return err
}

func (m *Manager) connect(t envelope.Transport) error {
	_, settings := m.rec.view("")
	hello, frame, err := m.hello(settings)
	if err != nil {
		return err
	}
	return t.Connect(envelope.TransportConfig{
		Hello: frame, FrameLimit: frameLimit(settings.MaxSize), Handler: handler{
			m.shared, &m.sessions, settings, hello, len(frame),
		},
	})
}

// frameLimit leaves room for the largest file in Base64, and for the envelope or an index page.
func frameLimit(maxSize int64) int {
	return int(min(min(max(maxSize, 0), math.MaxInt32)/3*4+1<<20, math.MaxInt32))
}

// handler is the Manager as a transport sees it.
type handler struct {
	*shared
	sessions   *sessionList
	settings   Settings
	hello      envelope.Envelope
	helloBytes int
}

func (h handler) Accept(link envelope.Link, frame []byte) (envelope.Session, error) {
	hello, g, err := readHello(frame, h.settings.Self.Name)
	if err != nil {
		return nil, err
	}
	reader, err := g.serializer(h.settings.Serializer)
	if err != nil {
		return nil, err
	}
	if withholder, ok := h.store.(Withholder); ok {
		if err := withholder.Meet(link.Peer()); err != nil {
			return nil, err
		}
	}
	peer := Peer{ID: link.Peer(), Name: g.Name, Mode: g.Mode}
	if addresser, ok := link.(envelope.Addresser); ok {
		peer.Address = addresser.Address()
	}
	dir, err := testerDir(h.store, h.settings.Mode, peer)
	if err != nil {
		return nil, err
	}
	if dir != "" {
		peer.Name = dir // Unlike the name that a tester gives, no other tester has it.
	}
	s := newSession(newConn(h.shared, h.settings, link, peer, g, dir), reader, h.sessions)
	h.sessions.add(s)
	s.conn.emit(Event{Kind: Sent, Envelope: h.hello, Bytes: h.helloBytes})
	s.conn.emit(Event{Kind: Received, Envelope: hello, Bytes: len(frame)})
	s.conn.emit(Event{Kind: Connected})
	s.start()
	return s, nil
}

func (h handler) Failed(peer string, cause error) {
	h.subscribers.emit(Event{Kind: Failed, Peer: Peer{ID: peer}, Err: cause})
}
