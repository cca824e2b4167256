package inspect

import (
	"iter"
	"unicode/utf8"
)

// PieceSize is about how many bytes of a text are escaped or copied at a time. One string may be most of a save.
const PieceSize = 64 << 10

// Pieces cuts a text between characters, so that to escape each piece is the same as to escape the whole.
func Pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			end := min(len(rest), PieceSize)
			last := min(len(rest), end+utf8.UTFMax-1)
			for end < last && !utf8.RuneStart(rest[end]) {
				end++
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
