package layer

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	choicesKept = 12  // for each place of a key
	keysRanked  = 128 // for each length of a key
)

// usualBits returns the most surprise that so many characters of JSON have. A long text may hold Base64 or the like.
// A short one must be plainer, since some key makes legal characters of nearly any few bytes.
func usualBits(count int) float32 {
	const short = 32
	if count < short {
		return 6 * float32(count)
	}
	return 7.5 * float32(count)
}

// surpriseSlack is what a few rare characters may add to usualBits.
const surpriseSlack = 6

// rankedKey is a key, and how surprising the text is that it gives.
type rankedKey struct {
	key  []uint16
	bits float32
}

// keySearch ranks the keys of one length for the start of a file. The units that one place of the key applies to are
// a column.
type keySearch struct {
	units  []uint16
	length int
	odds   *jsonOdds
	// placesLeft bounds the work on one file. Nearly every wrong length is turned down before its first place.
	placesLeft *int
}

// plainChar returns a unit under a key as jsonOdds knows it, and false for one that JSON never has.
func plainChar(unit, key uint16) (uint16, bool) {
	c := min(unit^key, nonASCII)
	return c, c >= ' ' || c == '\n' || c == '\r' || c == '\t'
}

// rank returns the most plausible keys, best first, or none.
func (s keySearch) rank() []rankedKey {
	var keys []rankedKey
	for _, bracket := range []uint16{'{', '['} {
		if first := s.units[0] ^ bracket; s.mayStart(first, bracket) {
			keys = append(keys, rankedKey{key: []uint16{first}})
		}
	}
	if keys == nil {
		return nil
	}
	allowed := float32(surpriseSlack)
	for place := 1; place < s.length; place++ {
		pairs := s.pairs(place)
		keys = extendKeys(keys, s.choices(place), s.pairCosts(pairs))
		allowed += usualBits(len(pairs))
		if *s.placesLeft--; len(keys) == 0 || keys[0].bits > allowed || *s.placesLeft < 0 {
			return nil
		}
	}
	last := s.pairCosts(s.pairs(s.length))
	for i, k := range keys {
		keys[i].bits += last(k.key[s.length-1], k.key[0])
	}
	sortByBits(keys)
	return keys
}

// mayFollow reports whether the second column can be JSON, given what can come after the bracket that starts a save.
func (s keySearch) mayFollow(bracket uint16) bool {
	next := "\"\n\r "
	if bracket == '[' {
		next += "{[n" // RPG Maker starts its lists with null
	}
	return strings.ContainsFunc(next, func(c rune) bool {
		_, ok := s.columnBits(1%s.length, s.units[1]^uint16(c))
		return ok
	})
}

// mayStart reports whether a key can start with a unit. It turns down nearly all other files, so the cheap tests come
// first.
func (s keySearch) mayStart(first, bracket uint16) bool {
	bits, ok := s.columnBits(0, first)
	if !ok || first == 0 || !s.mayFollow(bracket) {
		return false
	}
	count, brackets := 0, 0
	for at := s.length; at < len(s.units); at += s.length {
		if count++; s.units[at] == s.units[0] {
			brackets++
		}
	}
	if 2*brackets > count {
		return false
	}
	// No other unit may do much better, and least of all none: the file may be a text as it stands.
	if asItIs, isText := s.columnBits(0, 0); isText && asItIs <= bits {
		return false
	}
	for low := range uint16(nonASCII) {
		if other, ok := s.columnBits(0, first&^(nonASCII-1)|low); ok && other < bits-2*sureLead {
			return false
		}
	}
	return true
}

func sortByBits(keys []rankedKey) {
	slices.SortStableFunc(keys, func(a, b rankedKey) int { return cmp.Compare(a.bits, b.bits) })
}

// columnBits returns the surprise of a column under one unit of a key, and false if it is no part of JSON.
func (s keySearch) columnBits(place int, key uint16) (bits float32, ok bool) {
	count, foreign := 0, 0
	for at := place; at < len(s.units); at += s.length {
		c, legal := plainChar(s.units[at], key)
		if !legal {
			return 0, false
		}
		if count++; c == nonASCII {
			foreign++
		}
		bits += s.odds.alone[c]
	}
	return bits, bits <= usualBits(count)+surpriseSlack && 2*foreign <= count
}

// choices returns the best units for one place of the key.
func (s keySearch) choices(place int) (units []uint16) {
	// Most of the text is ASCII, so the key has the high bits that most of the column has.
	var high uint16
	lead := 0
	for at := place; at < len(s.units); at += s.length {
		if lead == 0 {
			high = s.units[at] &^ (nonASCII - 1)
		}
		if s.units[at]&^(nonASCII-1) == high {
			lead++
		} else {
			lead--
		}
	}
	var found []rankedKey
	for low := range uint16(nonASCII) {
		// No game's key has a zero, and one would make JSON of UTF-16.
		if bits, ok := s.columnBits(place, high|low); ok && high|low != 0 {
			found = append(found, rankedKey{[]uint16{high | low}, bits})
		}
	}
	sortByBits(found)
	for _, f := range found[:min(len(found), choicesKept)] {
		units = append(units, f.key[0])
	}
	return units
}

// extendKeys adds each choice to each key, and keeps the best.
func extendKeys(keys []rankedKey, choices []uint16, cost func(before, unit uint16) float32) []rankedKey {
	const hopeless = 4 * sureLead // bits behind the best
	place := len(keys[0].key)
	type step struct {
		from int
		unit uint16
		bits float32
	}
	steps := make([]step, 0, len(keys)*len(choices))
	best := float32(math.MaxFloat32)
	for i, k := range keys {
		for _, unit := range choices {
			if bits := k.bits + cost(k.key[place-1], unit); bits-hopeless < best {
				steps, best = append(steps, step{i, unit, bits}), min(best, bits)
			}
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.bits, b.bits) })
	longer := make([]rankedKey, min(len(steps), keysRanked))
	for i := range longer {
		longer[i] = rankedKey{append(slices.Clip(keys[steps[i].from].key), steps[i].unit), steps[i].bits}
	}
	return longer
}

// pairs returns each unit of a column with the one before it. A pair that repeats counts once, or a list of like
// records would make its own letters seem sure.
func (s keySearch) pairs(place int) (pairs []uint32) {
	for at := place; at < len(s.units); at += s.length {
		pairs = append(pairs, uint32(s.units[at-1])<<16|uint32(s.units[at]))
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

// pairCosts returns a function that gives the surprise of some pairs, under two units of a key.
func (s keySearch) pairCosts(pairs []uint32) func(before, unit uint16) float32 {
	known := map[[2]uint16]float32{}
	return func(before, unit uint16) float32 {
		bits, found := known[[2]uint16{before, unit}]
		if found {
			return bits
		}
		for _, pair := range pairs {
			first, _ := plainChar(uint16(pair>>16), before)
			second, _ := plainChar(uint16(pair), unit)
			bits += s.odds.after(first, second)
		}
		known[[2]uint16{before, unit}] = bits
		return bits
	}
}
