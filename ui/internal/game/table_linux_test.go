package game

import "testing"

func TestParseStat(t *testing.T) {
	const between = " 7 7 7 0 -1 4194304 100 0 0 0 0 0 0 0 20 0 "
	for stat, want := range map[string]entry{
		"9 (game) S" + between + "4 0":       {process: process{9, "game"}, parent: 7},
		"9 (a) Z 1 (b)) R" + between + "1 0": {process: process{9, "a) Z 1 (b)"}, parent: 7},
		"9 (game) Z" + between + "1 0":       {process: process{9, "game"}, parent: 7, zombie: true},
		"9 (game) Z" + between + "3 0":       {process: process{9, "game"}, parent: 7},
	} {
		got, err := parseStat(9, stat)
		if err != nil || got != want {
			t.Errorf("%q gives %+v, %v; want %+v", stat, got, err, want)
		}
	}
	_, err := parseStat(9, "9 (game) S 7")
	if err == nil {
		t.Error("a line that ends early was accepted")
	}
}
