package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// value says how a setting's field of Config is printed, parsed and checked.
type value struct {
	Takes string // Takes describes the allowed values in words.

	shape shape
	get   func(*Config) string
	set   func(c *Config, typed string) error
	items func(*Config) []string // It is nil unless the setting is a list.
}

// shape is how a setting's value is written in TOML.
type shape uint8

const (
	quoted shape = iota
	bare         // a number, true or false
	texts        // a list of strings
	tables       // a list of tables
)

// textValue is any text that check accepts. check may be nil.
func textValue(field func(*Config) *string, takes string, check func(string) error) value {
	return value{
		Takes: takes,
		shape: quoted,
		get:   func(c *Config) string { return *field(c) },
		set: func(c *Config, typed string) error {
			*field(c) = typed
			if check == nil {
				return nil
			}
			return check(typed)
		},
	}
}

// choiceValue is one of a few words, in any letter case.
func choiceValue(field func(*Config) *string, choices ...string) value {
	last := len(choices) - 1
	takes := strings.Join(choices[:last], ", ") + " or " + choices[last]
	return value{
		Takes: takes,
		shape: quoted,
		get:   func(c *Config) string { return *field(c) },
		set: func(c *Config, typed string) error {
			*field(c) = strings.ToLower(typed)
			if !slices.Contains(choices, *field(c)) {
				return fmt.Errorf("%q is not a choice; give %s", typed, takes)
			}
			return nil
		},
	}
}

func boolValue(field func(*Config) *bool) value {
	return value{
		Takes: "true or false",
		shape: bare,
		get:   func(c *Config) string { return strconv.FormatBool(*field(c)) },
		set: func(c *Config, typed string) (err error) {
			*field(c), err = strconv.ParseBool(strings.ToLower(typed))
			if err != nil {
				return fmt.Errorf("%q is not a choice; give true or false", typed)
			}
			return nil
		},
	}
}

// countValue is a whole number of 1 or more.
func countValue(field func(*Config) *int) value {
	return value{
		Takes: "a whole number",
		shape: bare,
		get:   func(c *Config) string { return strconv.Itoa(*field(c)) },
		set: func(c *Config, typed string) (err error) {
			*field(c), err = strconv.Atoi(typed)
			if err != nil || *field(c) < 1 {
				return fmt.Errorf("%q is not a whole number of 1 or more", typed)
			}
			return nil
		},
	}
}

func durationValue(field func(*Config) *Duration) value {
	return value{
		Takes: "a duration",
		shape: quoted,
		get:   func(c *Config) string { return field(c).String() },
		set:   func(c *Config, typed string) error { return field(c).UnmarshalText([]byte(typed)) },
	}
}

func sizeValue(field func(*Config) *Size) value {
	return value{
		Takes: "a size",
		shape: quoted,
		get:   func(c *Config) string { return field(c).String() },
		set:   func(c *Config, typed string) error { return field(c).UnmarshalText([]byte(typed)) },
	}
}

// memoryLimitValue is the size of something that is kept in memory in one piece, which may be 2 GiB at most.
func memoryLimitValue(field func(*Config) *Size) value {
	const largest = 2 << 30
	v := sizeValue(field)
	v.set = func(c *Config, typed string) error {
		if err := field(c).UnmarshalText([]byte(typed)); err != nil || field(c).Bytes > largest {
			return fmt.Errorf("%q is not a size such as 256 MiB or 1.5 GB, from 1 B to 2 GiB", typed)
		}
		return nil
	}
	return v
}
