package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/layer"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// setup is a Config, made ready for use. It is replaced as a whole and never changed.
type setup struct {
	config.Config
	file        config.File // as it was read, before any changes
	filter      slot.Filter
	layers      layer.Options
	sync        replica.Settings
	transport   envelope.Transport
	passwordErr error // does not stop the node: saves sync without their password
}

func (s *setup) neverHolds(name string) bool { return slot.Globs(s.NeverHold).Match(name) }

// prepareSetup reads the config file afresh, so that an edit made by hand is not lost.
func (n *Node) prepareSetup(changes []config.Setting) (*setup, error) {
	file, err := n.place.ReadConfig()
	if err != nil {
		return nil, err
	}
	c, err := file.Config.With(changes...)
	if err != nil {
		return nil, err
	}
	if err := file.CheckStillCollects(c); err != nil {
		return nil, err
	}
	s := &setup{Config: c, file: file, filter: slot.Filter{Ignore: c.Ignore, Include: c.Include}}
	password := n.opts.Password
	if password == "" {
		password, s.passwordErr = c.Password()
	}
	s.layers = c.LayerOptions(layer.NewPassword(password))
	if s.transport, err = n.opts.Transport(Config{Listen: c.Listen, Peers: c.Peers}); err != nil {
		return nil, fmt.Errorf("%s: %w", n.place.ConfigFile(), err)
	}
	s.sync = replica.Settings{
		Self: envelope.Origin{ID: n.opts.ID, Name: cmp.Or(n.opts.Name, c.Name, defaultName(n.opts.ID))}, Mode: replica.Mode(c.Mode), OnConflict: replica.Policy(c.OnConflict),
		NoDiffs: !c.Diffs, DiffInterval: c.DiffInterval.Duration, SnapshotInterval: c.SnapshotInterval.Duration, MaxSize: c.MaxFileSize.Bytes,
		LayerDiffs: replica.When(c.LayerDiffs), Layers: s.layers,
	}
	serializers := envelope.Serializers()
	s.sync.Serializer = serializers[slices.IndexFunc(serializers, func(s envelope.Serializer) bool { return s.Name() == c.Serializer })]
	s.sync.Codec, err = delta.Find(c.Codec)
	return s, err
}

// defaultName adds a little of the id to the host's name, since one host may run several nodes.
func defaultName(id string) string {
	host, err := os.Hostname()
	if err != nil {
		host = "node"
	}
	host, _, _ = strings.Cut(strings.ToValidUTF8(host, ""), ".")
	return strings.ToLower(fmt.Sprintf("%.20s-%.4s", host, id))
}

// Config returns the settings in force.
func (n *Node) Config() (config.Config, error) {
	return call(n, func() (config.Config, error) { return n.setup.Load().Config, nil })
}

// Configure changes settings and remembers them. Peers are connected afresh if the change concerns them.
// If the new settings cannot be used, the old ones stay.
func (n *Node) Configure(changes []config.Setting) (config.Config, error) {
	return call(n, func() (config.Config, error) {
		n.configuring.Lock()
		defer n.configuring.Unlock()
		if err := n.settings.apply(n, changes); err != nil {
			return config.Config{}, err
		}
		return n.setup.Load().Config, nil
	})
}

func (n *Node) reconfigure(changes []config.Setting) error {
	s, err := n.prepareSetup(changes)
	if err != nil {
		return err
	}
	n.mu.Lock()
	known := n.meta.Peers
	n.mu.Unlock()
	if err := s.file.CheckNoPeerIsLost(known, s.transport.Describe().Peers); err != nil {
		return err
	}
	n.settings.started.Do(func() { reviewStandingAlerts(n) })
	if err := n.use(s); err != nil {
		return err
	}
	file := s.file
	if len(changes) > 0 {
		if file, err = n.place.SaveConfig(changes); err != nil {
			return err
		}
	}
	if s.file.Loss != "" && file.Loss == "" {
		message := fmt.Sprintf("%s was %s, and has been written again with the last settings", file.Path, s.file.Loss)
		n.emit(api.Event{Kind: api.KindSetting, Message: message})
	}
	n.settings.accept(n, file)
	n.warn("", errors.Join(s.passwordErr, n.withholder().keepOnly(s.transport.Describe().Peers), endDroppedAlerts(n, s)))
	n.aimUploads(s.Config)
	return nil
}

// unlinkedKeys are the settings that make no difference to a peer.
var unlinkedKeys = []string{"sync_deletes", "bak", "never_hold", "mute", "decoder", "history_budget", "alert", "default_alerts", "pin",
	"cloud.endpoint", "cloud.bucket", "cloud.prefix", "cloud.region"}

// keepsLinks reports whether the old setup's transport will serve, having given it any change of peers.
func (s *setup) keepsLinks(old *setup) bool {
	if slices.ContainsFunc(config.Keys(), func(k config.Key) bool {
		return k.Name != "peers" && !slices.Contains(unlinkedKeys, k.Name) && k.Get(s.Config) != k.Get(old.Config)
	}) {
		return false
	}
	adopter, ok := old.transport.(envelope.Adopter)
	return slices.Equal(s.Peers, old.Peers) || ok && adopter.AdoptPeers(s.transport)
}

func (n *Node) use(s *setup) (err error) {
	if old := n.setup.Load(); n.linked && s.keepsLinks(old) {
		s.transport = old.transport
		n.setup.Store(s)
		return nil
	}
	defer func() { n.linked = err == nil }()
	if err := errors.Join(n.manager.Disable(), n.manager.Unregister(n.setup.Swap(s).transport)); err != nil {
		return err
	}
	if err := errors.Join(n.manager.Configure(s.sync), n.manager.Register(s.transport)); err != nil {
		return err
	}
	n.refilter()
	if n.brief() || s.Paused {
		return nil
	}
	return n.manager.Enable()
}
