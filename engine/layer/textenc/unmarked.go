package textenc

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// These are counts of UTF-16's units, which have two bytes each.
const (
	headUnits  = 256 // how many are looked at
	leastASCII = 4   // a list of 16-bit numbers may start with fewer by chance
	beforeHole = 8   // how many it takes before zeros that more bytes follow
)

// startsAsUTF16 reports whether data starts as a text in UTF-16 that has no mark. Nearly any two bytes are some
// character, so the evidence is ASCII, which the punctuation of every text format is, and the lack of what no text has.
func startsAsUTF16(data []byte, bigEndian bool) bool {
	head := data[:min(len(data), 2*headUnits)]
	if bytes.IndexByte(head, 0) < 0 {
		return false
	}
	var room [headUnits]rune
	units, isText := unitsBeforeZero(room[:0], head, bigEndian)
	if !isText || len(units) < 2 {
		return false
	}
	rest := head[2*len(units) : len(head)&^1]
	if len(units) < beforeHole && len(bytes.TrimLeft(rest, "\x00")) > 0 {
		return false
	}
	ascii := 0
	for _, unit := range units {
		if unit < utf8.RuneSelf {
			ascii++
		}
	}
	if ascii < leastASCII {
		start := string(units[:2])
		return start == "<?" || len(data) == 4 && (start == "{}" || start == "[]")
	}
	return 2*ascii >= len(units) || max(units[0], units[1]) < utf8.RuneSelf
}

// unitsBeforeZero appends the units of head up to the first that is zero. It returns false if they are no text.
func unitsBeforeZero(units []rune, head []byte, bigEndian bool) ([]rune, bool) {
	var high rune // the first half of a surrogate pair
	for ; len(head) >= 2; head = head[2:] {
		unit := rune(head[0]) | rune(head[1])<<8
		if bigEndian {
			unit = rune(head[0])<<8 | rune(head[1])
		}
		switch {
		case unit == 0:
			return units, true
		case high != 0 && utf16.DecodeRune(high, unit) == utf8.RuneError:
			return nil, false
		case high != 0:
			high = 0
		case utf16.IsSurrogate(unit):
			high = unit
		case unit < ' ' && unit != '\t' && unit != '\n' && unit != '\r', unit > utf8.RuneError:
			return nil, false
		}
		units = append(units, unit)
	}
	return units, true
}
