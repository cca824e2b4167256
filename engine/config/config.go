// Package config holds a node's settings, the directory for its state, and its password. It reads and edits
// config.toml, and never opens a file in the watched folder.
//
// A setting is a field of Config and one row of the table in settings.go. Defaults, checks, help and warnings all come
// from that row.
package config

import (
	"slices"

	"savescope/engine/cloud"
	"savescope/engine/format"
	"savescope/engine/layer"
)

// Config is the content of a node's config.toml. Keys describes each setting.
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
	Sets             []string  `toml:"sets" json:"sets"`
	Independent      []string  `toml:"independent" json:"independent"`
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

// Differences returns the settings that have another value in the other Config.
func (c Config) Differences(other Config) []Key {
	return slices.DeleteFunc(Keys(), func(k Key) bool { return k.Get(c) == k.Get(other) })
}

// LayerOptions returns what opening a save under this config needs. The password may be nil.
func (c Config) LayerOptions(password *layer.Password) layer.Options {
	return layer.Options{
		MaxPayload: c.MaxPayloadSize.Bytes, MaxExpansion: c.MaxExpansion, MaxMemory: c.MaxMemory.Bytes,
		Password: password, Recognise: format.Recognise,
	}
}
