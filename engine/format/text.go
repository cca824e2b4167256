package format

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text returns a payload as UTF-8, going by its byte order mark. Without one it is left as it is.
func text(payload []byte) ([]byte, bool) {
	if len(payload) < 2 || payload[0] < 0xEF || payload[1] < 0xBB { // no mark starts so; spares the sync path a copy
		return payload, true
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), payload)
	return decoded, err == nil
}

// asText is text for a payload that is already taken for one. It also knows XML in UTF-16 with no mark.
func asText(payload []byte) []byte {
	src, _ := text(xmlMarked(payload))
	return src
}

// marks are the byte order marks, and the encodings that write them.
var marks = map[string]func() transform.Transformer{
	"\xef\xbb\xbf": func() transform.Transformer { return unicode.UTF8BOM.NewEncoder() },
	"\xff\xfe":     func() transform.Transformer { return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder() },
	"\xfe\xff":     func() transform.Transformer { return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder() },
}

// splice replaces a range of a payload's text, and returns it in the payload's own encoding.
func splice(payload []byte, from, to int, value string) ([]byte, error) {
	src, _ := text(payload)
	edited := slices.Concat(src[:from], []byte(value), src[to:])
	for mark, encoder := range marks {
		if !bytes.HasPrefix(payload, []byte(mark)) {
			continue
		}
		if same, _, err := transform.Bytes(encoder(), src); err != nil || !bytes.Equal(same, payload) {
			return nil, errors.New("its text is not valid in its own encoding, so an edit would change other bytes")
		}
		edited, _, err := transform.Bytes(encoder(), edited)
		return edited, err
	}
	return edited, nil
}
