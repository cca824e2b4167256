// Package textenc takes the encoding off a text and puts it back. It is the only code of the layers and the formats
// that knows byte order marks. An encoding is not listed among a file's layers, since a format's reader takes it off.
// The package knows nothing of what a text says, and does no I/O.
package textenc

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding is the way in which a file stores its text. The zero value is text that is used as it is.
type Encoding struct {
	Mark      string // the byte order mark, if the file has one
	Wide      bool   // the text is UTF-16
	BigEndian bool

	start []byte            // what a file in this encoding starts with
	codec encoding.Encoding // it writes Mark too
}

const markRune = "\ufeff"

var (
	// marked are the encodings that unicode.BOMOverride knows.
	marked = []Encoding{
		{Mark: markRune, start: []byte(markRune), codec: unicode.UTF8BOM},
		utf16(unicode.LittleEndian, unicode.UseBOM, markRune),
		utf16(unicode.BigEndian, unicode.UseBOM, markRune),
	}
	// unmarkedXML are told by the start of an XML declaration. .NET's Encoding.GetBytes writes no mark.
	unmarkedXML = []Encoding{
		utf16(unicode.LittleEndian, unicode.IgnoreBOM, "<?"),
		utf16(unicode.BigEndian, unicode.IgnoreBOM, "<?"),
	}
)

// utf16 describes the UTF-16 files whose text has some start.
func utf16(order unicode.Endianness, policy unicode.BOMPolicy, start string) Encoding {
	e := Encoding{Wide: true, BigEndian: order == unicode.BigEndian, codec: unicode.UTF16(order, policy)}
	var err error
	if e.start, err = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(start)); err != nil {
		panic(err) // UTF-16 can encode every text
	}
	if policy == unicode.UseBOM {
		e.Mark = string(e.start)
	}
	return e
}

func find(among []Encoding, data []byte) Encoding {
	for i := range among {
		if bytes.HasPrefix(data, among[i].start) {
			return among[i]
		}
	}
	return Encoding{}
}

// ByMark returns the encoding that the byte order mark at the start of data names.
func ByMark(data []byte) Encoding { return find(marked, data) }

// Detect is like ByMark, and also knows XML in UTF-16 that has no mark.
func Detect(data []byte) Encoding {
	if e := ByMark(data); !e.Plain() {
		return e
	}
	return find(unmarkedXML, data)
}

// Plain reports whether the text is used as it is, so that Decode makes no copy.
func (e Encoding) Plain() bool { return e.codec == nil }

// Decode returns the text of a file in this encoding as UTF-8, without its mark.
func (e Encoding) Decode(data []byte) (text []byte, ok bool) {
	if e.Plain() {
		return data, true
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(e.codec.NewDecoder()), data)
	return text, err == nil
}

// Decode returns data as UTF-8, going by its byte order mark. Data with no mark is returned as it is.
func Decode(data []byte) (text []byte, ok bool) { return ByMark(data).Decode(data) }

// Text returns data that is known to be a text as UTF-8, in the encoding that Detect finds.
func Text(data []byte) []byte {
	text, _ := Detect(data).Decode(data) // the decoders replace what is invalid, and do not fail on it
	return text
}

// DecodingCost returns the memory that Text or Decode may take for data.
func DecodingCost(data []byte) int64 {
	const copies = 4
	if Detect(data).Plain() {
		return 0
	}
	return copies * int64(len(data))
}

// Splice replaces a range of the Text of data, and returns the result in the same encoding.
func Splice(data []byte, from, to int, value string) ([]byte, error) {
	text, e := Text(data), Detect(data)
	edited := slices.Concat(text[:from], []byte(value), text[to:])
	if e.Plain() {
		return edited, nil
	}
	if same, err := e.codec.NewEncoder().Bytes(text); err != nil || !bytes.Equal(same, data) {
		return nil, errors.New("its text is not valid in its own encoding, so an edit would change other bytes")
	}
	return e.codec.NewEncoder().Bytes(edited)
}
