package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/config"
	"savescope/engine/history"
	"savescope/engine/replica"
)

// flagVersions is for how many versions a slot shows a hit that cannot last, unless a write by the node ends that.
const flagVersions = 10

// The default alerts that can stand. No Alert's String is one of these.
const (
	nanAlert = "NaN"
	gapAlert = "gap"
)

// shownFlag words what a slot shows of its reviews, or returns "".
func shownFlag(r history.Record) string {
	var notes []string
	if r.Flag.Number != 0 && r.Last-r.Flag.Number < flagVersions {
		notes = append(notes, fmt.Sprintf("@%d: %s", r.Flag.Number, r.Flag.Text))
	}
	if r.Disk.Present() {
		for _, s := range r.Flag.Standing {
			notes = append(notes, s.Text)
		}
	}
	return strings.Join(notes, "; ")
}

// endsFlag reports whether a write by the node ends the hits that cannot last. Where every save comes from a peer, one
// of those is only the next save.
func endsFlag(s *setup, fromPeer bool) bool { return !fromPeer || !s.sync.Mode.Passive() }

// flagAfterWrite returns what a slot shows once the node has written a version to it. Whether an alert still stands is
// for that version's review to say.
func flagAfterWrite(s *setup, flag history.Flag, step replica.Step) history.Flag {
	if endsFlag(s, step.Answer) {
		flag.Number, flag.Text = 0, ""
	}
	return flag
}

func flagOf(n *Node, slot string) history.Flag {
	n.mu.Lock()
	defer n.mu.Unlock()
	if t := n.roster.slots[slot]; t != nil {
		return t.record.Flag
	}
	return history.Flag{}
}

// findings are what the review of one version has found.
type findings struct {
	number    int
	stood     []history.Standing // before this version
	standing  []history.Standing
	hits      []string // all that is new
	passing   []string // the hits that cannot last
	overwrote int
}

// once adds a hit that cannot last, unless it is "".
func (f *findings) once(hit string) {
	if hit != "" {
		f.hits, f.passing = append(f.hits, hit), append(f.passing, hit)
	}
}

// standingOf returns how an alert stood before this version, or nil.
func (f *findings) standingOf(alert string) *history.Standing {
	if i := slices.IndexFunc(f.stood, func(s history.Standing) bool { return s.Alert == alert }); i >= 0 {
		return &f.stood[i]
	}
	return nil
}

// keep lets an alert stand as it did. It takes nil for one that did not.
func (f *findings) keep(stood *history.Standing) {
	if stood == nil || slices.ContainsFunc(f.standing, func(s history.Standing) bool { return s.Alert == stood.Alert }) {
		return
	}
	f.standing = append(f.standing, *stood)
}

// stand notes what an alert finds wrong with this version, if anything.
func (f *findings) stand(alert string, texts, paths []string) {
	if len(texts) == 0 {
		return
	}
	s := history.Standing{Alert: alert, Since: f.number, Paths: paths}
	stood := f.standingOf(alert)
	if stood != nil {
		s.Since = stood.Since
	}
	s.Text = fmt.Sprintf("@%d: %s", s.Since, strings.Join(texts, "; "))
	if stood != nil && stood.Text != s.Text { // it is no longer what that version had
		s.Text = "since " + s.Text
	}
	f.keep(&s)
}

// raise puts the findings in a locked slot's flag.
func (f *findings) raise(n *Node, slot string, record *history.Record) error {
	s := n.setup.Load() // it may have changed during the review
	record.Flag.Standing, record.Flag.Checked = stillAsked(s, slot, f.standing), f.number
	notes := distinct(f.passing)
	if f.overwrote > 0 {
		notes = append(notes, fmt.Sprintf("the game overwrote @%d", f.overwrote))
	}
	if len(notes) == 0 {
		return nil
	}
	since, err := n.store.Lineage(slot, record.Last, record.Last-f.number)
	if err != nil {
		return err
	}
	ended := slices.ContainsFunc(since, func(e history.Entry) bool {
		return e.Written && e.Number > f.number && endsFlag(s, e.Received)
	})
	if !ended {
		record.Flag.Number, record.Flag.Text = f.number, strings.Join(notes, "; ")
	}
	return nil
}

// distinct drops repeats, as two alerts on one field can give.
func distinct(texts []string) (once []string) {
	for _, text := range texts {
		if !slices.Contains(once, text) {
			once = append(once, text)
		}
	}
	return once
}

// stillAsked returns the standing alerts of a slot that the settings still ask for.
func stillAsked(s *setup, slot string, standing []history.Standing) []history.Standing {
	return slices.DeleteFunc(slices.Clone(standing), func(one history.Standing) bool {
		switch one.Alert {
		case nanAlert:
			return !s.DefaultAlerts
		case gapAlert:
			_, decoded := s.DecoderFor(slot)
			return !s.DefaultAlerts || decoded
		}
		return !slices.ContainsFunc(s.Alerts, func(a config.Alert) bool { return a.String() == one.Alert && a.Watches(slot) })
	})
}

// withStandingAlerts returns the records that have any, by slot.
func withStandingAlerts(n *Node) map[string]history.Record {
	n.mu.Lock()
	defer n.mu.Unlock()
	records := map[string]history.Record{}
	for name, t := range n.roster.slots {
		if len(t.record.Flag.Standing) > 0 {
			records[name] = t.record
		}
	}
	return records
}

// endDroppedAlerts stops slots from showing alerts that have been taken out of the settings.
func endDroppedAlerts(n *Node, s *setup) (err error) {
	for name, record := range withStandingAlerts(n) {
		if len(stillAsked(s, name, record.Flag.Standing)) == len(record.Flag.Standing) {
			continue
		}
		err = errors.Join(err, n.amend(name, nil, func(r *history.Record) error {
			r.Flag.Standing = stillAsked(s, name, r.Flag.Standing)
			return nil
		}))
	}
	return err
}

// reviewStandingAlerts makes up for the reviews that a crash cut off, where one of them might have ended an alert.
func reviewStandingAlerts(n *Node) {
	for name, record := range withStandingAlerts(n) {
		if record.Disk.Number <= record.Flag.Checked {
			continue
		}
		newest, err := n.store.Lineage(name, record.Disk.Number, 1)
		n.warn(name, err)
		if len(newest) > 0 && newest[0].Number > record.Flag.Checked {
			n.upkeep.add(name, newest)
		}
	}
}
