package themes

// Charset is which characters may reach the terminal.
type Charset uint8

// The charsets.
const (
	Unicode      Charset = iota
	ASCIISymbols         // for a font that lacks our symbols; names and values stay as they are
	OnlyASCII            // for a terminal that would take the bytes of UTF-8 for other characters, or for commands
)

// In returns the theme for a charset.
func (t Theme) In(c Charset) Theme {
	t.Charset = c
	if c != Unicode {
		t.Glyphs.Cursor = ">" // the default one is also part of a bar
	}
	return t
}

var standIns = map[rune]rune{
	'╭': '+', '╮': '+', '╰': '+', '╯': '+', '─': '-', '│': '|', '└': '`', '▸': '>', '▾': 'v',
	'●': '*', '○': 'o', '◐': '~', '◆': '!', '✕': 'x', '×': 'x',
	'·': '.', '▁': '_', '▂': '_', '▃': '-', '▄': '-', '▅': '=', '▆': '=', '▇': '#', '█': '#',
	'▀': '"', '┘': '\'',
	'▏': '|', '▎': '|', '▍': '|', '▌': '#', '▋': '#', '▊': '#', '▉': '#',
	'←': '<', '→': '>', '↑': '^', '↓': 'v', '›': '>', '…': '~', '“': '"', '”': '"',
}

// StandIn returns the ASCII character for one of our symbols, which is as wide, and any other character unchanged.
func StandIn(r rune) rune {
	if plain, ok := standIns[r]; ok {
		return plain
	}
	return r
}
