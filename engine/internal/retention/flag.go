package retention

import (
	"fmt"
	"slices"
	"strings"

	"savescope/engine/config"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
)

// FlagVersions is for how many versions a slot shows a hit that cannot last, unless a write by the node ends that.
const FlagVersions = 10

// The default alerts that can stand. No Alert's String is one of these.
const (
	nanAlert = "NaN"
	gapAlert = "gap"
)

// FlagText returns the alerts that a slot shows, or "".
func FlagText(r history.Record) string {
	var notes []string
	if r.Flag.Number != 0 && r.Last-r.Flag.Number < FlagVersions {
		notes = append(notes, fmt.Sprintf("@%d: %s", r.Flag.Number, r.Flag.Text))
	}
	if r.Disk.Present() {
		for _, s := range r.Flag.Active {
			notes = append(notes, s.Text)
		}
	}
	return strings.Join(notes, "; ")
}

// findings are what the check of one version has found.
type findings struct {
	number    int
	before    []history.ActiveAlert // before this version
	active    []history.ActiveAlert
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

// activeBefore returns how an alert was before this version, or nil.
func (f *findings) activeBefore(alert string) *history.ActiveAlert {
	if i := slices.IndexFunc(f.before, func(s history.ActiveAlert) bool { return s.Alert == alert }); i >= 0 {
		return &f.before[i]
	}
	return nil
}

// keep lets an alert stand as it did. It takes nil for one that did not.
func (f *findings) keep(was *history.ActiveAlert) {
	if was == nil || slices.ContainsFunc(f.active, func(s history.ActiveAlert) bool {
		return s.Alert == was.Alert
	}) {
		return
	}
	f.active = append(f.active, *was)
}

// raise notes what an alert finds wrong with this version, if anything.
func (f *findings) raise(alert string, texts, paths []string) {
	if len(texts) == 0 {
		return
	}
	s := history.ActiveAlert{Alert: alert, Since: f.number, Paths: paths}
	was := f.activeBefore(alert)
	if was != nil {
		s.Since = was.Since
	}
	s.Text = fmt.Sprintf("@%d: %s", s.Since, strings.Join(texts, "; "))
	if was != nil && was.Text != s.Text { // it is no longer what that version had
		s.Text = "since " + s.Text
	}
	f.keep(&s)
}

// flag returns a locked slot's flag with the findings in it.
func (f *findings) flag(
	store *history.Store, s *settings.Settings, slot string, record history.Record,
) (history.Flag, error) {
	flag := record.Flag
	flag.Active, flag.Checked = stillAsked(s, slot, f.active), f.number
	notes := distinct(f.passing)
	if f.overwrote > 0 {
		notes = append(notes, fmt.Sprintf("the game overwrote @%d", f.overwrote))
	}
	if len(notes) == 0 {
		return flag, nil
	}
	since, err := store.Lineage(slot, record.Last, record.Last-f.number)
	ended := slices.ContainsFunc(since, func(e history.Entry) bool {
		return e.Written && e.Number > f.number && saves.EndsFlag(s, e.Received)
	})
	if !ended {
		flag.Number, flag.Text = f.number, strings.Join(notes, "; ")
	}
	return flag, err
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

// stillAsked returns the active alerts of a slot that the settings still ask for.
func stillAsked(s *settings.Settings, slot string, active []history.ActiveAlert) []history.ActiveAlert {
	return slices.DeleteFunc(slices.Clone(active), func(one history.ActiveAlert) bool {
		switch one.Alert {
		case nanAlert:
			return !s.DefaultAlerts
		case gapAlert:
			_, decoded := s.DecoderFor(slot)
			return !s.DefaultAlerts || decoded
		}
		return !slices.ContainsFunc(s.Alerts, func(a config.Alert) bool {
			return a.String() == one.Alert && a.Watches(slot)
		})
	})
}
