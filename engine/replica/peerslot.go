package replica

import (
	"slices"
	"time"

	"savescope/engine/envelope"
)

const (
	answerTimeout      = 30 * time.Second // after a version has left, until it is sent again
	firstRetry         = 500 * time.Millisecond
	lastRetry          = 10 * time.Second
	versionsRemembered = maxRivals + 4*maxEvidence
)

// peerSlot is what the Manager knows about one slot on one link, and decides what to send there next.
// One version travels at a time, so the base of a diff is always one that the peer confirmed.
// It is a state machine: the outbox gives it the time and does the sending.
type peerSlot struct {
	known    []Version       // good versions that the peer has; none is an ancestor of another
	evidence []envelope.Hash // damaged versions that it has
	refused  []envelope.Hash // versions that it will not take
	base     envelope.Hash   // content that the peer has, and we may; zero when there is none
	baseData []byte          // that content, when there is no Store to load it from

	transfer      *transfer // the version that is on its way, or nil
	staleAck      *transfer // one whose Ack does not show that the peer still has it
	force         bool      // the head is to go in full, whatever the peer has
	noBase        bool      // the next version is to go in full
	diffed        bool      // the peer has had a diff since its last snapshot
	snapshotAsked bool      // a resync asked the peer for a snapshot, and it has one to give
	listed        bool      // the peer's latest index had the slot
	staleIndex    bool      // the index that is awaited may be from before the peer lost its ancestry
	lastSent      time.Time
	notBefore     time.Time
	backoff       time.Duration
	lastNack      string
	misses        int // layered diffs in a row that the peer could not rebuild

	notKept    *transfer // the last payload that the peer was sent and could not take; it is offered again without that
	offerFirst bool      // the peer refused the last version, so the next is offered before it is sent

	reportedDamage  *string // for a collector: what it was last told of damage to the slot's file
	reportingDamage bool

	backlogSent int  // for a collector: the number of the last version in history that has had its turn
	resumed     bool // backlogSent has been worked out

	newToPeer bool // the collector had no good version of the slot when the link began
	// pastApart says that a past version of its set is for the collector's history alone. The other files of that save
	// would be a mix without it, so the whole past of the set is.
	pastApart bool

	delivery    *delivery // the save of its set that is on its way, or nil
	stage       *transfer // the content that the peer needs for that
	inPeersSet  bool      // the peer has it in a set, though this node may not
	refusedSend int64     // the Saved of a collector's set that the tester could not store
	skipBacklog bool      // a past save of its set was refused, so the later ones cannot follow from it

	queued bool // it waits for a place in its window
	timer  *time.Timer
}

// form is how a version is sent.
type form uint8

const (
	formAnnounce form = iota
	formDiff          // or a snapshot, if that turns out nearly as small
	formSnapshot
)

// transfer is one version on its way to one peer.
type transfer struct {
	version  Version
	form     form
	forced   bool // an operator insisted on it
	number   int  // in history, if it is from the backlog
	direct   bool // it is a collector's explicit send
	sequence uint64
	started  time.Time
	sent     envelope.Type
	layered  bool
	bytes    int       // of payload
	encoded  time.Time // when it was encoded
	data     []byte    // kept for baseData

	offer       bool // it goes without its payload, which the peer has or may not want
	unanswered  bool // its payload may never have arrived
	historyOnly bool // it is a good version that must not reach the peer's slot

	beforeList bool      // a list waits for it
	followsUp  bool      // it is a list that diff_interval does not delay
	inSet      bool      // it can go only as part of its set
	list       *fileList // it is a set's file list, and has no version
	staged     bool      // it is a content for such a list
}

// due returns what the peer lacks, if anything. Rivals travel only where there can be conflicts.
func (p *peerSlot) due(s State, rivals bool) (transfer, bool) {
	if p.force && s.Head.Deleted { // The peer waits for a snapshot, and has to hear that there is none now.
		return transfer{version: s.Head, form: formAnnounce, forced: true}, true
	}
	if p.force && s.Head.Exists() {
		return transfer{version: s.Head, form: formSnapshot, forced: true}, true
	}
	if !rivals {
		s.Rivals = nil
	}
	for _, v := range slices.Concat(s.good(), s.Evidence) {
		if p.lacks(v) {
			return transfer{version: v, form: p.formFor(v)}, true
		}
	}
	return transfer{}, false
}

// lacks reports whether the peer has neither got a version nor refused it.
func (p *peerSlot) lacks(v Version) bool {
	has := p.has(v)
	if v.Damage != "" {
		has = slices.Contains(p.evidence, v.Hash)
	}
	return !has && !slices.Contains(p.refused, v.Hash)
}

func (p *peerSlot) has(v Version) bool {
	return slices.ContainsFunc(p.known, func(known Version) bool { return known.accountsFor(v) })
}

func (p *peerSlot) formFor(v Version) form {
	switch {
	case v.Deleted, !p.noBase && containsHash(p.known, v.Hash):
		return formAnnounce
	case p.noBase, p.base.IsZero():
		return formSnapshot
	}
	return formDiff
}

// offersFirst reports whether t is to go without its payload.
func (p *peerSlot) offersFirst(t transfer) bool {
	return t.form != formAnnounce && (p.offerFirst || p.notKept != nil && p.notKept.version.Hash == t.version.Hash)
}

// earliest returns when t may leave. The interval delays no operator, no backlog, and no snapshot that a Nack asked
// for.
func (p *peerSlot) earliest(t transfer, interval time.Duration) time.Time {
	if next := p.lastSent.Add(interval); !t.forced && !t.direct && t.number == 0 && !p.noBase &&
		!t.staged && !t.followsUp && next.After(p.notBefore) {
		return next
	}
	return p.notBefore
}

// noteKnown records that the peer has a version.
func (p *peerSlot) noteKnown(v Version) {
	if v.Damage != "" {
		p.noteEvidence(v.Hash)
	} else if !p.has(v) {
		p.known = last(append(slices.DeleteFunc(p.known, v.accountsFor), Version{Hash: v.Hash, Vector: v.Vector}),
			versionsRemembered)
	}
}

func (p *peerSlot) noteEvidence(hash envelope.Hash) {
	p.evidence = last(append(p.evidence, hash), versionsRemembered)
}

// noteShared records that both ends have a version.
func (p *peerSlot) noteShared(v Version, data []byte) {
	p.noteKnown(v)
	if v.Damage == "" && !v.Deleted && (data != nil || v.Hash != p.base) {
		p.base, p.baseData = v.Hash, data
	}
}

// forgetVersions has our versions shown to the peer again. An Ack that is on its way may be from before it lost them.
func (p *peerSlot) forgetVersions() {
	p.known, p.staleAck = nil, p.transfer
	if p.delivery != nil {
		p.delivery.staleAck = true
	}
}

// answered takes the Ack or the Nack for a transfer.
func (p *peerSlot) answered(t transfer, answer envelope.Envelope, now time.Time) {
	if answer.Type == envelope.Ack {
		p.acked(t)
	} else {
		p.nacked(t, answer.Reason, answer.Note, now)
	}
	if answer.Note == inSideNote && !t.forced && !t.beforeList && !p.inPeersSet {
		p.inPeersSet, p.known = true, nil
	}
}

func (p *peerSlot) acked(t transfer) {
	p.noBase, p.backoff, p.backlogSent = false, 0, max(p.backlogSent, t.number)
	p.notKept, p.offerFirst = nil, false
	if t.direct || p.staleAck == p.transfer {
		return
	}
	if t.staged {
		p.base = t.version.Hash
	} else {
		p.noteShared(t.version, t.data)
	}
	if t.layered {
		p.misses = 0
	}
	if t.version.Damage == "" && t.sent != envelope.Custom {
		p.diffed = t.sent == envelope.Diff
	}
}

func (p *peerSlot) nacked(t transfer, reason envelope.Reason, note string, now time.Time) {
	p.force = p.force || t.forced && !t.direct
	p.notKept, p.offerFirst = nil, reason == envelope.ReasonRefused
	if reason == envelope.ReasonResend && t.offer {
		return
	}
	if reason == envelope.ReasonSet && (!p.inPeersSet || p.has(t.version)) {
		p.inPeersSet, p.known = true, nil // Only a version that the peer lacks goes as a list.
		return
	}
	p.lastNack = note
	switch {
	case reason == envelope.ReasonRefused:
		p.refused = last(append(p.refused, t.version.Hash), versionsRemembered)
		p.force = p.force && !t.forced
	case (reason == envelope.ReasonBase || reason == envelope.ReasonCorrupt) && t.sent != envelope.Snapshot &&
		!t.version.Deleted:
		p.noBase = true
		if t.layered && reason == envelope.ReasonCorrupt {
			p.misses++
		}
	default:
		p.backoff = min(max(2*p.backoff, firstRetry), lastRetry)
		p.notBefore = now.Add(p.backoff)
		arrived := t.form != formAnnounce && !t.unanswered
		if arrived && reason != envelope.ReasonBase && reason != envelope.ReasonCorrupt {
			p.notKept = &transfer{version: t.version, sent: t.sent, layered: t.layered}
		}
	}
}

// forget drops all that is believed about the peer's copy.
func (p *peerSlot) forget() {
	p.known, p.evidence, p.refused, p.base, p.baseData = nil, nil, nil, envelope.Hash{}, nil
	p.notBefore, p.misses, p.listed = time.Time{}, 0, false
	p.notKept, p.offerFirst, p.refusedSend = nil, false, 0
}

// failing returns why the slot's last transfer, or its set's, has to be tried again.
func (p *peerSlot) failing() (note string, failing bool) {
	if d := p.delivery; d != nil && d.problem != "" {
		return d.problem, true
	}
	return p.lastNack, p.backoff > 0
}

// start notes that a version is about to leave.
func (p *peerSlot) start(t *transfer) {
	p.transfer, p.lastSent = t, t.started
	p.force = p.force && !t.forced
}

// noteEncoded records how a version goes. data is its content, if that has to be kept as a base.
func (p *peerSlot) noteEncoded(t *transfer, e envelope.Envelope, data []byte) {
	t.sent, t.layered, t.data = e.Type, e.Encoding == encodingLayered, data
	t.bytes, t.encoded = len(e.Payload), time.Now()
	if earlier := p.notKept; t.offer && earlier != nil { // The answer is to the payload that the peer still has.
		t.sent, t.layered = earlier.sent, earlier.layered
	}
}

// noteReceived records that the peer has the version which it sent. data is as for noteEncoded.
func (p *peerSlot) noteReceived(step Step, data []byte) {
	if step.mayHaveLostAncestry {
		p.forgetVersions()
	}
	v := step.Version
	if !v.Exists() && v.Damage == "" {
		v = step.State.Head
	}
	p.snapshotAsked = p.snapshotAsked && !v.Deleted // The peer has no snapshot to give now.
	p.noteShared(v, data)
}

// noteListed records a version in the peer's index. memory is nil if there is a Store to load a base from.
func (p *peerSlot) noteListed(entry indexEntry, memory *memorySlots) {
	if len(entry.Vector) == 0 {
		p.noteEvidence(entry.Hash)
		return
	}
	if !entry.Rival { // It is the peer's head, which has no snapshot if it is a delete.
		p.listed = true
		p.snapshotAsked = p.snapshotAsked && !entry.Hash.IsZero()
	}
	if p.base.IsZero() {
		p.base, p.baseData = entry.Hash, nil
		if memory != nil {
			p.baseData, _ = memory.find(entry.Slot, entry.Hash)
		}
	}
	if !p.staleIndex {
		p.noteKnown(Version{Hash: entry.Hash, Vector: entry.Vector})
	}
}

func (p *peerSlot) stopTimer() {
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
}
