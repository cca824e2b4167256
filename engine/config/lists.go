package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"savescope/engine/query/condition"
	"savescope/engine/slot"
)

func globsValue(field func(*Config) *[]string) value {
	return listValue(field, "a list of globs", func(list []string) error { return slot.Globs(list).Check() })
}

// listValue is a list of texts that check accepts. check may be nil.
func listValue(field func(*Config) *[]string, takes string, check func([]string) error) value {
	v := value{Takes: takes, shape: texts}
	v.get = func(c *Config) string { return FormatList(*field(c)) }
	v.items = func(c *Config) []string { return slices.Clone(*field(c)) }
	v.set = func(c *Config, typed string) (err error) {
		*field(c), err = parseList(typed)
		if err != nil || check == nil {
			return err
		}
		return check(*field(c))
	}
	return v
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
func parseList(typed string) ([]string, error) {
	var doc struct{ List []string }
	if startOfArray.MatchString(typed) {
		text := "list = " + typed
		if err := toml.Unmarshal([]byte(text), &doc); err != nil {
			return nil, notAList(typed, `["a", "b"] or a,b`, oddCharacter(text, err))
		}
		return doc.List, nil
	}
	for _, item := range typedItem.FindAllString(typed, -1) {
		if item = strings.TrimSpace(item); item != "" {
			doc.List = append(doc.List, item)
		}
	}
	return doc.List, nil
}

func notAList(typed, example, cause string) error {
	if cause != "" {
		return errors.New(cause)
	}
	return fmt.Errorf("%s is not a list such as %s", typed, example)
}

// unknownMemberError is a key that the tables of a list do not have.
type unknownMemberError struct {
	error
	member string
}

// tablesValue is a list of TOML tables, typed inline.
func tablesValue[T Decoder | Alert | Pin](field func(*Config) *[]T, example string, check func(T) error) value {
	v := value{Takes: "a list such as " + example, shape: tables}
	v.get = func(c *Config) string { return FormatTables(*field(c)) }
	v.items = func(c *Config) (items []string) {
		for _, table := range *field(c) {
			items = append(items, inlineTOML(table))
		}
		return items
	}
	v.set = func(c *Config, typed string) error {
		if !strings.HasPrefix(typed, "[") {
			typed = "[" + typed + "]"
		}
		var doc struct{ List []T }
		text := "list = " + typed
		err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc)
		if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
			path := unknown.Errors[0].Key()
			member := path[len(path)-1]
			return unknownMemberError{fmt.Errorf("there is no key %q; give a list such as %s", member, example), member}
		} else if err != nil {
			return notAList(typed, example, oddCharacter(text, err))
		}
		for _, item := range doc.List {
			err := check(item)
			if _, hasHint := errors.AsType[*condition.SyntaxError](err); hasHint {
				return err
			} else if err != nil {
				return fmt.Errorf("%w, as in %s", err, example)
			}
		}
		*field(c) = doc.List
		return nil
	}
	return v
}

// FormatTables writes decoders, alerts or pins as the value of a Setting.
func FormatTables[T Decoder | Alert | Pin](list []T) string {
	return inlineTOML(append([]T{}, list...))
}

// inlineTOML writes a value on one line.
func inlineTOML[T any](v T) string {
	var out strings.Builder
	if err := toml.NewEncoder(&out).SetTablesInline(true).Encode(struct{ V T }{v}); err != nil {
		return err.Error() // No setting accepts this text.
	}
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "V = "))
}
