package ui

import (
	"fmt"
	"hash/crc32"
	"testing"
)

func TestAMergeOnTheScreenMindsChecksums(t *testing.T) {
	t.Parallel()
	for _, secret := range []string{"", "secret"} {
		t.Run("with "+secret, func(t *testing.T) {
			t.Parallel()
			save := func(a, b int) string {
				data := fmt.Sprintf(`{"a":%d,"b":%d}`, a, b)
				return fmt.Sprintf(`{"data":%s,"crc":%d}`, data, crc32.ChecksumIEEE([]byte(secret+data)))
			}
			studio, deck := newMachine(t), newMachine(t)
			studio.save("a.sav", save(1, 1))
			pair(studio, deck)
			studio.screen().see(`a.sav synced`)
			studio.stop()
			studio.save("a.sav", save(22, 1))
			deck.record("a.sav", save(1, 33))
			s := studio.start().screen().see(`a.sav conflict`).press("c").see(`field ancestor @1 ours theirs`)
			if secret != "" {
				s.see(`\(crc\)`, `--force`, `!m merge`)
				return
			}
			s.see(`recomputed`).press("m").see(`kept a merge`)
			deck.hasFile("a.sav", save(22, 33))
		})
	}
}
