package checksum_test

import (
	"errors"
	"testing"

	"savescope/engine/checksum"
)

func TestAChecksumFollowsPythonsEscapes(t *testing.T) {
	for name, c := range map[string]struct{ layout, subject, old, typed, stored, hashed string }{
		"escapes in both": {
			`{"d": {"n": "GOLD"}, "md5": "SUM"}`, `{"n": "GOLD"}`, `\u00e9`, "ë", `\u00eb`, `\u00eb`,
		},
		"escapes in neither": {
			`{"d": {"n": "GOLD"}, "md5": "SUM"}`, `{"n": "GOLD"}`, "é", "ë", "ë", "ë",
		},
		"a typed escape": {
			`{"d": {"n": "GOLD"}, "md5": "SUM"}`, `{"n": "GOLD"}`, "e", `"\u00eb"`, `\u00eb`, `\u00eb`,
		},
		"escapes only in the checksum": {
			`{"d": {"z": "é", "n": "GOLD"}, "md5": "SUM"}`, `{"n":"GOLD","z":"\u00e9"}`, "e", "ë", "ë", `\u00eb`,
		},
		"not Python": {
			`{"d":{"n":"GOLD"},"md5":"SUM"}`, `{"n":"GOLD"}`, "e", "ë", "ë", "ë",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := covering(c.layout, c.subject, md5Hex)(c.old)
			newSum := covering("SUM", c.subject, md5Hex)(c.hashed)
			want := covering(c.layout, "", func(string) string { return newSum })(c.stored)
			result, err := set(t, before, "d.n", c.typed, checksum.Options{})
			if err != nil || string(result.Data) != want {
				t.Errorf("got %s (%v), want %s", result.Data, err, want)
			}
		})
	}
}

func TestAChecksumIsNotGuessedWhereASaveDoesNotShowItsEscapes(t *testing.T) {
	const layout = `{"d": {"z": 1, "n": "GOLD"}, "md5": "SUM"}`
	for _, subject := range []string{`{"z": 1, "n": "GOLD"}`, `{"n": "GOLD", "z": 1}`, `{"n":"GOLD","z":1}`} {
		result, err := set(t, covering(layout, subject, md5Hex)("e"), "d.n", "ë", checksum.Options{})
		if !errors.As(err, new(*checksum.UnverifiedError)) {
			t.Errorf("over %s, got %s (%v)", subject, result.Data, err)
		}
	}
}
