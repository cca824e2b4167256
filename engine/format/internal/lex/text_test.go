package lex

import "testing"

func TestNoTwoWesternBytesReadAlike(t *testing.T) {
	seen := map[string]bool{}
	for c := range 256 {
		seen[FromWestern([]byte{byte(c)})] = true
	}
	if got := FromWestern("\x80 \xe9"); len(seen) != 256 || got != "€ é" {
		t.Errorf("256 bytes read as %d characters, and a euro and an accent as %q", len(seen), got)
	}
}
