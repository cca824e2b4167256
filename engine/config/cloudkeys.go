package config

import (
	"fmt"
	"strings"

	"savescope/engine/cloud"
)

// cloudTable is the one table of toml whose members are settings of their own.
const cloudTable = "cloud"

func cloudKey(name, help, takes string, field func(*cloud.Config) *string) Key {
	return textKey(cloudTable+"."+name, help, takes, func(c *Config) *string { return field(&c.Cloud) }, func(value string) error {
		var alone cloud.Config
		*field(&alone) = value
		return alone.Check()
	})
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

// findKeyInFile is FindKey, and tells a setting that slipped into the table from an unknown one.
func findKeyInFile(name string) (Key, error) {
	k, err := FindKey(name)
	if member, ok := strings.CutPrefix(name, cloudTable+"."); ok && err != nil {
		if above, unknown := FindKey(member); unknown == nil {
			err = fmt.Errorf("%s must stand above the [%s] line", above.Name, cloudTable)
		}
	}
	return k, err
}
