package retention

import (
	"fmt"
	"strings"

	"savescope/engine/config"
	"savescope/engine/query/condition"
	"savescope/engine/tree"
)

// checkExpression is checkAlert for an alert whose When is an EXPR. One that calls prev is about each step from a save
// to the next. Any other stands while it holds, and is hit when it starts to hold for a field.
func checkExpression(a config.Alert, before, after *tree.Node, stood bool) (r alertResult) {
	var now condition.Result
	c, err := condition.Parse(a.When)
	if err == nil {
		now, err = c.Eval(after, before)
	}
	if err != nil {
		describe := func() string { return "an alert cannot be checked: " + err.Error() }
		r.lasting.add(describe)
		if !stood {
			r.hits.add(describe)
		}
		return r
	}
	for i, field := range c.Fields() {
		if now.Found[i] {
			r.seen = append(r.seen, field.Path)
		}
	}
	describe := func() string { return describeHit(c, now.Values) }
	switch {
	case !now.Holds, c.UsesPrevious() && before == nil && !c.HoldsAlone(after):
	case c.UsesPrevious():
		r.hits.add(describe)
		r.passing.add(describe)
	case !stood:
		r.hits.add(describe)
		r.lasting.add(describe)
	default:
		r.lasting.add(describe)
		if fresh := freshValues(c, before, after, now.Values); len(fresh) > 0 {
			r.hits.add(func() string { return describeHit(c, fresh) })
		}
	}
	return r
}

// describeHit reads like "npcs[id=7].hp is -3, so npcs[*].hp < 0".
func describeHit(c *condition.Condition, values []condition.Value) string {
	text := strings.Join(strings.Fields(c.String()), " ")
	if len(values) == 0 {
		return text + " holds"
	}
	return fmt.Sprintf("%s, so %s", condition.Describe(values, mostHits), text)
}

// freshValues returns those of the fields that make a condition hold which did not do so in the save before.
func freshValues(c *condition.Condition, before, after *tree.Node, values []condition.Value) (fresh []condition.Value) {
	if before == nil {
		return nil
	}
	earlier, err := c.Eval(before, nil)
	if err != nil || !earlier.Holds { // The alert stood for that error, which has been reported.
		return values
	}
	heldAt, held := map[string]*tree.Node{}, map[*tree.Node]bool{}
	for _, v := range earlier.Values {
		heldAt[v.Path], held[v.Node] = v.Node, v.Node != nil
	}
	counterparts := counterpartsOf(c, before, after)
	for _, v := range values {
		old, paired := counterparts[v.Path]
		there, samePath := heldAt[v.Path]
		// The path alone does not tell, since an element with no identity gets another when one before it is taken out.
		stayed := samePath && (!paired || old == there || old != nil && there != nil && old.Text == there.Text)
		if !v.Together && !held[old] && !stayed {
			fresh = append(fresh, v)
		}
	}
	return fresh
}

// counterpartsOf returns, by their paths in the later save, what a condition's fields were in the earlier one.
func counterpartsOf(c *condition.Condition, before, after *tree.Node) map[string]*tree.Node {
	counterparts := map[string]*tree.Node{}
	for _, f := range c.Fields() {
		field, err := tree.ParseField(f.Path)
		if err != nil { // no condition has such a field
			continue
		}
		tree.Compare(before, after, field, func(m tree.Match) {
			if !m.Removed {
				counterparts[m.Path] = m.Old
			}
		})
	}
	return counterparts
}
