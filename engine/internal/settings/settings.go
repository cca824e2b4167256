// Package settings turns a node's config into what its parts work with. It changes no setting and reads no save.
package settings

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"savescope/engine/config"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/layer"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Settings is a Config, made ready for use. It is replaced as a whole and never changed.
type Settings struct {
	config.Config
	File      config.File // As it was read, before any changes.
	Filter    slot.Filter
	Layers    layer.Options
	Sync      replica.Settings
	Transport envelope.Transport
	// PasswordErr says why password_file cannot be read. That does not stop the node, since saves sync without it.
	PasswordErr error
}

// Source returns the settings that are in force. It takes no lock.
type Source func() *Settings

// Identity is what a node is given from outside its config.
type Identity struct {
	ID       string
	Name     string // If set, it stands in for the config's.
	Password string // If set, it stands in for the one in the config's password_file.
}

// New prepares a config. The caller adds the File and the Transport.
func New(c config.Config, self Identity) (*Settings, error) {
	s := &Settings{Config: c, Filter: slot.Filter{Ignore: c.Ignore, Include: c.Include}}
	password := self.Password
	if password == "" {
		password, s.PasswordErr = c.Password()
	}
	s.Layers = c.LayerOptions(layer.NewPassword(password))
	codec, err := delta.Find(c.Codec)
	if err != nil {
		return nil, err
	}
	serializers := envelope.Serializers()
	chosen := slices.IndexFunc(serializers, func(s envelope.Serializer) bool { return s.Name() == c.Serializer })
	s.Sync = replica.Settings{
		Self:             envelope.Origin{ID: self.ID, Name: cmp.Or(self.Name, c.Name, defaultName(self.ID))},
		Mode:             replica.Mode(c.Mode),
		OnConflict:       replica.Policy(c.OnConflict),
		Serializer:       serializers[chosen],
		Codec:            codec,
		NoDiffs:          !c.Diffs,
		LayerDiffs:       replica.When(c.LayerDiffs),
		Layers:           s.Layers,
		DiffInterval:     c.DiffInterval.Duration,
		SnapshotInterval: c.SnapshotInterval.Duration,
		MaxSize:          c.MaxFileSize.Bytes,
	}
	return s, nil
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

// NeverDamaged reports whether the never_hold setting names a slot.
func (s *Settings) NeverDamaged(name string) bool { return slot.Globs(s.NeverHold).Match(name) }

// Collects reports whether the node is a collector.
func (s *Settings) Collects() bool { return s.Sync.Mode == replica.Collect }

// TesterOf returns the directory of the tester whose slot this is, or "" on a node that is no collector.
// Quotas and history budgets count for each such directory.
func (s *Settings) TesterOf(name string) string {
	dir, _, nested := strings.Cut(name, "/")
	if !nested || !s.Collects() {
		return ""
	}
	return dir
}

// TrustedPeers returns the peers in the config.
func (s *Settings) TrustedPeers() []envelope.Peer { return s.Transport.Describe().Peers }
