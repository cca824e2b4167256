package packed_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format/internal/formattest"
)

func TestATextAfterItsLengthIsNeverGuessedAt(t *testing.T) {
	for _, form := range [][2]string{{`{"hp":12,"x":"`, `"}`}, {"name=Bob\nhp=3\nx=", "\n"}} {
		for length := 128; length < 384; length++ {
			text := form[0] + strings.Repeat("abc def", 60)[:length-len(form[0]+form[1])] + form[1]
			for _, tail := range []string{"", "\x07\x00\x00\x00\x00\x00\xc0\x3f"} {
				data := slices.Concat(binary.AppendUvarint(nil, uint64(length)), []byte(text+tail))
				if got := formattest.Open(t, data).Format; got == "cbor" || got == "msgpack" {
					t.Errorf("%.30q opens as %s", data, got)
				}
			}
		}
	}
}
