package edit

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

const ticksPerSecond = 10_000_000

// Time reads a date, with or without a time of day. One that names no zone is in UTC.
func Time(text string) (time.Time, error) {
	spelled := strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if date, err := time.Parse(layout, spelled); err == nil {
			return date, nil
		}
	}
	return time.Time{}, fmt.Errorf("it is a date such as 2024-02-29T18:30:00, and %.40q is not one", text)
}

// DateTicks undoes decode.TicksDate.
func DateTicks(text string) (int64, error) {
	const secondsBefore1970 = 62135596800
	date, err := Time(text)
	if err != nil {
		return 0, err
	}
	if year := date.UTC().Year(); year < 1 || year > 9999 {
		return 0, fmt.Errorf("it is a date in the years 1 to 9999, and %.40q is not one", text)
	}
	return (date.Unix()+secondsBefore1970)*ticksPerSecond + int64(date.Nanosecond()/100), nil
}

var duration = regexp.MustCompile(`^(-?)(?:(\d{1,9})\.)?(\d{1,9}):([0-5]\d):([0-5]\d)(?:\.(\d{1,7}))?$`)

// DurationTicks undoes decode.TicksDuration.
func DurationTicks(text string) (int64, error) {
	parts := duration.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, fmt.Errorf("it is a time span such as 01:30:00 or 2.01:30:00.5, and %.40q is not one", text)
	}
	parts[6] = (parts[6] + "0000000")[:7]
	ticks := new(big.Int)
	for i, unit := range []int64{1, 24, 60, 60, ticksPerSecond} {
		part, _ := new(big.Int).SetString("0"+parts[i+2], 10) // it has only digits
		ticks.Add(ticks.Mul(ticks, big.NewInt(unit)), part)
	}
	if parts[1] == "-" {
		ticks.Neg(ticks)
	}
	if !ticks.IsInt64() {
		return 0, fmt.Errorf("it is a time span of at most 10675199 days, and %.40q is longer", text)
	}
	return ticks.Int64(), nil
}
