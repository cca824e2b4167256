package marshal

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format/internal/decode"
	"savescope/engine/internal/ascii"
	"savescope/engine/tree"
)

const (
	// longestNumber is the size past which a bignum shows as bytes, since to spell it takes more than linear time.
	longestNumber = 512
	// fixnumBits is the size of the numbers that are no bignum in a stream, on any machine.
	fixnumBits = 31

	encodingUTF8, encodingASCII = "UTF-8", "US-ASCII"
)

func (o *object) hasEncoding() bool {
	return len(o.extras) > 0 && (o.extras[0].name.data == "E" || o.extras[0].name.data == "encoding")
}

// encodingName is empty for a binary string, which is all that Ruby 1.8 has.
func (o *object) encodingName() string {
	switch {
	case !o.hasEncoding():
		return ""
	case o.extras[0].value.object != nil:
		return o.extras[0].value.object.data
	case o.extras[0].value.kind == kindTrue:
		return encodingUTF8
	}
	return encodingASCII
}

// ownExtras leaves out the encoding.
func (o *object) ownExtras() []variable {
	if o.hasEncoding() {
		return o.extras[1:]
	}
	return o.extras
}

// legacyEncodings go by Ruby's names for them.
var legacyEncodings = map[string]encoding.Encoding{
	"Shift_JIS": japanese.ShiftJIS, "Windows-31J": japanese.ShiftJIS, "EUC-JP": japanese.EUCJP,
	"Windows-1250": charmap.Windows1250, "Windows-1251": charmap.Windows1251, "Windows-1252": charmap.Windows1252,
	"ISO-8859-1": charmap.ISO8859_1, "IBM437": charmap.CodePage437, "CP850": charmap.CodePage850,
	"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// text returns a string or a symbol as UTF-8, or as Bytes if it is no text that we can read.
func (o *object) text() (tree.Kind, string) {
	name := o.encodingName()
	switch legacy := legacyEncodings[name]; {
	case legacy != nil:
		text, err := legacy.NewDecoder().String(o.data)
		if err == nil && !strings.ContainsRune(text, utf8.RuneError) {
			return tree.String, text
		}
	case name == "":
		if utf8.ValidString(o.data) && !strings.Contains(o.data, "\x00") && !strings.HasPrefix(o.data, version) {
			return tree.String, o.data
		}
	case name == encodingUTF8 && utf8.ValidString(o.data), ascii.Only(o.data):
		return tree.String, o.data
	}
	return tree.Bytes, o.data
}

func encodingExtra(kind byte) variable {
	return variable{&object{kind: kindSymbol, data: "E"}, &value{kind: kind}}
}

// setText keeps the encoding, except that ASCII becomes UTF-8 where it has to, as it does in Ruby.
func (o *object) setText(text string) (err error) {
	name := o.encodingName()
	o.data = text
	switch legacy := legacyEncodings[name]; {
	case legacy != nil:
		if o.data, err = legacy.NewEncoder().String(text); err != nil {
			return fmt.Errorf("it is text in %s, which cannot spell %q", name, text)
		}
	case name == "", name == encodingUTF8, ascii.Only(text):
	case name == encodingASCII:
		o.extras = append([]variable{encodingExtra(kindTrue)}, o.extras[1:]...)
	default:
		return fmt.Errorf("it is text in %.40q, of which savescope can write only the ASCII letters", name)
	}
	return nil
}

func (o *object) bignum() (tree.Kind, string) {
	if len(o.data) > longestNumber {
		return tree.Bytes, o.data
	}
	highestFirst := []byte(o.data)
	slices.Reverse(highestFirst)
	n := new(big.Int).SetBytes(highestFirst)
	if o.flags == '-' {
		n.Neg(n)
	}
	return tree.Number, n.String()
}

// newInteger returns a fixnum or, where that is too small, a bignum.
func newInteger(n *big.Int) *value {
	const limit = 1 << (fixnumBits - 1)
	if n.IsInt64() && n.Int64() >= -limit && n.Int64() < limit {
		return &value{kind: kindFixnum, number: n.Int64()}
	}
	data := n.FillBytes(make([]byte, (n.BitLen()+15)/16*2))
	slices.Reverse(data)
	o := &object{kind: kindBignum, flags: '+', data: string(data)}
	if n.Sign() < 0 {
		o.flags = '-'
	}
	return &value{object: o}
}

// float leaves out the bytes that Ruby 1.8 puts after a zero, since the digits before them are enough.
func (o *object) float() (tree.Kind, string) {
	digits, _, _ := strings.Cut(o.data, "\x00")
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return tree.Bytes, o.data
	}
	return tree.Number, decode.FormatFloat(f, 64)
}

func newFloat(f float64) *value {
	text := strings.Replace(decode.FormatFloat(f, 64), "e+", "e", 1)
	if math.IsInf(f, 0) || math.IsNaN(f) {
		text = strings.ToLower(strings.TrimSuffix(text, "inity"))
	}
	return &value{object: &object{kind: kindFloat, data: text}}
}
