package whole

import (
	"testing"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
)

func TestRule(t *testing.T) {
	const s, ms = time.Second, time.Millisecond
	var (
		hash     = envelope.Hash{1}
		nothing  = history.Shape{}
		proved   = history.Shape{Hash: hash, Size: 100, Kind: "json", Proved: true}
		trailed  = history.Shape{Hash: hash, Size: 100, Kind: "json"} // it had bytes after its JSON
		unproved = history.Shape{Hash: hash, Size: 100, Kind: format.Binary}
		prefixed = history.Shape{Hash: hash, Size: 100, Kind: "length › json", Proved: true}
		wasBlank = history.Shape{Hash: hash, Kind: format.Binary, Blank: true}

		whole    = format.Verdict{Format: "json", Proof: format.Whole}
		stated   = format.Verdict{Format: "json", Layers: []string{"length"}, Proof: format.Whole}
		broken   = format.Verdict{Format: "json", Proof: format.Broken, Cause: "cut"}
		unparsed = format.Verdict{Format: "json", Proof: format.Unparsed, Cause: "garbled"}
		opaque   = format.Verdict{Format: format.Binary}
		locked   = format.Verdict{Format: format.Binary, Layers: []string{"aes"}, Cause: "no key"}
		blank    = format.Verdict{Format: format.Binary, Blank: true}
	)
	for name, c := range map[string]struct {
		last   history.Shape
		sight  Observation
		wait   time.Duration
		damage string
	}{
		"whole, at first sight":          {nothing, Observation{Verdict: whole}, 0, ""},
		"whole, though open and smaller": {proved, Observation{Verdict: whole, Size: 2, Writer: true}, 0, ""},
		"whole, in a new format":         {unproved, Observation{Verdict: whole, Size: 100}, 0, ""},
		"whole, but changing": {
			proved, Observation{Verdict: whole, Size: 100, Unsteady: true}, 300 * ms, "",
		},
		"whole, but for its trailer":     {trailed, Observation{Verdict: whole, Size: 96}, 300 * ms, ""},
		"a length, after another":        {prefixed, Observation{Verdict: stated, Size: 100}, 0, ""},
		"a length, perhaps of one field": {unproved, Observation{Verdict: stated, Size: 10}, 5 * s, ""},

		"opaque":           {unproved, Observation{Verdict: opaque, Size: 100, Quiet: 100 * ms}, 200 * ms, ""},
		"opaque and quiet": {unproved, Observation{Verdict: opaque, Size: 100, Quiet: 300 * ms}, 0, ""},
		"open":             {unproved, Observation{Verdict: opaque, Size: 100, Writer: true, Quiet: s}, 4 * s, ""},
		"open and quiet":   {unproved, Observation{Verdict: opaque, Size: 100, Writer: true, Quiet: 5 * s}, 0, ""},
		"shrunk by half":   {unproved, Observation{Verdict: opaque, Size: 50, Quiet: s}, 0, ""},
		"shrunk by more":   {unproved, Observation{Verdict: opaque, Size: 49, Quiet: s}, 4 * s, ""},
		"a quarter":        {unproved, Observation{Verdict: opaque, Size: 25, Quiet: 5 * s}, 0, ""},
		"under a quarter": {
			unproved, Observation{Verdict: opaque, Size: 24, Quiet: 5 * s}, 0,
			"it fell from 100 B to 24 B, so it may have been cut short",
		},
		"a word": {
			history.Shape{Hash: hash, Size: 63}, Observation{Verdict: opaque, Size: 1, Quiet: 5 * s}, 0, "",
		},
		"small, and expected": {
			unproved, Observation{Verdict: opaque, Size: 24, Quiet: 5 * s, MayShrink: true}, 0, "",
		},
		"small, but never held": {
			unproved, Observation{Verdict: opaque, Size: 24, Quiet: 5 * s, NeverDamaged: true}, 0, "",
		},
		"not yet never quiet": {
			unproved, Observation{Verdict: opaque, Size: 100, Writer: true, Waited: 29 * s}, s, "",
		},
		"never quiet": {
			unproved, Observation{Verdict: opaque, Size: 100, Writer: true, Waited: 30 * s}, 0, "",
		},
		"a change of format":     {proved, Observation{Verdict: opaque, Size: 100, Quiet: s}, 0, ""},
		"a missing key":          {proved, Observation{Verdict: locked, Size: 100, Quiet: s}, 0, ""},
		"broken":                 {proved, Observation{Verdict: broken, Quiet: s}, 2 * s, ""},
		"broken and quiet":       {proved, Observation{Verdict: broken, Quiet: 3 * s}, 0, "cut"},
		"broken at first sight":  {nothing, Observation{Verdict: broken, Quiet: 3 * s}, 0, "cut"},
		"broken and never quiet": {proved, Observation{Verdict: broken, Waited: time.Hour}, 3 * s, ""},
		"broken, but never held": {
			proved, Observation{Verdict: broken, Size: 90, Quiet: s, NeverDamaged: true}, 0, "",
		},
		"stops parsing":           {proved, Observation{Verdict: unparsed, Size: 100, Quiet: 300 * ms}, 0, ""},
		"stops parsing, just now": {proved, Observation{Verdict: unparsed, Size: 100}, 300 * ms, ""},
		"never did parse":         {trailed, Observation{Verdict: unparsed, Size: 100, Quiet: s}, 0, ""},
		"unparsed at first sight": {nothing, Observation{Verdict: unparsed, Size: 100, Quiet: s}, 0, ""},
		"turns blank": {
			unproved, Observation{Verdict: blank, Quiet: 3 * s}, 0, "it is empty or all zeros",
		},
		"blank at first sight":     {nothing, Observation{Verdict: blank, Quiet: s}, 0, ""},
		"blank, as it was before":  {wasBlank, Observation{Verdict: blank, Size: 8, Quiet: s}, 0, ""},
		"blank, never held, small": {unproved, Observation{Verdict: blank, Quiet: s, NeverDamaged: true}, 4 * s, ""},
	} {
		if got := Decide(c.last, c.sight); got.Wait != c.wait || got.Damage != c.damage ||
			(got.Why != "") != (c.wait > 0) {
			t.Errorf("%s: %+v, want a wait of %v and damage %q", name, got, c.wait, c.damage)
		}
	}
}
