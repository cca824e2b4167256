package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"savescope/engine/slot"
)

// ListEdit is a Setting that puts an item in a list, or takes it out. Unlike a whole new list, it cannot undo another
// change.
func ListEdit(key, item string, present bool) Setting {
	if present {
		return Setting{key + "+", item}
	}
	return Setting{key + "-", item}
}

func globsKey(name, help string, field func(*Config) *[]string) Key {
	return listKey(name, help, "a list of globs", field, func(list []string) error { return slot.Globs(list).Check() })
}

func listKey(name, help, takes string, field func(*Config) *[]string, check func([]string) error) Key {
	k := Key{Name: name, Help: help, Takes: takes, shape: texts}
	k.get = func(c *Config) string { return FormatList(*field(c)) }
	k.items = func(c *Config) []string { return slices.Clone(*field(c)) }
	k.set = func(c *Config, value string) (err error) {
		*field(c), err = parseList(value)
		if err != nil || check == nil {
			return err
		}
		return check(*field(c))
	}
	return k
}

// FormatList writes a list as the value of a Setting.
func FormatList(list []string) string {
	quoted := make([]string, len(list))
	for i, item := range list {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

var (
	startOfArray = regexp.MustCompile(`^\[\s*["'“‘\]]`)
	typedItem    = regexp.MustCompile(`(\{[^}]*\}|[^,])+`)
)

// parseList reads a TOML array, or items with commas between them. A comma inside a glob's braces stays.
func parseList(value string) ([]string, error) {
	var doc struct{ List []string }
	if startOfArray.MatchString(value) {
		text := "list = " + value
		if err := toml.Unmarshal([]byte(text), &doc); err != nil {
			return nil, notAList(value, `["a", "b"] or a,b`, oddCharacter(text, err))
		}
		return doc.List, nil
	}
	for _, item := range typedItem.FindAllString(value, -1) {
		if item = strings.TrimSpace(item); item != "" {
			doc.List = append(doc.List, item)
		}
	}
	return doc.List, nil
}

func notAList(value, example, cause string) error {
	if cause != "" {
		return errors.New(cause)
	}
	return fmt.Errorf("%s is not a list such as %s", value, example)
}

// tableError is a mistake in one table of a list.
type tableError struct {
	error
	member string // the key that is wrong, if it is one key
}

// tablesKey is a setting that is a list of TOML tables, typed inline.
func tablesKey[T Decoder | Alert | Pin](name, help, example string, field func(*Config) *[]T, check func(T) error) Key {
	k := Key{Name: name, Help: help, Takes: "a list such as " + example, shape: tables}
	k.get = func(c *Config) string { return FormatTables(*field(c)) }
	k.items = func(c *Config) (items []string) {
		for _, table := range *field(c) {
			items = append(items, inlineTOML(table))
		}
		return items
	}
	k.set = func(c *Config, value string) error {
		if !strings.HasPrefix(value, "[") {
			value = "[" + value + "]"
		}
		var doc struct{ List []T }
		text := "list = " + value
		err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc)
		if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
			path := unknown.Errors[0].Key()
			return unknownMember(name, path[len(path)-1], example)
		} else if err != nil {
			return notAList(value, example, oddCharacter(text, err))
		}
		for _, item := range doc.List {
			if err := check(item); err != nil {
				return fmt.Errorf("%w, as in %s", err, example)
			}
		}
		*field(c) = doc.List
		return nil
	}
	return k
}

func unknownMember(list, member, example string) error {
	if k, err := FindKey(member); err == nil {
		err := fmt.Errorf("%s is a setting of its own, and must stand above the first [[%s]] line", k.Name, list)
		return tableError{err, member}
	}
	return tableError{fmt.Errorf("there is no key %q; give a list such as %s", member, example), member}
}

// FormatTables writes decoders, alerts or pins as the value of a Setting.
func FormatTables[T Decoder | Alert | Pin](list []T) string {
	return inlineTOML(append([]T{}, list...))
}

// inlineTOML writes a value on one line.
func inlineTOML[T any](value T) string {
	var out strings.Builder
	if err := toml.NewEncoder(&out).SetTablesInline(true).Encode(struct{ V T }{value}); err != nil {
		return err.Error() // which no setting accepts
	}
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "V = "))
}
