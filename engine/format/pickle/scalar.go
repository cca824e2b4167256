package pickle

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// The instructions that push a scalar.
const (
	opNone, opNewTrue, opNewFalse                             = 'N', 0x88, 0x89
	opInt, opBinInt, opBinInt1, opBinInt2                     = 'I', 'J', 'K', 'M'
	opLong, opLong1, opLong4, opFloat, opBinFloat             = 'L', 0x8a, 0x8b, 'F', 'G'
	opString, opShortBinString, opBinString                   = 'S', 'U', 'T'
	opUnicode, opShortBinUnicode, opBinUnicode, opBinUnicode8 = 'V', 0x8c, 'X', 0x8d
	opShortBinBytes, opBinBytes, opBinBytes8, opByteArray8    = 'C', 'B', 0x8e, 0x96
)

// longestNumber is the size past which an integer shows as bytes, since to spell it takes more than linear time.
const longestNumber = 512

func (m *machine) scalar(op byte) value {
	switch op {
	case opNone:
		return none
	case opNewTrue, opNewFalse:
		return value{kind: tree.Bool, text: strconv.FormatBool(op == opNewTrue)}
	case opBinInt:
		return m.integer(int64(int32(m.U32())))
	case opBinInt1:
		return m.integer(int64(m.U8()))
	case opBinInt2:
		return m.integer(int64(m.U16()))
	case opLong1:
		return m.long(m.Take(int64(m.U8())))
	case opLong4:
		return m.long(m.Take(int64(int32(m.U32()))))
	case opBinFloat:
		return m.float(math.Float64frombits(bits.ReverseBytes64(m.U64())))
	case opShortBinString:
		return m.oldString(m.Take(int64(m.U8())))
	case opBinString:
		return m.oldString(m.Take(int64(int32(m.U32()))))
	case opShortBinUnicode:
		return m.text(tree.String, m.Take(int64(m.U8())))
	case opBinUnicode:
		return m.text(tree.String, m.Take(int64(m.U32())))
	case opBinUnicode8:
		return m.text(tree.String, m.Take(int64(m.U64())))
	case opShortBinBytes:
		return m.text(tree.Bytes, m.Take(int64(m.U8())))
	case opBinBytes:
		return m.text(tree.Bytes, m.Take(int64(m.U32())))
	case opBinBytes8, opByteArray8:
		return m.text(tree.Bytes, m.Take(int64(m.U64())))
	case opInt, opLong:
		return m.spelledInteger(m.line())
	case opFloat:
		return m.spelledFloat(m.line())
	case opString:
		return m.quotedString(m.line())
	case opUnicode:
		return m.escapedUnicode(m.line())
	}
	m.Fail(decode.ErrSyntax)
	return value{}
}

func (m *machine) integer(n int64) value {
	const longest = 16
	if !m.b.Budget().Spend(longest) {
		return value{}
	}
	return value{kind: tree.Number, text: strconv.FormatInt(n, 10)}
}

func (m *machine) float(f float64) value {
	const longest = 24
	if !m.b.Budget().Spend(longest) {
		return value{}
	}
	return value{kind: tree.Number, text: decode.FormatFloat(f, 64)}
}

// long reads an integer in two's complement, with its lowest byte first.
func (m *machine) long(data []byte) value {
	if len(data) > longestNumber || !m.keeps(0) {
		return m.text(tree.Bytes, data)
	}
	highestFirst := slices.Clone(data)
	slices.Reverse(highestFirst)
	n := new(big.Int).SetBytes(highestFirst)
	if len(data) > 0 && highestFirst[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return m.text(tree.Number, n.Append(nil, 10))
}

func (m *machine) text(kind tree.Kind, data []byte) value {
	if !m.b.Budget().Spend(len(data)) {
		return value{}
	}
	v := value{kind: kind, text: string(data)}
	if len(data) > graph.SmallString {
		return m.make(object{shape: shapeText, content: v})
	}
	return v
}

// oldString is for Python 2's str, which serves for both text and bytes.
func (m *machine) oldString(data []byte) value {
	if m.keeps(0) && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return m.text(tree.String, data)
	}
	return m.text(tree.Bytes, data)
}

// line reads an argument of protocol 0. A file that was opened as text on Windows has CRLF.
func (m *machine) line() []byte {
	end := bytes.IndexByte(m.Data[m.At:], '\n')
	if end < 0 {
		m.Fail(decode.ErrEarlyEnd)
	}
	return bytes.TrimSuffix(bytes.TrimSuffix(m.Take(int64(end+1)), []byte("\n")), []byte("\r"))
}

func (m *machine) decimal() int64 {
	const longest = 20
	line := m.line()
	n, err := strconv.ParseInt(string(line[:min(len(line), longest)]), 10, 64)
	if err != nil {
		m.Fail(decode.ErrSyntax)
	}
	return n
}

func (m *machine) spelledInteger(line []byte) value {
	if string(line) == "00" || string(line) == "01" {
		return value{kind: tree.Bool, text: strconv.FormatBool(line[1] == '1')}
	}
	line = bytes.TrimSuffix(line, []byte("L"))
	digits := bytes.TrimPrefix(line, []byte("-"))
	if len(digits) == 0 || len(bytes.Trim(digits, "0123456789")) > 0 {
		m.Fail(decode.ErrSyntax)
	}
	return m.text(tree.Number, line)
}

func (m *machine) spelledFloat(line []byte) value {
	f, err := strconv.ParseFloat(string(line[:min(len(line), longestNumber)]), 64)
	if err != nil {
		m.Fail(decode.ErrSyntax)
	}
	return m.float(f)
}

// quotedString reads a str as Python 2's repr spells it.
func (m *machine) quotedString(line []byte) value {
	last := len(line) - 1
	if last < 1 || line[0] != line[last] || line[0] != '\'' && line[0] != '"' {
		m.Fail(decode.ErrSyntax)
		return value{}
	}
	if !m.keeps(2 * len(line)) {
		return value{}
	}
	data := make([]byte, 0, len(line))
	for rest := string(line[1:last]); rest != ""; {
		c, _, after, err := strconv.UnquoteChar(rest, line[0])
		if rest[0] != '\\' || err != nil {
			c, after = rune(rest[0]), rest[1:]
		}
		data, rest = append(data, byte(c)), after
	}
	return m.oldString(data)
}

// escapedUnicode reads Latin-1 in which \uXXXX and \UXXXXXXXX are the only escapes.
func (m *machine) escapedUnicode(line []byte) value {
	const copies = 8 // as a string, as UTF-16, as runes and as UTF-8
	if !m.keeps(copies * len(line)) {
		return value{}
	}
	units := make([]uint16, 0, len(line))
	for rest := string(line); rest != ""; {
		c, size := uint64(rest[0]), 1
		if strings.HasPrefix(rest, `\u`) || strings.HasPrefix(rest, `\U`) {
			end := min(len(rest), map[byte]int{'u': 6, 'U': 10}[rest[1]])
			if code, err := strconv.ParseUint(rest[2:end], 16, 21); err == nil {
				c, size = code, end
			}
		}
		if c <= math.MaxUint16 {
			units = append(units, uint16(c)) // which may be half of a pair
		} else {
			units = utf16.AppendRune(units, rune(c))
		}
		rest = rest[size:]
	}
	return m.text(tree.String, []byte(string(utf16.Decode(units))))
}
