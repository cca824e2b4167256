package reg

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/textline"
	"savescope/engine/internal/ascii"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// speller writes one value.
type speller struct {
	src    *edit.Source
	column int // at which the value starts
}

// replacing spells a value with the type of an old one.
func (s speller) replacing(old *tree.Node, v edit.Value) (string, error) {
	form := formOf(s.src, old)
	if form == formDeleted {
		return s.natural(v, false)
	}
	p := parser{}
	p.Data = s.src.Bytes(old)
	kind := uint64(typeText)
	if p.has("hex") {
		kind = p.hexType()
	}
	return s.value(v, form, kind)
}

// natural spells a value with the type that its own kind suggests.
func (s speller) natural(v edit.Value, isPref bool) (string, error) {
	switch kind := v.Node.Kind; {
	case isPref && v.IsInteger():
		return s.value(v, formInt, typeDword)
	case isPref && kind == tree.Number:
		return s.value(v, formFloat, typeDword)
	case isPref && kind == tree.String:
		return s.value(v, formString, typeBytes)
	case isPref:
		return "", fmt.Errorf("PlayerPrefs hold only whole numbers, floats and text, and %s is none of those", v)
	case kind == tree.Number:
		return s.value(v, formDword, typeDword)
	case kind == tree.String:
		return s.value(v, formQuoted, typeText)
	}
	return "", fmt.Errorf("a new value in the registry is a whole number or text, and %s is neither", v)
}

func (s speller) value(v edit.Value, form uint8, kind uint64) (string, error) {
	switch form {
	case formInt:
		n, err := v.Int(32)
		return fmt.Sprintf("dword:%08x", uint32(n)), err
	case formDword:
		n, err := v.Uint(32)
		return fmt.Sprintf("dword:%08x", n), err
	case formQword:
		n, err := v.Uint(64)
		return s.hex(kind, binary.LittleEndian.AppendUint64(nil, n)), err
	case formFloat:
		f, err := v.Float(32)
		return s.hex(kind, binary.LittleEndian.AppendUint64(nil, math.Float64bits(f))), err
	case formBytes:
		data, err := v.Bytes()
		return s.hex(kind, data), err
	}
	text, err := v.Text()
	if err != nil {
		return "", err
	}
	return s.text(text, form, kind)
}

func (s speller) text(text string, form uint8, kind uint64) (string, error) {
	switch {
	case strings.Contains(text, "\x00"):
		return "", errors.New("a text in the registry ends at a zero byte, and cannot hold one")
	case form == formPath:
		return s.path(text)
	case form == formString:
		return s.hex(kind, []byte(text+"\x00")), nil
	case form == formQuoted && !strings.ContainsAny(text, "\r\n"):
		return s.encoded(quote(text))
	case form == formLines:
		text = strings.ReplaceAll(text, "\n", "\x00") + "\x00"
	}
	text += "\x00"
	if dialectOf(s.src.Payload).old {
		data, err := toWestern(text)
		return s.hex(kind, []byte(data)), err
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return s.hex(kind, data), nil
}

// hex breaks its lines where the registry editor does.
func (s speller) hex(kind uint64, data []byte) string {
	const longest = 77
	out := []byte("hex:")
	if kind != typeBytes {
		out = fmt.Appendf(nil, "hex(%x):", kind)
	}
	column, continuation := s.column+len(out), `\`+textline.Break(s.src.Data)+"  "
	for i, c := range data {
		out = fmt.Appendf(out, "%02x", c)
		if i == len(data)-1 {
			break
		}
		out = append(out, ',')
		column += len("00,")
		if column >= longest {
			out = append(out, continuation...)
			column = len("  ")
		}
	}
	return string(out)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(text string) string { return `"` + escaper.Replace(text) + `"` }

// encoded returns text for the file itself. Windows reads one that has no byte order mark in its code page.
func (s speller) encoded(text string) (string, error) {
	payload := s.src.Payload
	if ascii.Only(text) || !textenc.Detect(payload).Plain() ||
		!dialectOf(payload).western && !ascii.Only(payload) {
		return text, nil
	}
	return toWestern(text)
}

func toWestern(text string) (string, error) {
	encoded, err := charmap.Windows1252.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("the export is not in Unicode, and cannot hold %q: %w", text, err)
	}
	return encoded, nil
}
