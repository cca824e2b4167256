package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"savescope/engine/cloud"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/layer"
	"savescope/engine/replica"
)

// allKeys is the table of settings, in the order in which they are listed. To add a setting, give Config a field, add
// a row here, and describe it in docs/configuration.md.
var allKeys = []Key{
	{
		Name:  "name",
		Help:  "what peers call this node",
		value: textValue(func(c *Config) *string { return &c.Name }, "up to 64 printable characters", checkNodeName),
	},
	{
		Name:   "mode",
		Help:   "the direction of sync",
		value:  choiceValue(func(c *Config) *string { return &c.Mode }, "both", "send", "receive", "collect"),
		preset: string(replica.Both),
	},
	{
		Name:  "paused",
		Help:  "whether syncing is stopped; saves are still recorded",
		value: boolValue(func(c *Config) *bool { return &c.Paused }),
	},
	{
		Name:     "quota",
		Help:     "the most that a collector holds of one tester's files",
		value:    sizeValue(func(c *Config) *Size { return &c.Quota }),
		preset:   "1 GiB",
		noEffect: unlessCollecting,
	},
	{
		Name:  "listen",
		Help:  "the UDP address to listen on",
		value: textValue(func(c *Config) *string { return &c.Listen }, "HOST:PORT or :PORT", nil),
	},
	{
		Name:  "peers",
		Help:  "the nodes to trust, and to dial",
		value: listValue(func(c *Config) *[]string { return &c.Peers }, "a list of ID or ID@HOST:PORT", nil),
	},
	{
		Name:   "on_conflict",
		Help:   "who settles a conflict",
		value:  choiceValue(func(c *Config) *string { return &c.OnConflict }, "manual", "newest"),
		preset: string(replica.Manual),
	},
	{
		Name:     "sync_deletes",
		Help:     "whether a delete here is a version",
		value:    boolValue(func(c *Config) *bool { return &c.SyncDeletes }),
		noEffect: unlessSending,
		local:    true,
	},
	{
		Name:   "bak",
		Help:   "whether a save that is replaced stays beside its slot as .bak",
		value:  boolValue(func(c *Config) *bool { return &c.Bak }),
		preset: "true",
		local:  true,
	},
	{
		Name:  "ignore",
		Help:  "more names to ignore",
		value: globsValue(func(c *Config) *[]string { return &c.Ignore }),
	},
	{
		Name:  "include",
		Help:  "names not to ignore after all",
		value: globsValue(func(c *Config) *[]string { return &c.Include }),
	},
	{
		Name:  "never_hold",
		Help:  "slots that are never held as damaged",
		value: globsValue(func(c *Config) *[]string { return &c.NeverHold }),
		local: true,
	},
	{
		Name:  "sets",
		Help:  "globs, each of which names the files of one save",
		value: globsValue(func(c *Config) *[]string { return &c.Sets }),
	},
	{
		Name:  "independent",
		Help:  "slots that are never part of a set",
		value: globsValue(func(c *Config) *[]string { return &c.Independent }),
	},
	{
		Name:   "diffs",
		Help:   "whether to send diffs",
		value:  boolValue(func(c *Config) *bool { return &c.Diffs }),
		preset: "true",
	},
	{
		Name:     "layer_diffs",
		Help:     "when a wrapped save is diffed under its layers",
		value:    choiceValue(func(c *Config) *string { return &c.LayerDiffs }, "auto", "always", "never"),
		preset:   string(replica.Auto),
		noEffect: unlessSendingDiffs,
	},
	{
		Name:   "codec",
		Help:   "how diffs are made",
		value:  choiceValue(func(c *Config) *string { return &c.Codec }, "copy-insert", "positional"),
		preset: delta.CopyInsert{}.Name(),
	},
	{
		Name:   "serializer",
		Help:   "how envelopes are written",
		value:  choiceValue(func(c *Config) *string { return &c.Serializer }, "cbor", "json"),
		preset: envelope.CBOR{}.Name(),
	},
	{
		Name:  "diff_interval",
		Help:  "the least gap between sends of a slot",
		value: durationValue(func(c *Config) *Duration { return &c.DiffInterval }),
	},
	{
		Name:  "snapshot_interval",
		Help:  "how often changed slots are sent in full",
		value: durationValue(func(c *Config) *Duration { return &c.SnapshotInterval }),
	},
	{
		Name:   "max_file_size",
		Help:   "the largest file that is synced",
		value:  memoryLimitValue(func(c *Config) *Size { return &c.MaxFileSize }),
		preset: Size{replica.DefaultMaxSize}.String(),
	},
	{
		Name:   "max_payload_size",
		Help:   "the largest payload that is unwrapped",
		value:  memoryLimitValue(func(c *Config) *Size { return &c.MaxPayloadSize }),
		preset: Size{layer.DefaultMaxPayload}.String(),
	},
	{
		Name:   "max_expansion",
		Help:   "how many times its file's size a payload over 16 MiB may be",
		value:  countValue(func(c *Config) *int { return &c.MaxExpansion }),
		preset: "200",
	},
	{
		Name:   "max_memory",
		Help:   "the memory for decoding, all files at once",
		value:  sizeValue(func(c *Config) *Size { return &c.MaxMemory }),
		preset: "1 GiB",
	},
	{
		Name:   "max_slots",
		Help:   "the most slots that a node takes on",
		value:  countValue(func(c *Config) *int { return &c.MaxSlots }),
		preset: "50000",
	},
	{
		Name:  "password_file",
		Help:  "a file that holds the saves' password",
		value: textValue(func(c *Config) *string { return &c.PasswordFile }, "a whole path", checkPasswordFile),
	},
	{
		Name:  "mute",
		Help:  "fields whose changes are hidden",
		value: listValue(func(c *Config) *[]string { return &c.Mute }, "a list of fields, with * for anything", nil),
		local: true,
	},
	{
		Name:  "decoder",
		Help:  "programs that turn a save into JSON, and back",
		value: tablesValue(func(c *Config) *[]Decoder { return &c.Decoders }, decoderExample, checkDecoder),
		local: true,
	},
	{
		Name:   "history_budget",
		Help:   "the disk space that history is pruned to",
		value:  sizeValue(func(c *Config) *Size { return &c.HistoryBudget }),
		preset: "1 GiB",
		local:  true,
	},
	{
		Name:  "alert",
		Help:  "fields to watch",
		value: tablesValue(func(c *Config) *[]Alert { return &c.Alerts }, alertExample, checkAlert),
		local: true,
	},
	{
		Name:   "default_alerts",
		Help:   "whether a new NaN, or a change of size or format, is an alert",
		value:  boolValue(func(c *Config) *bool { return &c.DefaultAlerts }),
		preset: "true",
		local:  true,
	},
	{
		Name:  "pin",
		Help:  "fields that the screen shows live",
		value: tablesValue(func(c *Config) *[]Pin { return &c.Pins }, pinExample, checkPin),
		local: true,
	},
	{
		Name: "cloud.endpoint",
		Help: "the S3 server that good versions are uploaded to",
		value: cloudValue(func(c *cloud.Config) *string { return &c.Endpoint },
			"HOST[:PORT], after http:// for no TLS"),
		local: true,
	},
	{
		Name:  "cloud.bucket",
		Help:  "the bucket there",
		value: cloudValue(func(c *cloud.Config) *string { return &c.Bucket }, "a bucket's name"),
		local: true,
	},
	{
		Name:     "cloud.prefix",
		Help:     "a folder in the bucket, one for each game",
		value:    cloudValue(func(c *cloud.Config) *string { return &c.Prefix }, "a path"),
		noEffect: unlessUploading,
		local:    true,
	},
	{
		Name:     "cloud.region",
		Help:     "the bucket's region, if the server does not tell",
		value:    cloudValue(func(c *cloud.Config) *string { return &c.Region }, "a region"),
		noEffect: unlessUploading,
		local:    true,
	},
}

func checkNodeName(name string) error {
	if !utf8.ValidString(name) || utf8.RuneCountInString(name) > 64 || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New("give up to 64 printable characters")
	}
	return nil
}

func unlessCollecting(c Config) string {
	if replica.Mode(c.Mode) == replica.Collect {
		return ""
	}
	return fmt.Sprintf("in mode %s; only a collector has one", c.Mode)
}

func unlessSending(c Config) string {
	if !replica.Mode(c.Mode).Passive() {
		return ""
	}
	return fmt.Sprintf("in mode %s, in which changes made here are not sent", c.Mode)
}

func unlessSendingDiffs(c Config) string {
	if c.Diffs {
		return ""
	}
	return "while diffs is false"
}

func unlessUploading(c Config) string {
	if c.Cloud.Endpoint != "" || c.Cloud.Bucket != "" {
		return ""
	}
	return "until cloud.endpoint and cloud.bucket are set"
}
