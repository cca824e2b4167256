package format

import "math"

// forecastShare is the fraction of its room at which a tree's final size is worked out. To build a tree until the
// memory runs out would take seconds, and a tree that stays below this is spared the counting.
const forecastShare = 8

// tally counts what a decoder gives to a builder that keeps nothing. Both numbers err towards too few.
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

// forecastBy has the builder run its decoder once more, only to count, if its tree grows large.
func (b *builder) forecastBy(decode func(*builder), copies int) {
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
		counter := &builder{room: math.MaxInt32, tally: &tally{}}
		decode(counter)
		stack := 0
		for stack < counter.tally.longestRun {
			stack = nextStackSize(stack)
		}
		stacks := int64(b.stacks) * int64(stack) * int64(nodeSize)
		if int64(counter.tally.values)*int64(nodeSize)+stacks > room || !b.claim.AllowsBlock(stacks) {
			return b.claim.TooMuch()
		}
		return nil
	}
}

// checkForecast reports whether the tree may still fit.
func (b *builder) checkForecast() bool {
	if b.forecast == nil || b.taken-b.credit < b.forecastAt {
		return true
	}
	forecast := b.forecast
	b.forecast = nil
	err := forecast()
	if err != nil {
		b.giveUp(err)
	}
	return err == nil
}
