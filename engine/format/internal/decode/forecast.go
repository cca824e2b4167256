package decode

import "math"

// forecastShare is the fraction of its room at which a tree's final size is worked out. To build a tree until the
// memory runs out would take seconds, and a tree that stays below this is spared the counting.
const forecastShare = 8

// tally counts what a reader gives to a Builder that keeps nothing. Both numbers err towards too few.
type tally struct {
	values     int
	run        int // of values that are surely side by side on the stack
	longestRun int
}

func (t *tally) add() {
	t.values++
	t.run++
	t.longestRun = max(t.longestRun, t.run)
}

// forget is for a value that may not be kept, such as a key.
func (t *tally) forget() {
	t.values--
	t.run = 0
}

// count runs a reader with a Builder that keeps nothing.
func count(read func(*Builder)) *tally {
	counter := &Builder{budget: Budget{room: math.MaxInt32, tally: &tally{}}}
	read(counter)
	return counter.budget.tally
}

// ForecastBy makes the Budget run the reader once more, only to count, if the tree grows large.
// copies is the memory that the reader takes for that.
func (b *Budget) ForecastBy(read func(*Builder), copies int) {
	room := b.claim.Left()
	b.forecastAt = int(min(room/forecastShare, math.MaxInt32))
	b.forecast = func() error {
		if int64(copies) > b.claim.Left() { // counting takes more than building may need
			return nil
		}
		if err := b.claim.Take(int64(copies)); err != nil {
			return err
		}
		defer b.claim.Drop(int64(copies))
		counted := count(read)
		stack := 0
		for stack < counted.longestRun {
			stack = nextStackSize(stack)
		}
		stacks := int64(b.stacks) * int64(stack) * int64(NodeSize)
		if int64(counted.values)*int64(NodeSize)+stacks > room || !b.claim.AllowsBlock(stacks) {
			return b.claim.TooMuch()
		}
		return nil
	}
}

// checkForecast reports whether the tree may still fit.
func (b *Budget) checkForecast() bool {
	if b.forecast == nil || b.taken-b.credit < b.forecastAt {
		return true
	}
	forecast := b.forecast
	b.forecast = nil
	err := forecast()
	if err != nil {
		b.GiveUp(err)
	}
	return err == nil
}

// Size is how large a tree is, in nodes.
type Size struct{ Values, Stack int }

// Measure returns the size that a forecast gives for a reader's tree, and the size that the tree has when it is built.
// The forecast must never be the larger, or a tree that fits could be refused.
func Measure(read func(*Builder)) (forecast, built Size) {
	b := NewUnbudgeted()
	read(b)
	counted := count(read)
	return Size{counted.values, counted.longestRun}, Size{MaxNodes - b.budget.room, cap(b.stack)}
}
