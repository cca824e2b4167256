package inspect_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
)

// slotVersions is a node with one slot, which has had each of these contents.
type slotVersions []string

func (slotVersions) Status(string) (api.Status, error) { return api.Status{}, nil }
func (slotVersions) Config() (config.Config, error)    { return config.Default(), nil }

func (s slotVersions) History(string) (h api.History, _ error) {
	for i := range s {
		h.Versions = append(h.Versions, api.Version{Version: i + 1, InSlot: true})
	}
	return h, nil
}

func (s slotVersions) Content(source api.Source) ([]byte, error) {
	number, err := strconv.Atoi(source.Version)
	if err != nil {
		return nil, err
	}
	return []byte(s[number-1]), nil
}

func traceHP(versions ...string) (changed []bool, err error) {
	reader := inspect.Reader{Node: slotVersions(versions), Keys: new(inspect.Keyring)}
	err = reader.TraceChanges("a", "hp", func(step inspect.Step) error {
		changed = append(changed, step.Changed)
		return nil
	})
	return changed, err
}

func TestAChangeIsCountedFromTheLastReadableVersion(t *testing.T) {
	changed, err := traceHP(`{"mp":1}`, `{"hp":1}`, "\x01\x02\xff", `{"hp":1}`, `{"hp":2}`, `{"mp":1}`)
	if want := []bool{false, true, false, false, true, true}; err != nil || !slices.Equal(changed, want) {
		t.Errorf("got %v (%v), want %v", changed, err, want)
	}
}

func TestNoVersionIsVisitedIfNoneHasTheField(t *testing.T) {
	changed, err := traceHP(`{"mp":1}`, `{"mp":2}`)
	if len(changed) > 0 || !strings.Contains(fmt.Sprint(err), "no version of a has that field; in @2") {
		t.Errorf("got %v, %v", changed, err)
	}
}

func (slotVersions) SetVersion(api.Source) (api.SetVersion, error) { return api.SetVersion{}, nil }
