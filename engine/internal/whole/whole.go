// Package whole is the whole-save rule: whether a file that has just been read may travel to a slot.
// It is a pure function of what was seen and for how long.
package whole

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"savescope/engine/format"
	"savescope/engine/history"
)

// The rule's periods.
const (
	ShortQuiet  = 300 * time.Millisecond // for a file that cannot prove itself complete
	LongQuiet   = 5 * time.Second        // the same, while a writer has it open or after it shrank by more than half
	DamageQuiet = 3 * time.Second        // until a broken file is damaged
	NeverQuiet  = 30 * time.Second       // until a file that keeps changing is taken as it is
	Absence     = 2 * time.Second        // until a file that is not there is missing
)

// minCutSize is the size below which a file is a flag or a word, whose length says nothing.
const minCutSize = 64

// Observation is one reading of a file.
type Observation struct {
	format.Verdict
	Size         int64
	Writer       bool          // a program has it open for writing
	Unsteady     bool          // it changed while it was read
	Quiet        time.Duration // since it last changed
	Waited       time.Duration // since it first differed from the recorded version
	NeverDamaged bool          // the user has said that this slot is never damaged
	MayShrink    bool          // it is a new game, or the save after one that counted as damaged for its size
}

// Decision is what to do with a file.
type Decision struct {
	Wait   time.Duration // if positive, it is being written: check again this much later
	Why    string        // what is being waited for
	Damage string        // with no Wait: record it, but as damaged
	Shrunk bool          // its size is the only sign of that damage
}

// Decide decides on a file, given the last good one in its slot.
func Decide(last history.Shape, s Observation) Decision {
	if damage := Damage(last, s.Verdict); damage != "" && !s.NeverDamaged {
		if s.Quiet < DamageQuiet {
			return Decision{Wait: DamageQuiet - s.Quiet, Why: damage}
		}
		return Decision{Damage: damage}
	}
	// Where the game's last save had more after its JSON, such as a checksum, the JSON's end is not the file's.
	// Nor is the end of a text after its length, which may be only the first field of what the game writes.
	fresh := last.Kind != s.Kind() && (!s.StatesLength() || last.Hash.IsZero())
	if s.Proof == format.Whole && !s.Unsteady && (last.Proved || fresh) {
		return Decision{}
	}
	need, why := ShortQuiet, "waiting for it to be quiet"
	switch {
	case s.Writer:
		need, why = LongQuiet, "the game has it open"
	case s.Size*2 < last.Size:
		need, why = LongQuiet, "it shrank by more than half"
	}
	if wait := min(need-s.Quiet, NeverQuiet-s.Waited); wait > 0 {
		return Decision{Wait: wait, Why: why}
	}
	if s.Size*4 < last.Size && last.Size >= minCutSize && !s.MayShrink && !s.NeverDamaged {
		from, to := humanize.Bytes(uint64(last.Size)), humanize.Bytes(uint64(s.Size))
		damage := fmt.Sprintf("it fell from %s to %s, so it may have been cut short", from, to)
		return Decision{Damage: damage, Shrunk: true}
	}
	return Decision{}
}

// Damage says why a file is broken, or returns "".
func Damage(last history.Shape, v format.Verdict) string {
	cause := v.BrokenAs(last.Kind, last.Proved)
	isPrefix := len(v.Start) < len(last.Start) && strings.HasPrefix(last.Start, v.Start)
	switch {
	case v.Proof == format.Broken:
		return v.Cause
	case cause != "":
		return cause
	case v.Blank && !last.Hash.IsZero() && !last.Blank:
		return "it is empty or all zeros"
	case last.Proved && v.Proof != format.Whole && isPrefix:
		return fmt.Sprintf("it ends early at byte %d", len(v.Start)/2) // too early to show its signature
	}
	return ""
}
