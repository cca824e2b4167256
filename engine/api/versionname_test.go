package api

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"savescope/engine/envelope"
)

func TestFindTakesEveryNameOfAVersion(t *testing.T) {
	h := History{Slot: "a.sav"}
	add := func(number int, content, label string) envelope.Hash {
		saved := time.Date(2020, 3, number, 12, 0, 0, 0, time.UTC)
		v := Version{Version: number, Label: label, SHA256: envelope.Sum([]byte(content)), InSlot: true}
		v.Time, v.Saved, v.Recorded = saved, saved, saved
		h.Versions = append(h.Versions, v)
		return v.SHA256
	}
	second := add(2, "b", "Before the Boss")
	add(3, "c", "4")
	add(5, "e", "twice")
	add(6, "f", "twice")
	add(7, "g", "same")
	add(8, "g", "same")
	add(9, "i", "now")
	add(10, "j", second.Short())
	add(11, "k", "TWICE")
	add(12, "l", "2024")
	add(13, "m", "-1")
	for ref, want := range map[string]string{
		"3": "3", "-0": "13", "-1": "12", "-10": "2", "label:-1": "13",
		"Before the Boss": "2", "before  the boss ": "2", "TWICE": "11", "same": "8", "now": "9", "2024": "12",
		second.Short(): "2", "label:" + second.Short(): "10", "label:4": "3",
		"2020-03-06T13:00Z": "6", "1s ago": "13",

		"-11": "its versions are @2 to @13", "-9223372036854775808": "its versions are @2 to @13",
		"4": "it was pruned, and the nearest are @3 and @5", "1": "its versions are @2 to @13",
		"twice": "is the label of @5, @6;", "2020-03-01": "no good save at 2020-03-01",
		"boss": `"2024", "-1"`, "label:": "has no version", "": "has no version",
	} {
		v, err := h.Find(ref)
		if _, notNumber := strconv.Atoi(want); notNumber != nil {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("@%s is @%d, %v; want an error with %s", ref, v.Version, err, want)
			}
		} else if err != nil || strconv.Itoa(v.Version) != want {
			t.Errorf("@%s is @%d, %v; want @%s", ref, v.Version, err, want)
		}
	}
}
