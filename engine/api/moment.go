package api

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	agoPart = regexp.MustCompile(`^(\d+(?:\.\d+)?|an? ) ?` +
		`(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)` +
		`(?:[ ,]+|$|(\d))`)
	agoUnits = map[byte]time.Duration{
		's': time.Second, 'm': time.Minute, 'h': time.Hour,
		'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour,
	}
)

// ParseMoment reads a time in the past: 14:02, yesterday 14:02, 20m ago, an hour ago, or an ISO date with or without
// its time and zone. A clock time means the most recent one.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	plain := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if plain == "NOW" {
		return now, nil
	}
	if span, ok := strings.CutSuffix(strings.ToLower(plain), "ago"); ok {
		if d, ok := parseSpan(strings.TrimSpace(span)); ok {
			return now.Add(-d), nil
		}
	}
	clock, yesterday := strings.CutPrefix(plain, "YESTERDAY ")
	for _, layout := range []string{"15:04", time.TimeOnly, "3:04PM", "3:04 PM", "3PM", "3 PM"} {
		if t, err := time.Parse(layout, clock); err == nil {
			day := now.Day()
			at := func() time.Time {
				return time.Date(now.Year(), now.Month(), day,
					t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), now.Location())
			}
			if yesterday || at().After(now) {
				day--
			}
			return at(), nil
		}
	}
	for _, clock := range []string{"", "T15:04", "T15:04:05", "T15:04Z07:00", "T15:04:05Z07:00", "T15:04:05Z0700"} {
		t, err := time.ParseInLocation(time.DateOnly+clock, strings.Replace(plain, " ", "T", 1), now.Location())
		if err == nil && t.After(now) {
			return t, fmt.Errorf("%s has not come yet; it is %s now", text, now.Format(time.DateTime))
		} else if err == nil {
			return t, nil
		}
	}
	if _, ok := parseSpan(strings.ToLower(plain)); ok {
		return now, fmt.Errorf(`%q is a span, not a time; write "%s ago"`, text, strings.ToLower(plain))
	}
	return now, fmt.Errorf(`%q is not a time such as %s, "20m ago" or %s`,
		text, now.Format("15:04"), now.Format("2006-01-02T15:04"))
}

func parseSpan(text string) (total time.Duration, ok bool) {
	const longest = 100 * 365 * 24 * time.Hour
	for text != "" {
		part := agoPart.FindStringSubmatch(text)
		if part == nil {
			return 0, false
		}
		n, err := strconv.ParseFloat(part[1], 64)
		if part[1][0] == 'a' {
			n, err = 1, nil
		}
		unit := agoUnits[part[2][0]]
		if part[2] == "ms" {
			unit = time.Millisecond
		}
		if err != nil || n*float64(unit) > float64(longest-total) {
			return 0, false
		}
		total += time.Duration(n * float64(unit))
		text = text[len(part[0])-len(part[3]):]
		ok = true
	}
	return total, ok
}
