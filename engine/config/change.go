package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Setting is a value for a key, as typed.
type Setting struct{ Key, Value string }

// SettingError is a key or a value that a Config does not accept.
type SettingError struct{ error }

// Unwrap returns the cause.
func (e SettingError) Unwrap() error { return e.error }

// ListEdit is a Setting that puts an item in a list, or takes it out. Unlike a whole new list, it cannot undo another
// change.
func ListEdit(key, item string, present bool) Setting {
	if present {
		return Setting{key + "+", item}
	}
	return Setting{key + "-", item}
}

// With returns the Config with some settings changed.
func (c Config) With(settings ...Setting) (Config, error) {
	for _, s := range settings {
		s, err := c.expandListEdit(s)
		if err != nil {
			return c, err
		}
		k, err := FindKey(s.Key)
		if err != nil {
			return c, err
		}
		if err := k.set(&c, strings.TrimSpace(s.Value)); err != nil {
			return c, SettingError{fmt.Errorf("%s: %w", k.Name, explainMisplacedSetting(k, err))}
		}
	}
	return c, nil
}

// explainMisplacedSetting rewords the error about an unknown key in a list's table, if that key is a setting.
// In TOML, a line that is added at the end of the file belongs to the last table.
func explainMisplacedSetting(list Key, err error) error {
	bad, ok := errors.AsType[unknownMemberError](err)
	if !ok {
		return err
	}
	if k, unknown := FindKey(bad.member); unknown == nil {
		const message = "%s is a setting of its own, and must stand above the first [[%s]] line"
		return unknownMemberError{fmt.Errorf(message, k.Name, list.Name), bad.member}
	}
	return err
}

// expandListEdit turns a ListEdit into the Setting for the whole list. It returns any other Setting as it is.
func (c Config) expandListEdit(s Setting) (Setting, error) {
	name := strings.TrimRight(s.Key, "+-")
	k, err := FindKey(name)
	if err != nil || name == s.Key || !k.IsList() {
		return s, nil //nolint:nilerr // With reports the key
	}
	given := []string{s.Value}
	if k.shape == tables {
		given, err = k.ParseItems(s.Value)
		if err != nil {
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
