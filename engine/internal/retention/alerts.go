package retention

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"savescope/engine/config"
	"savescope/engine/history"
	"savescope/engine/tree"
)

const (
	alertWidth = 40 // of a value in a hit
	mostHits   = 3  // that one alert describes for one version; it counts the others
	mostGone   = 64 // fields whose return one alert waits for
)

// tally describes the first of an alert's matches, and counts the others.
type tally struct {
	texts []string
	more  int
}

func (t *tally) add(describe func() string) {
	if len(t.texts) < mostHits {
		t.texts = append(t.texts, describe())
	} else {
		t.more++
	}
}

func (t tally) lines() []string {
	if t.more > 0 {
		t.texts[len(t.texts)-1] += fmt.Sprintf(", and %d more like it", t.more)
	}
	return t.texts
}

// alertResult is what one alert makes of a save.
type alertResult struct {
	hits    tally    // what is new in this save
	lasting tally    // what is wrong in it, new or not
	gone    []string // the paths in lasting, for WhenMissing
	passing tally    // the hits that cannot last, such as a change
	seen    []string // its fields that this save or the one before has
}

// checkAlert compares a save with the one before, which may be nil. stood is what was wrong in that one, or nil.
func checkAlert(a config.Alert, before, after *tree.Node, stood *history.ActiveAlert) (r alertResult) {
	if a.Condition() == config.WhenHolds {
		return checkExpression(a, before, after, stood != nil)
	}
	field, err := tree.ParseField(a.Field)
	if err != nil { // no setting takes such a field
		return r
	}
	when, wild, present := a.Condition(), tree.HasWildcard(a.Field), false
	tree.Compare(before, after, field, func(m tree.Match) {
		if !wild {
			m.Path = a.Field
		}
		present = present || m.New != nil
		if r.seen == nil && (m.Old != nil || m.New != nil) {
			r.seen = []string{a.Field}
		}
		switch when {
		case config.WhenOutside:
			checkRange(a, m, stood != nil, before != nil, &r)
		case config.WhenMissing:
			checkPresence(m, stood, &r)
		case config.WhenChanges:
			if before != nil {
				checkChange(m, &r)
			}
		}
	})
	if when == config.WhenMissing && !present && len(r.lasting.texts) == 0 && (stood != nil || len(r.hits.texts) > 0) {
		r.passing = tally{}
		r.lasting.add(func() string { return a.Field + " is gone" })
	}
	return r
}

// checkRange takes a value that was outside already for news if nothing stood, as when the alert is new.
func checkRange(a config.Alert, m tree.Match, stood, hasBefore bool, r *alertResult) {
	if !a.Outside(m.New) {
		return
	}
	describe := func() string {
		return fmt.Sprintf("%s is %s, outside %s..%s", m.Path, m.New.Summary(alertWidth), a.Min, a.Max)
	}
	r.lasting.add(describe)
	if !stood || hasBefore && !a.Outside(m.Old) {
		r.hits.add(describe)
	}
}

func checkPresence(m tree.Match, stood *history.ActiveAlert, r *alertResult) {
	if m.New != nil {
		return
	}
	describe := func() string { return m.Path + " is gone" }
	if m.Old != nil {
		describe = func() string { return goneText(m) }
		r.hits.add(describe)
	} else if stood == nil || !slices.Contains(stood.Paths, m.Path) {
		return
	}
	if m.Removed {
		if m.Old != nil {
			r.passing.add(describe)
		}
		return
	}
	r.lasting.add(describe)
	if len(r.gone) < mostGone {
		r.gone = append(r.gone, m.Path)
	}
}

func goneText(m tree.Match) string {
	return fmt.Sprintf("%s is gone; it was %s", m.Path, m.Old.Summary(alertWidth))
}

func checkChange(m tree.Match, r *alertResult) {
	if m.Old == nil && m.New == nil || m.Old != nil && m.New != nil && len(tree.Diff(m.Old, m.New)) == 0 {
		return
	}
	describe := func() string {
		switch {
		case m.New == nil:
			return goneText(m)
		case m.Old == nil:
			return fmt.Sprintf("%s is new: %s", m.Path, m.New.Summary(alertWidth))
		}
		return fmt.Sprintf("%s changed: %s → %s", m.Path, m.Old.Summary(alertWidth), m.New.Summary(alertWidth))
	}
	r.hits.add(describe)
	r.passing.add(describe)
}

// lookUp returns nil where a save has no such field.
func lookUp(root *tree.Node, path string) *tree.Node {
	field, err := tree.ParseField(path)
	if root == nil || err != nil {
		return nil
	}
	trail, err := root.Find(field)
	if err != nil {
		return nil
	}
	return root.At(trail)
}

// newNaN returns the path of the first field that has become NaN.
func newNaN(before, after *tree.Node) (path string, found bool) {
	for _, c := range tree.Diff(before, after) {
		if countNaN(c.New) > countNaN(c.Old) {
			return c.Path, true
		}
	}
	return "", false
}

func countNaN(n *tree.Node) (count int) {
	if n == nil {
		return 0
	}
	for i := range n.Children {
		count += countNaN(&n.Children[i])
	}
	if n.IsNaN() {
		count++
	}
	return count
}

// suddenSize describes a save that has halved or doubled, or returns "".
func suddenSize(before, after int64) string {
	const least = 256 // bytes, below which nothing is sudden
	if small, large := min(before, after), max(before, after); large > 2*small && large-small >= least {
		return fmt.Sprintf("its size went from %s to %s", humanize.Bytes(uint64(before)), humanize.Bytes(uint64(after)))
	}
	return ""
}
