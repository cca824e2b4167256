package config

import (
	"encoding"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"savescope/engine/cloud"
	"savescope/engine/internal/tomledit"
	"savescope/engine/replica"
)

// Key is one setting of a Config.
type Key struct {
	Name  string
	Help  string
	Takes string // its values, in words

	shape shape
	get   func(*Config) string
	set   func(*Config, string) error
	items func(*Config) []string // nil unless it is a list
}

// shape is what a setting's value is in TOML.
type shape uint8

const (
	quoted shape = iota
	bare         // a number, true or false
	texts
	tables
)

// Keys returns every setting.
func Keys() []Key {
	return []Key{
		textKey("name", "what peers call this node", "up to 64 printable characters", func(c *Config) *string { return &c.Name }, checkNodeName),
		choiceKey("mode", "the direction of sync", func(c *Config) *string { return &c.Mode }, "both", "send", "receive", "collect"),
		boolKey("paused", "whether syncing is stopped; saves are still recorded", func(c *Config) *bool { return &c.Paused }),
		unitKey("quota", "the most that a collector holds of one tester's files", "a size", func(c *Config) unit { return &c.Quota }),
		textKey("listen", "the UDP address to listen on", "HOST:PORT or :PORT", func(c *Config) *string { return &c.Listen }, nil),
		listKey("peers", "the nodes to trust, and to dial", "a list of ID or ID@HOST:PORT", func(c *Config) *[]string { return &c.Peers }, nil),
		choiceKey("on_conflict", "who settles a conflict", func(c *Config) *string { return &c.OnConflict }, "manual", "newest"),
		boolKey("sync_deletes", "whether a delete here is a version", func(c *Config) *bool { return &c.SyncDeletes }),
		boolKey("bak", "whether a save that is replaced stays beside its slot as .bak", func(c *Config) *bool { return &c.Bak }),
		globsKey("ignore", "more names to ignore", func(c *Config) *[]string { return &c.Ignore }),
		globsKey("include", "names not to ignore after all", func(c *Config) *[]string { return &c.Include }),
		globsKey("never_hold", "slots that are never held as damaged", func(c *Config) *[]string { return &c.NeverHold }),
		boolKey("diffs", "whether to send diffs", func(c *Config) *bool { return &c.Diffs }),
		choiceKey("layer_diffs", "when a wrapped save is diffed under its layers", func(c *Config) *string { return &c.LayerDiffs }, "auto", "always", "never"),
		choiceKey("codec", "how diffs are made", func(c *Config) *string { return &c.Codec }, "copy-insert", "positional"),
		choiceKey("serializer", "how envelopes are written", func(c *Config) *string { return &c.Serializer }, "cbor", "json"),
		unitKey("diff_interval", "the least gap between sends of a slot", "a duration", func(c *Config) unit { return &c.DiffInterval }),
		unitKey("snapshot_interval", "how often changed slots are sent in full", "a duration", func(c *Config) unit { return &c.SnapshotInterval }),
		limitKey("max_file_size", "the largest file that is synced", func(c *Config) *Size { return &c.MaxFileSize }),
		limitKey("max_payload_size", "the largest payload that is unwrapped", func(c *Config) *Size { return &c.MaxPayloadSize }),
		countKey("max_expansion", "how many times its file's size a payload over 16 MiB may be", func(c *Config) *int { return &c.MaxExpansion }),
		unitKey("max_memory", "the memory for decoding, all files at once", "a size", func(c *Config) unit { return &c.MaxMemory }),
		countKey("max_slots", "the most slots that a node takes on", func(c *Config) *int { return &c.MaxSlots }),
		textKey("password_file", "a file that holds the saves' password", "a whole path", func(c *Config) *string { return &c.PasswordFile }, checkPasswordFile),
		listKey("mute", "fields whose changes are hidden", "a list of fields, with * for anything", func(c *Config) *[]string { return &c.Mute }, nil),
		tablesKey("decoder", "programs that turn a save into JSON", `[{glob = "*.dat", command = ["dat2json", "{file}"], timeout = "10s"}]`,
			func(c *Config) *[]Decoder { return &c.Decoders }, checkDecoder),
		unitKey("history_budget", "the disk space that history is pruned to", "a size", func(c *Config) unit { return &c.HistoryBudget }),
		tablesKey("alert", "fields to watch", `[{field = "player.hp", min = 0, max = 100}, {slot = "*.sav", field = "gold", when = "missing"}]`,
			func(c *Config) *[]Alert { return &c.Alerts }, validateAlert),
		boolKey("default_alerts", "whether a new NaN, or a change of size or format, is an alert",
			func(c *Config) *bool { return &c.DefaultAlerts }),
		tablesKey("pin", "fields that the screen shows live", `[{slot = "slot1.sav", field = "player.hp"}]`, func(c *Config) *[]Pin { return &c.Pins }, checkPin),
		cloudKey("endpoint", "the S3 server that good versions are uploaded to", "HOST[:PORT], after http:// for no TLS", func(c *cloud.Config) *string { return &c.Endpoint }),
		cloudKey("bucket", "the bucket there", "a bucket's name", func(c *cloud.Config) *string { return &c.Bucket }),
		cloudKey("prefix", "a folder in the bucket, one for each game", "a path", func(c *cloud.Config) *string { return &c.Prefix }),
		cloudKey("region", "the bucket's region, if the server does not tell", "a region", func(c *cloud.Config) *string { return &c.Region }),
	}
}

// FindKey returns the setting with this name, in any letter case and with - or _.
func FindKey(name string) (Key, error) {
	for _, k := range Keys() {
		if k.Name == tomledit.Fold(name) {
			return k, nil
		}
	}
	return Key{}, unknownKey(name)
}

// Get returns the setting's value, in a form that Config.With accepts.
func (k Key) Get(c Config) string { return k.get(&c) }

// Setting is a value for a key, as typed.
type Setting struct{ Key, Value string }

// SettingError is a key or a value that a Config cannot take.
type SettingError struct{ error }

// Unwrap returns the cause.
func (e SettingError) Unwrap() error { return e.error }

func unknownKey(name string) error {
	var names []string
	for _, k := range Keys() {
		names = append(names, k.Name)
	}
	return SettingError{fmt.Errorf("there is no setting %q; there are %s", name, strings.Join(names, ", "))}
}

// typed returns a value that was read from TOML as it would be typed, or false if it has the wrong shape.
func (k Key) typed(value any) (string, bool) {
	switch value := value.(type) {
	case string, bool, int64, float64:
		return fmt.Sprint(value), true
	case map[string]any:
		return inlineTOML(value), k.shape == tables
	case []any:
		list := make([]string, len(value))
		for i, item := range value {
			var ok bool
			if list[i], ok = item.(string); !ok {
				_, table := item.(map[string]any)
				return inlineTOML(value), table && k.shape == tables
			}
		}
		return FormatList(list), k.IsList()
	}
	return "", false
}

func checkNodeName(name string) error {
	if !utf8.ValidString(name) || utf8.RuneCountInString(name) > 64 || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New("give up to 64 printable characters")
	}
	return nil
}

func singleKey(name, help, takes string, shape shape, get func(*Config) string, set func(*Config, string) error) Key {
	return Key{Name: name, Help: help, Takes: takes, shape: shape, get: get, set: set}
}

func textKey(name, help, takes string, field func(*Config) *string, check func(string) error) Key {
	get := func(c *Config) string { return *field(c) }
	return singleKey(name, help, takes, quoted, get, func(c *Config, value string) error {
		if *field(c) = value; check != nil {
			return check(value)
		}
		return nil
	})
}

func choiceKey(name, help string, field func(*Config) *string, choices ...string) Key {
	takes := strings.Join(choices[:len(choices)-1], ", ") + " or " + choices[len(choices)-1]
	get := func(c *Config) string { return *field(c) }
	return singleKey(name, help, takes, quoted, get, func(c *Config, value string) error {
		if *field(c) = strings.ToLower(value); !slices.Contains(choices, *field(c)) {
			return fmt.Errorf("%q is not a choice; give %s", value, takes)
		}
		return nil
	})
}

func boolKey(name, help string, field func(*Config) *bool) Key {
	get := func(c *Config) string { return strconv.FormatBool(*field(c)) }
	return singleKey(name, help, "true or false", bare, get, func(c *Config, value string) (err error) {
		if *field(c), err = strconv.ParseBool(strings.ToLower(value)); err != nil {
			return fmt.Errorf("%q is not a choice; give true or false", value)
		}
		return nil
	})
}

func countKey(name, help string, field func(*Config) *int) Key {
	get := func(c *Config) string { return strconv.Itoa(*field(c)) }
	return singleKey(name, help, "a whole number", bare, get, func(c *Config, value string) (err error) {
		if *field(c), err = strconv.Atoi(value); err != nil || *field(c) < 1 {
			return fmt.Errorf("%q is not a whole number of 1 or more", value)
		}
		return nil
	})
}

// unit is a value that is written with its unit.
type unit interface {
	encoding.TextUnmarshaler
	fmt.Stringer
}

func unitKey(name, help, takes string, field func(*Config) unit) Key {
	return singleKey(name, help, takes, quoted, func(c *Config) string { return field(c).String() },
		func(c *Config, value string) error { return field(c).UnmarshalText([]byte(value)) })
}

// limitKey is the size of something that is held in memory.
func limitKey(name, help string, field func(*Config) *Size) Key {
	const most = 2 << 30
	get := func(c *Config) string { return field(c).String() }
	return singleKey(name, help, "a size", quoted, get, func(c *Config, value string) error {
		if err := field(c).UnmarshalText([]byte(value)); err != nil || field(c).Bytes > most {
			return fmt.Errorf("%q is not a size such as 256 MiB or 1.5 GB, from 1 B to 2 GiB", value)
		}
		return nil
	})
}

// IsList reports whether the setting is a list, of texts or of tables.
func (k Key) IsList() bool { return k.items != nil }

// Items returns the entries of a list, each in the form that ListEdit takes. Equal entries are spelled alike.
func (k Key) Items(c Config) []string {
	if !k.IsList() {
		return nil
	}
	return k.items(&c)
}

// ParseItems returns the entries in a value as it is typed, spelled as Items spells them.
func (k Key) ParseItems(value string) ([]string, error) {
	c, err := Default().With(Setting{k.Name, value})
	return k.Items(c), err
}

// IdleWarnings words the settings that were changed from their defaults, and that other settings leave with no effect.
func IdleWarnings(c Config) (warnings []string) {
	for _, k := range c.Differences(Default()) {
		if why := whyIdle(c, k.Name); why != "" {
			warnings = append(warnings, k.Name+" has no effect "+why)
		}
	}
	return warnings
}

// whyIdle says when a setting has no effect, if that is so under this config, or returns "".
func whyIdle(c Config, key string) string {
	switch mode := replica.Mode(c.Mode); {
	case key == "quota" && mode != replica.Collect:
		return fmt.Sprintf("in mode %s; only a collector has one", mode)
	case key == "sync_deletes" && mode.Passive():
		return fmt.Sprintf("in mode %s, in which changes made here are not sent", mode)
	case key == "layer_diffs" && !c.Diffs:
		return "while diffs is false"
	case (key == "cloud.prefix" || key == "cloud.region") && c.Cloud.Endpoint+c.Cloud.Bucket == "":
		return "until cloud.endpoint and cloud.bucket are set"
	}
	return ""
}
