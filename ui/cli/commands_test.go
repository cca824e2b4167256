package cli

import (
	"reflect"
	"testing"
)

// A row of the table that leaves out a part still compiles, and would fail only when the command uses that part.
func TestEveryCommandIsGivenTheParts(t *testing.T) {
	out := console{out: &printer{}, log: &printer{}}
	screen, groups := commandTable(out, &passwords{}, &decoderFlags{}, &nodeFinder{moves: &moveTracker{}}, nil)
	commands := []command{screen}
	for _, group := range groups {
		for _, cmd := range group.commands {
			if cloud, ok := cmd.(*cloudCommand); ok {
				commands = append(commands, cloud.list, cloud.get)
			}
			commands = append(commands, cmd)
		}
	}
	for _, cmd := range commands {
		name := cmd.define().Name()
		for field, value := range reflect.ValueOf(cmd).Elem().Fields() {
			isPart := field.Type.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[console]()
			if isPart && value.IsZero() {
				t.Errorf("%s is not given %s", name, field.Name)
			}
		}
	}
}
