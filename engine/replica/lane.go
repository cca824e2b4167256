package replica

import (
	"slices"
	"time"

	"savescope/engine/envelope"
)

const (
	answerTimeout = 30 * time.Second // after a version has left, until it is sent again
	firstRetry    = 500 * time.Millisecond
	lastRetry     = 10 * time.Second
	marksKept     = maxRivals + 4*maxEvidence
)

// lane is what the Manager knows about one slot on one link, and decides what to send there next.
// One version is in flight at a time, so the base of a diff is always one that the peer confirmed.
// It is a state machine: the session gives it the time and does the sending.
type lane struct {
	known    []Version       // good versions that the peer holds; none is an ancestor of another
	evidence []envelope.Hash // damaged versions that it holds
	refused  []envelope.Hash // versions that it will not take
	base     envelope.Hash   // content that the peer holds, and we may; zero when there is none
	baseData []byte          // that content, when there is no Store to load it from

	flight    *flight
	doubted   *flight // one whose Ack does not show that the peer still holds it
	force     bool    // the head is to go in full, whatever the peer holds
	noBase    bool    // the next version is to go in full
	diffed    bool    // the peer has had a diff since its last snapshot
	asked     bool    // a resync asked the peer for a snapshot, and it has one to give
	listed    bool    // the peer's latest index had the slot
	lastSent  time.Time
	notBefore time.Time
	backoff   time.Duration
	lastNack  string
	misses    int // layered diffs in a row that the peer could not rebuild

	untaken *flight // the last payload that the peer was sent and could not take; it is offered again without that
	wary    bool    // the peer refused the last version, so the next is offered before it is sent

	toldDamage    *string // for a collector: what it was last told of damage to the slot's file
	tellingDamage bool

	shipped int  // for a collector: the number of the last version in history that has had its turn
	resumed bool // and that has been worked out

	newToPeer bool // the collector had no good version of the slot when the link began

	queued bool
	timer  *time.Timer
}

// form is how a version is sent.
type form uint8

const (
	formAnnounce form = iota
	formDiff          // or a snapshot, if that turns out nearly as small
	formSnapshot
)

type flight struct {
	version  Version
	form     form
	forced   bool // an operator insisted on it
	number   int  // in history, if it is from the backlog
	gift     bool // it is a collector's explicit send
	sequence uint64
	started  time.Time
	sent     envelope.Type
	layered  bool
	bytes    int       // of payload
	left     time.Time // when it was encoded
	data     []byte    // kept for baseData

	offer       bool // it goes without its payload, which the peer has or may not want
	historyOnly bool // it is a good version that must not reach the peer's slot
}

// due returns what the peer lacks, if anything. Rivals travel only where there can be conflicts.
func (l *lane) due(s State, rivals bool) (flight, bool) {
	if l.force && s.Head.Exists() && !s.Head.Deleted {
		return flight{version: s.Head, form: formSnapshot, forced: true}, true
	}
	if !rivals {
		s.Rivals = nil
	}
	for _, v := range slices.Concat(s.good(), s.Evidence) {
		if l.lacks(v) {
			return flight{version: v, form: l.formFor(v)}, true
		}
	}
	return flight{}, false
}

// lacks reports whether the peer has neither got a version nor refused it.
func (l *lane) lacks(v Version) bool {
	has := l.knows(v)
	if v.Damage != "" {
		has = slices.Contains(l.evidence, v.Hash)
	}
	return !has && !slices.Contains(l.refused, v.Hash)
}

func (l *lane) knows(v Version) bool {
	return slices.ContainsFunc(l.known, func(known Version) bool { return known.accountsFor(v) })
}

func (l *lane) formFor(v Version) form {
	switch {
	case v.Deleted, !l.noBase && holds(l.known, v.Hash):
		return formAnnounce
	case l.noBase, l.base.IsZero():
		return formSnapshot
	}
	return formDiff
}

// offersFirst reports whether f is to go without its payload.
func (l *lane) offersFirst(f flight) bool {
	return f.form != formAnnounce && (l.wary || l.untaken != nil && l.untaken.version.Hash == f.version.Hash)
}

// earliest returns when f may leave. The interval holds back no operator, no backlog, and no snapshot that a Nack asked for.
func (l *lane) earliest(f flight, interval time.Duration) time.Time {
	if next := l.lastSent.Add(interval); !f.forced && !f.gift && f.number == 0 && !l.noBase && next.After(l.notBefore) {
		return next
	}
	return l.notBefore
}

// note records that the peer holds a version.
func (l *lane) note(v Version) {
	if v.Damage != "" {
		l.noteEvidence(v.Hash)
	} else if !l.knows(v) {
		l.known = last(append(slices.DeleteFunc(l.known, v.accountsFor), Version{Hash: v.Hash, Vector: v.Vector}), marksKept)
	}
}

func (l *lane) noteEvidence(hash envelope.Hash) {
	l.evidence = last(append(l.evidence, hash), marksKept)
}

// share records that both ends hold a version.
func (l *lane) share(v Version, data []byte) {
	l.note(v)
	if v.Damage == "" && !v.Deleted && (data != nil || v.Hash != l.base) {
		l.base, l.baseData = v.Hash, data
	}
}

// doubt has our versions shown to the peer again. An Ack that is on its way may be from before it lost them.
func (l *lane) doubt() {
	l.known, l.doubted = nil, l.flight
}

func (l *lane) acked(f flight) {
	l.noBase, l.backoff, l.shipped = false, 0, max(l.shipped, f.number)
	l.untaken, l.wary = nil, false
	if f.gift || l.doubted == l.flight {
		return
	}
	if l.share(f.version, f.data); f.layered {
		l.misses = 0
	}
	if f.version.Damage == "" && f.sent != envelope.Custom {
		l.diffed = f.sent == envelope.Diff
	}
}

func (l *lane) nacked(f flight, reason envelope.Reason, note string, now time.Time) {
	l.force = l.force || f.forced && !f.gift
	l.untaken, l.wary = nil, reason == envelope.ReasonRefused
	if reason == envelope.ReasonResend && f.offer {
		return
	}
	l.lastNack = note
	switch {
	case reason == envelope.ReasonRefused:
		l.refused = last(append(l.refused, f.version.Hash), marksKept)
		l.force = l.force && !f.forced
	case (reason == envelope.ReasonBase || reason == envelope.ReasonCorrupt) && f.sent != envelope.Snapshot && !f.version.Deleted:
		if l.noBase = true; f.layered && reason == envelope.ReasonCorrupt {
			l.misses++
		}
	default:
		l.backoff = min(max(2*l.backoff, firstRetry), lastRetry)
		l.notBefore = now.Add(l.backoff)
		if f.form != formAnnounce && reason != envelope.ReasonBase && reason != envelope.ReasonCorrupt {
			l.untaken = &flight{version: f.version, sent: f.sent, layered: f.layered}
		}
	}
}

// forget drops all that is believed about the peer's copy.
func (l *lane) forget() {
	l.known, l.evidence, l.refused, l.base, l.baseData = nil, nil, nil, envelope.Hash{}, nil
	l.notBefore, l.misses, l.listed = time.Time{}, 0, false
	l.untaken, l.wary = nil, false
}
