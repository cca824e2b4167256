package decode

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ticksPerSecond holds for .NET and Unreal alike.
const ticksPerSecond = 10_000_000

// TicksDate spells ticks since the year 1, exactly.
func TicksDate(ticks int64) string {
	const secondsBefore1970 = 62135596800
	date := time.Unix(ticks/ticksPerSecond-secondsBefore1970, ticks%ticksPerSecond*100)
	return date.UTC().Format("2006-01-02T15:04:05.9999999")
}

// TicksDuration spells ticks as [-][days.]hh:mm:ss[.fraction], exactly.
func TicksDuration(ticks int64) string {
	head, size := "", uint64(ticks)
	if ticks < 0 {
		head, size = "-", -size
	}
	seconds := size / ticksPerSecond
	if days := seconds / 86400; days > 0 {
		head += fmt.Sprintf("%d.", days)
	}
	fraction := strings.TrimRight(fmt.Sprintf(".%07d", size%ticksPerSecond), ".0")
	return fmt.Sprintf("%s%02d:%02d:%02d%s", head, seconds/3600%24, seconds/60%60, seconds%60, fraction)
}

// FormatFloat returns the shortest text that gives the same float of 32 or 64 bits.
func FormatFloat(v float64, bits int) string {
	switch size := math.Abs(v); {
	case math.IsInf(v, 1):
		return "Infinity"
	case math.IsInf(v, -1):
		return "-Infinity"
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(v, 'e', -1, bits)
	}
	return strconv.FormatFloat(v, 'f', -1, bits)
}

// FormatWithPoint is FormatFloat for a text in which a number with no point and no exponent would be an integer.
func FormatWithPoint(v float64, bits int) string {
	text := FormatFloat(v, bits)
	if strings.Trim(text, "-0123456789") == "" {
		return text + ".0"
	}
	return text
}
