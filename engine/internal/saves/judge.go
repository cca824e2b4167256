package saves

import (
	"errors"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/logfile"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// ErrLog is the answer for a file that is named like a log and reads as one.
var ErrLog = errors.New("it is left out as a log, being plain text in no save format; the include setting changes that")

// judge says what content would be in one slot. It changes no file and no record.
type judge struct {
	name     string
	record   history.Record
	settings *settings.Settings
	history  History
	clock    envelope.Clock
	warn     func(error)

	askDecoder CutShortFunc
	answer     *decoderAnswer
}

func (t *txn) judge() judge {
	return judge{t.name, t.record(), t.settings, t.History, t.Clock, t.warn, t.CutShort, &t.entry.decoderAnswer}
}

// verdict says what a file in the slot is, and whether it is complete.
func (j judge) verdict(data []byte) format.Verdict {
	good, disk := j.record.Good, j.record.Disk
	past := format.Past{Good: j.earlier(good.Hash, good.Size), Kind: good.Kind}
	if disk.Damage != "" {
		past.Damaged = j.earlier(disk.Hash, disk.Stamp.Size)
	}
	verdict := format.CheckAfter(data, j.settings.Layers, past)
	if verdict.Proof != format.Broken && !verdict.Blank && j.cutShort(data) {
		verdict.Proof, verdict.Cause = format.Broken, cutByDecoder
	}
	return verdict
}

// earlier returns content of the slot's history, which is loaded only if a verdict depends on it.
func (j judge) earlier(hash envelope.Hash, size int64) format.Earlier {
	if hash.IsZero() {
		return format.Earlier{}
	}
	load := func() []byte {
		data, err := j.history.Load(j.name, hash)
		if !errors.Is(err, history.ErrNotFound) { // a damaged version may have been pruned
			j.warn(err)
		}
		return data
	}
	return format.Earlier{Size: size, Load: load}
}

// damagedInError reports whether the slot's file is recorded as damaged, though today's rule finds no fault in it.
// An earlier release called every file damaged that its parsers stopped in.
func (j judge) damagedInError(data []byte) bool {
	disk := j.record.Disk
	if disk.Damage == "" || disk.Shrunk || format.BlamesOldTail(disk.Damage) {
		return false
	}
	return whole.Damage(j.record.Good, j.verdict(data)) == ""
}

// describe returns the version that a file found beside the slot, or displaced from it, would be.
func (j judge) describe(file slot.File) replica.Version {
	v := replica.Describe(file.Data, j.clock.Now()).Dated(time.Unix(0, file.Stamp.Modified))
	v.Origin = j.settings.Sync.Self
	if !j.settings.NeverDamaged(j.name) {
		v.Damage = whole.Damage(j.record.Good, j.verdict(file.Data))
	}
	return v
}

// isLog reports whether content under this slot's name is left out as a log.
func (j judge) isLog(data []byte) bool {
	return j.settings.Filter.MayBeLog(j.name) && logfile.Is(data, j.settings.Layers, j.record.Good.Kind)
}

// ReadingOf is what a version keeps of its verdict, so that its alert check need not decode it again.
func ReadingOf(v format.Verdict) history.Reading {
	gap := v.Proof == format.Unparsed || v.Cause != "" && !v.Locked
	return history.Reading{Kind: v.Kind(), Fields: v.Format != format.Binary && !gap, Gap: gap}
}
