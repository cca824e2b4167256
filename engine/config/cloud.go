package config

import (
	"fmt"
	"strings"

	"savescope/engine/cloud"
)

// cloudTable is the one table of config.toml whose members are settings of their own.
const cloudTable = "cloud"

// cloudValue is a member of that table. It is checked without the others, so that they can be set one at a time.
func cloudValue(field func(*cloud.Config) *string, takes string) value {
	check := func(typed string) error {
		var alone cloud.Config
		*field(&alone) = typed
		return alone.Check()
	}
	return textValue(func(c *Config) *string { return field(&c.Cloud) }, takes, check)
}

// flattenCloud gives the table's members their dotted names.
func flattenCloud(values map[string]any) {
	for heading, value := range values {
		table, ok := value.(map[string]any)
		if !ok || !strings.EqualFold(heading, cloudTable) {
			continue
		}
		delete(values, heading)
		for name, value := range table {
			values[cloudTable+"."+name] = value
		}
	}
}

// findKeyInFile is FindKey, with a better error for a setting that was written under the [cloud] line by mistake.
func findKeyInFile(name string) (Key, error) {
	k, err := FindKey(name)
	if member, ok := strings.CutPrefix(name, cloudTable+"."); ok && err != nil {
		if above, unknown := FindKey(member); unknown == nil {
			err = fmt.Errorf("%s must stand above the [%s] line", above.Name, cloudTable)
		}
	}
	return k, err
}
