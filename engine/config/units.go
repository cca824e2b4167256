package config

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration is written as in "500ms" or "2m"; 0 or "off" is none.
type Duration struct{ time.Duration }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if bytes.EqualFold(text, []byte("off")) {
		text = []byte("0")
	}
	d.Duration, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || d.Duration < 0 {
		return fmt.Errorf("%q is not a duration such as 500ms, 2m or 0", text)
	}
	return nil
}

// Size is written as in "256 MiB" or "10 MB".
type Size struct{ Bytes int64 }

// MarshalText implements encoding.TextMarshaler.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// String returns the size in the largest unit that needs no rounding.
func (s Size) String() string {
	for _, text := range []string{humanize.IBytes(uint64(s.Bytes)), humanize.Bytes(uint64(s.Bytes))} {
		if n, err := humanize.ParseBytes(text); err == nil && int64(n) == s.Bytes {
			return text
		}
	}
	return fmt.Sprintf("%d B", s.Bytes)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	const most = 1 << 50
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > most || bytes.ContainsRune(text, ',') { // 1,5 MB is not 15 MB
		return fmt.Errorf("%q is not a size such as 256 MiB or 1.5 GB", text)
	}
	s.Bytes = int64(n)
	return nil
}
