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

	codec encoding.Encoding // it writes Mark too
}

var (
	// marked are the encodings that unicode.BOMOverride knows.
	marked = []Encoding{
		{Mark: "\xef\xbb\xbf", codec: unicode.UTF8BOM},
		{Mark: "\xff\xfe", Wide: true, codec: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{Mark: "\xfe\xff", Wide: true, BigEndian: true, codec: unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	}
	// .NET's Encoding.GetBytes writes no mark, nor does a program that writes its wide strings as they are.
	unmarkedLittle = Encoding{Wide: true, codec: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	unmarkedBig    = Encoding{Wide: true, BigEndian: true, codec: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
)

// ByMark returns the encoding that the byte order mark at the start of data names.
func ByMark(data []byte) Encoding {
	for i := range marked {
		if bytes.HasPrefix(data, []byte(marked[i].Mark)) {
			return marked[i]
		}
	}
	return Encoding{}
}

// Detect is like ByMark, and also knows UTF-16 that has no mark. It looks only at the start of data.
func Detect(data []byte) Encoding {
	switch e := ByMark(data); {
	case !e.Plain():
		return e
	case startsAsUTF16(data, false):
		return unmarkedLittle
	case startsAsUTF16(data, true):
		return unmarkedBig
	}
	return Encoding{}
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

// Decode returns data as UTF-8, in the encoding that Detect finds. Any other data is returned as it is.
func Decode(data []byte) (text []byte, ok bool) { return Detect(data).Decode(data) }

// Text is Decode for data that is known to be a text.
func Text(data []byte) []byte {
	text, _ := Decode(data) // the decoders replace what is invalid, and do not fail on it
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
