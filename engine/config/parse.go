package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"savescope/engine/internal/tomledit"
)

// parseConfig reads the text of config.toml. Each value is checked in the same way as one that is typed.
func parseConfig(text string) (Config, error) {
	c := Default()
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		return c, describeTOML(text, err)
	}
	flattenCloud(values)
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		k, err := findKeyInFile(name)
		typed, ok := k.asTyped(values[name])
		switch {
		case err != nil:
		case seen[k.Name]:
			err = fmt.Errorf("%s is set twice", k.Name)
		case !ok:
			err = fmt.Errorf("%s takes %s", k.Name, k.Takes)
		default:
			c, err = c.With(Setting{name, typed})
		}
		seen[k.Name] = true
		if err == nil {
			continue
		}
		doc := tomledit.Parse(text)
		line := doc.Line(tomledit.Fold(name))
		if list, ok := values[name].([]any); ok && k.shape == tables {
			line = lineOfBadTable(doc, k, list)
		}
		if line > 0 {
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return c, err
	}
	return c, nil
}

// lineOfBadTable finds the table in a list that a setting does not take.
func lineOfBadTable(doc *tomledit.Document, k Key, list []any) int {
	for i, table := range list {
		if _, err := k.ParseItems(inlineTOML(table)); err != nil {
			bad, _ := errors.AsType[unknownMemberError](err)
			return doc.MemberLine(k.Name, i, tomledit.Fold(bad.member))
		}
	}
	return doc.Line(k.Name)
}

// asTyped returns a value that was read from TOML as it would be typed, or false if it has the wrong shape.
func (k Key) asTyped(value any) (string, bool) {
	switch value := value.(type) {
	case string, bool, int64, float64:
		return fmt.Sprint(value), true
	case map[string]any:
		return inlineTOML(value), k.shape == tables
	case []any:
		list := make([]string, len(value))
		for i, item := range value {
			text, ok := item.(string)
			if !ok {
				_, table := item.(map[string]any)
				return inlineTOML(value), table && k.shape == tables
			}
			list[i] = text
		}
		return FormatList(list), k.IsList()
	}
	return "", false
}
