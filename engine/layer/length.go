package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"savescope/engine/layer/textenc"
)

// LengthName is the name of the layer that is a length before a text, a binary format or another layer.
const LengthName = "length"

// LengthStyle is a way to write the length of a text before it.
type LengthStyle uint8

// The styles.
const (
	sevenBits    LengthStyle = iota // .NET's BinaryWriter.Write(string)
	littleEndian                    // 32 bits, as Godot's store_pascal_string writes them
	bigEndian                       // 32 bits, as Java's writeInt writes them
	little64                        // as C++'s size_t and Rust's bincode
	little16                        // as Godot's store_16
	big16                           // as Java's writeUTF
)

var (
	binaryStyles = []LengthStyle{sevenBits, littleEndian, bigEndian, little64}
	textStyles   = append(slices.Clip(binaryStyles), little16, big16)
)

// widths are the bytes of each style. sevenBits takes as many as its number needs.
var widths = [...]int{littleEndian: 4, bigEndian: 4, little64: 8, little16: 2, big16: 2}

func (s LengthStyle) isShort() bool { return widths[s] == 2 }

func (s LengthStyle) isBigEndian() bool { return s == bigEndian || s == big16 }

// maxStated keeps four letters from passing for 32 bits of length: the smallest text, four tabs, is a larger number.
const maxStated = 1 << 27

// Prefixed is a file read as a length and what follows it.
type Prefixed struct {
	Style  LengthStyle
	Stated int    // the length
	Rest   []byte // all that follows it, which may be more or less than was stated
}

// Prefixes returns each way to read data as a length that the start of a text follows.
func Prefixes(data []byte) []Prefixed {
	var found []Prefixed
	for _, style := range textStyles {
		stated, width := style.read(data)
		if width <= 0 || stated < uint64(len("{}")) || stated >= maxStated {
			continue
		}
		if style.isShort() && startsAsDocument(data) {
			continue
		}
		p := Prefixed{style, int(stated), data[width:]}
		if start := bytes.TrimRight(head(p.Text()), "\x00"); len(start) > 0 && isText(start) {
			found = append(found, p)
		}
	}
	return found
}

// startsAsDocument reports whether the first two bytes are rather a text's own than its length.
func startsAsDocument(data []byte) bool {
	const own = " \t\r\n[{\"<?"
	return textenc.ByMark(data).Mark != "" || data[0] != '"' && len(bytes.TrimLeft(data[:2], own)) == 0
}

// MayBeChance reports whether the first letters of a plain text could have given the length.
func (p Prefixed) MayBeChance() bool {
	return p.Style.isShort() || p.Style == sevenBits && p.Stated >= ' ' && p.Stated < utf8.RuneSelf
}

// Text returns as much of the stated text as is there.
func (p Prefixed) Text() []byte { return p.Rest[:min(p.Stated, len(p.Rest))] }

// Exact reports whether the text ends where the file does.
func (p Prefixed) Exact() bool { return p.Stated == len(p.Rest) }

// read returns a width of 0 or less if data does not start with a length in this style.
func (s LengthStyle) read(data []byte) (stated uint64, width int) {
	switch {
	case s == sevenBits:
		stated, width = binary.Uvarint(data)
		if width > 1 && data[width-1] == 0 { // no writer pads the number
			return 0, 0
		}
		return stated, width
	case len(data) < widths[s]:
		return 0, 0
	}
	var number [8]byte
	width = copy(number[:], data[:widths[s]])
	if s.isBigEndian() {
		slices.Reverse(number[:width])
	}
	return binary.LittleEndian.Uint64(number[:]), width
}

func (s LengthStyle) wrap(text []byte) ([]byte, error) {
	// Java has its own spelling for a zero, and for a character that takes four bytes.
	notJavas := func(c byte) bool { return c == 0 || c >= 0xf0 }
	switch {
	case len(text) >= maxStated, s.isShort() && len(text) > math.MaxUint16:
		return nil, errors.New("its content is too long")
	case s == big16 && slices.ContainsFunc(text, notJavas):
		return nil, errors.New("a game in Java would not read one of those characters, such as an emoji")
	}
	return slices.Concat(s.spell(len(text)), text), nil
}

func (s LengthStyle) spell(length int) []byte {
	if s == sevenBits {
		return binary.AppendUvarint(nil, uint64(length))
	}
	number := binary.LittleEndian.AppendUint64(nil, uint64(length))[:widths[s]]
	if s.isBigEndian() {
		slices.Reverse(number)
	}
	return number
}

// unwrapLength takes the length off a text. Bytes after the text stay in the payload, where its format shows them,
// unless they are the tail of an older save.
func unwrapLength(data []byte, opts Options) (unwrapped, error) {
	prefixes := Prefixes(data)
	// A list that is cut after a first element of 91 bytes is the same file as that element after its length.
	inList := func(p Prefixed) bool { return p.Style == sevenBits && p.Stated == '[' }
	for _, p := range prefixes {
		if p.Exact() && (isDocument(p.Text(), opts) || !isText(data) && isLongText(p.Text())) {
			return unwrapped{payload: p.Rest, borrowed: true, proved: !inList(p), wrap: p.wrap}, nil
		}
	}
	for _, p := range prefixes {
		if p.Stated < len(p.Rest) && !inList(p) && isDocument(p.Text(), opts) && !opts.Recognise(data) {
			if p.hasOldTail() {
				return unwrapped{payload: p.Text(), borrowed: true, wrap: p.wrapBeforeTail}, nil
			}
			return unwrapped{payload: p.Rest, borrowed: true}, nil
		}
	}
	return unwrapped{}, errOther
}

// hasOldTail reports whether what follows the text is the end of a longer one, which the game never reads. Anything
// else may be more of the save, such as a checksum of the text.
func (p Prefixed) hasOldTail() bool {
	const space = " \t\r\n"
	text, tail := bytes.TrimRight(p.Text(), space), p.Rest[p.Stated:]
	if !bytes.HasSuffix(bytes.TrimRight(tail, space), text[len(text)-1:]) || p.Style.chains(tail) {
		return false
	}
	for len(tail) > 0 && !utf8.RuneStart(tail[0]) {
		tail = tail[1:]
	}
	return isAllText(tail)
}

// chains reports whether all of data is texts, each after its length.
func (s LengthStyle) chains(data []byte) bool {
	for len(data) > 0 {
		stated, width := s.read(data)
		if width <= 0 || stated > uint64(len(data)-width) {
			return false
		}
		data = data[width+int(stated):]
	}
	return true
}

// wrap refuses another length where this one reads the same in both byte orders.
func (p Prefixed) wrap(text []byte) ([]byte, error) {
	if p.Style.isShort() && p.Stated>>8 == p.Stated&0xff && len(text) != p.Stated {
		return nil, errors.New("it does not show in which byte order its length is; let the game save once more")
	}
	return p.Style.wrap(text)
}

// wrapBeforeTail keeps the old tail, though no game reads it.
func (p Prefixed) wrapBeforeTail(text []byte) ([]byte, error) {
	file, err := p.wrap(text)
	return append(file, p.Rest[p.Stated:]...), err
}

// isDocument reports whether a text is between brackets and is of some format. Only that makes a length of
// a byte that could as well be the first letter of a longer text.
func isDocument(text []byte, opts Options) bool {
	inside := text
	if e := textenc.ByMark(text); !e.Wide {
		inside = text[len(e.Mark):]
	}
	inside = bytes.Trim(bytes.TrimPrefix(inside, []byte("return")), " \t\r\n\x00")
	if len(inside) < 2 {
		return false
	}
	brackets := string([]byte{inside[0], inside[len(inside)-1]})
	return (brackets == "{}" || brackets == "[]" || brackets == "<>") && opts.Recognise(text)
}

// isLongText reports whether all of data is text, and there is enough of it to tell. Unreal counts a final zero.
func isLongText(data []byte) bool {
	data = bytes.TrimSuffix(data, []byte{0})
	return len(data) >= minEvidence && isAllText(data)
}

func isAllText(data []byte) bool {
	control := func(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }
	return !slices.ContainsFunc(data, control) && utf8.Valid(data)
}
