package config

import (
	"fmt"
	"slices"
	"strings"

	"savescope/engine/internal/tomledit"
)

// Key describes one setting. It is a row of the table in settings.go.
type Key struct {
	Name string
	Help string
	value

	// preset is the default, as it would be typed. Without one, the default is the field's zero value.
	preset string
	// noEffect returns the words that follow "has no effect", or "" if the setting has an effect under this Config.
	// It is nil for a setting that always has one.
	noEffect func(Config) string
	// local marks a setting that makes no difference to a peer.
	local bool
}

// Keys returns every setting.
func Keys() []Key { return slices.Clone(allKeys) }

// FindKey returns the setting with this name, in any letter case and with - or _.
func FindKey(name string) (Key, error) {
	var names []string
	for _, k := range allKeys {
		if k.Name == tomledit.Fold(name) {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return Key{}, SettingError{fmt.Errorf("there is no setting %q; there are %s", name, strings.Join(names, ", "))}
}

// Get returns the setting's value, in a form that Config.With accepts.
func (k Key) Get(c Config) string { return k.get(&c) }

// AffectsPeers reports whether a change of the setting can make a difference to a peer. If it cannot, a running node
// keeps its connections through the change.
func (k Key) AffectsPeers() bool { return !k.local }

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
func (k Key) ParseItems(typed string) ([]string, error) {
	c, err := Default().With(Setting{k.Name, typed})
	return k.Items(c), err
}

// Default returns the settings of a node that has no config.toml.
func Default() Config {
	var c Config
	for _, k := range allKeys {
		if k.preset == "" {
			continue
		}
		if err := k.set(&c, k.preset); err != nil {
			panic(fmt.Errorf("the default of %s: %w", k.Name, err)) // The defaults are constants.
		}
	}
	return c
}

// IdleWarnings returns a warning for each setting that differs from its default, but has no effect because of others.
func IdleWarnings(c Config) (warnings []string) {
	for _, k := range c.Differences(Default()) {
		if k.noEffect == nil {
			continue
		}
		if when := k.noEffect(c); when != "" {
			warnings = append(warnings, k.Name+" has no effect "+when)
		}
	}
	return warnings
}
