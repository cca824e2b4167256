// Package config holds a node's settings, the directory for its state, and its password.
// It reads and edits config.toml, and never looks into the watched folder.
package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"savescope/engine/cloud"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Config is a node's toml. Keys describes each setting.
type Config struct {
	Name             string    `toml:"name" json:"name"`
	Mode             string    `toml:"mode" json:"mode"`
	Paused           bool      `toml:"paused" json:"paused"`
	Quota            Size      `toml:"quota" json:"quota"`
	Listen           string    `toml:"listen" json:"listen"`
	Peers            []string  `toml:"peers" json:"peers"`
	OnConflict       string    `toml:"on_conflict" json:"on_conflict"`
	SyncDeletes      bool      `toml:"sync_deletes" json:"sync_deletes"`
	Bak              bool      `toml:"bak" json:"bak"`
	Ignore           []string  `toml:"ignore" json:"ignore"`
	Include          []string  `toml:"include" json:"include"`
	NeverHold        []string  `toml:"never_hold" json:"never_hold"`
	Diffs            bool      `toml:"diffs" json:"diffs"`
	LayerDiffs       string    `toml:"layer_diffs" json:"layer_diffs"`
	Codec            string    `toml:"codec" json:"codec"`
	Serializer       string    `toml:"serializer" json:"serializer"`
	DiffInterval     Duration  `toml:"diff_interval" json:"diff_interval"`
	SnapshotInterval Duration  `toml:"snapshot_interval" json:"snapshot_interval"`
	MaxFileSize      Size      `toml:"max_file_size" json:"max_file_size"`
	MaxPayloadSize   Size      `toml:"max_payload_size" json:"max_payload_size"`
	MaxExpansion     int       `toml:"max_expansion" json:"max_expansion"`
	MaxMemory        Size      `toml:"max_memory" json:"max_memory"`
	MaxSlots         int       `toml:"max_slots" json:"max_slots"`
	PasswordFile     string    `toml:"password_file" json:"password_file"`
	Mute             []string  `toml:"mute" json:"mute"`
	Decoders         []Decoder `toml:"decoder,omitempty" json:"decoder"`
	HistoryBudget    Size      `toml:"history_budget" json:"history_budget"`
	Alerts           []Alert   `toml:"alert,omitempty" json:"alert"`
	DefaultAlerts    bool      `toml:"default_alerts" json:"default_alerts"`
	Pins             []Pin     `toml:"pin,omitempty" json:"pin"`

	Cloud cloud.Config `toml:"cloud" json:"cloud"`
}

// Default returns the settings of a node with no toml.
func Default() Config {
	return Config{
		Mode: string(replica.Both), OnConflict: string(replica.Manual),
		Diffs: true, LayerDiffs: string(replica.Auto), Codec: delta.CopyInsert{}.Name(), Serializer: envelope.CBOR{}.Name(),
		MaxFileSize: Size{replica.DefaultMaxSize}, MaxPayloadSize: Size{layer.DefaultMaxPayload}, MaxSlots: 50_000,
		HistoryBudget: Size{1 << 30}, Quota: Size{1 << 30}, DefaultAlerts: true, Bak: true,
		MaxExpansion: 200, MaxMemory: Size{1 << 30},
	}
}

// Differences returns the settings whose values in another Config are not this one's.
func (c Config) Differences(other Config) []Key {
	return slices.DeleteFunc(Keys(), func(k Key) bool { return k.Get(c) == k.Get(other) })
}

// Duration is written as in "500ms" or "2m"; 0 or "off" is none.
type Duration struct{ time.Duration }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if bytes.EqualFold(text, []byte("off")) {
		text = []byte("0")
	}
	d.Duration, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || d.Duration < 0 {
		return fmt.Errorf("%q is not a duration such as 500ms, 2m or 0", text)
	}
	return nil
}

// Size is written as in "256 MiB" or "10 MB".
type Size struct{ Bytes int64 }

// MarshalText implements encoding.TextMarshaler.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// String never rounds.
func (s Size) String() string {
	for _, text := range []string{humanize.IBytes(uint64(s.Bytes)), humanize.Bytes(uint64(s.Bytes))} {
		if n, err := humanize.ParseBytes(text); err == nil && int64(n) == s.Bytes {
			return text
		}
	}
	return fmt.Sprintf("%d B", s.Bytes)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	const most = 1 << 50
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > most || bytes.ContainsRune(text, ',') { // 1,5 MB is not 15 MB
		return fmt.Errorf("%q is not a size such as 256 MiB or 1.5 GB", text)
	}
	s.Bytes = int64(n)
	return nil
}

// DecoderFor returns the first Decoder whose glob matches a slot's name.
func (c Config) DecoderFor(name string) (Decoder, bool) {
	for _, d := range c.Decoders {
		if (slot.Globs{d.Glob}).Match(name) {
			return d, true
		}
	}
	return Decoder{}, false
}

// With returns the Config with some settings changed.
func (c Config) With(settings ...Setting) (Config, error) {
	for _, s := range settings {
		s, err := c.whole(s)
		if err != nil {
			return c, err
		}
		k, err := FindKey(s.Key)
		if err != nil {
			return c, err
		}
		if err := k.set(&c, strings.TrimSpace(s.Value)); err != nil {
			return c, SettingError{fmt.Errorf("%s: %w", k.Name, err)}
		}
	}
	return c, nil
}

// LayerOptions returns what opening a save under this config needs. The password may be nil.
func (c Config) LayerOptions(password *layer.Password) layer.Options {
	return layer.Options{
		MaxPayload: c.MaxPayloadSize.Bytes, MaxExpansion: c.MaxExpansion, MaxMemory: c.MaxMemory.Bytes,
		Password: password, Recognise: format.Recognise,
	}
}

// whole turns a ListEdit into the Setting for the whole list.
func (c Config) whole(s Setting) (Setting, error) {
	name := strings.TrimRight(s.Key, "+-")
	k, err := FindKey(name)
	if err != nil || name == s.Key || !k.IsList() {
		return s, nil //nolint:nilerr // With reports the key
	}
	given := []string{s.Value}
	if k.shape == tables {
		if given, err = k.ParseItems(s.Value); err != nil {
			return s, err
		}
	}
	list := k.Items(c)
	for _, item := range given {
		if strings.HasSuffix(s.Key, "-") {
			list = slices.DeleteFunc(list, func(other string) bool { return other == item })
		} else if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	if k.shape == tables {
		return Setting{name, "[" + strings.Join(list, ", ") + "]"}, nil
	}
	return Setting{name, FormatList(list)}, nil
}

// Password returns the one in PasswordFile, or "" if that is not set.
func (c Config) Password() (string, error) {
	if c.PasswordFile == "" {
		return "", nil
	}
	password, err := ReadPassword(c.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("%w; correct the setting password_file", err)
	}
	return password, nil
}
