package api

import (
	"strings"
	"testing"
	"time"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, 3, 1, 14, 30, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"now": "03-01 14:30:00", "14:02": "03-01 14:02:00", " 9:05:07 ": "03-01 09:05:07", "14:30": "03-01 14:30:00",
		"14:31": "02-28 14:31:00", "2:02 pm": "03-01 14:02:00",
		"9am": "03-01 09:00:00", "yesterday 14:02": "02-28 14:02:00",
		"20m ago": "03-01 14:10:00", "1h30m ago": "03-01 13:00:00",
		"1.5 Hours ago": "03-01 13:00:00", "an hour ago": "03-01 13:30:00",
		"a day, 5 secs ago": "02-28 14:29:55", "2000ms ago": "03-01 14:29:58", "1w ago": "02-22 14:30:00",
		"2026-02-03": "02-03 00:00:00", "2026-02-03 04:05": "02-03 04:05:00",
		"2026-02-03T04:05:06.5": "02-03 04:05:06.5",
		"2026-02-03T04:05:06Z":  "02-03 06:05:06", "2026-02-03T04:05-01:00": "02-03 07:05:00",
		"2026-02-03T04:05:06+0200": "02-03 04:05:06",
	} {
		got, err := ParseMoment(text, now)
		if err != nil || got.In(now.Location()).Format("2006-01-02 15:04:05.9") != "2026-"+want {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
	const notATime = `not a time such as 14:30, "20m ago" or 2026-03-01T14:30`
	for text, want := range map[string]string{
		"": notATime, "ago": notATime, "25:00": notATime,
		"-5m ago": notATime, "5 months ago": notATime, "2026-02-30": notATime,
		"99999999999d ago": notATime, "yesterday": notATime,
		"20m": `write "20m ago"`, "2026-03-01T14:31": "has not come yet",
	} {
		if got, err := ParseMoment(text, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
}
