package gvas

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/format/internal/edit"
)

func int32Bytes(n int) []byte { return edit.LittleEndian(uint64(n), 4) }

// fstring stores a text as the engine does: a byte for each character if all are ASCII, and else UTF-16.
func fstring(text string) []byte {
	if text == "" {
		return int32Bytes(0)
	}
	if utf8.RuneCountInString(text) == len(text) {
		return slices.Concat(int32Bytes(len(text)+1), []byte(text), []byte{0})
	}
	units := utf16.Encode([]rune(text + "\x00"))
	data := int32Bytes(-len(units))
	for _, unit := range units {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return data
}

// scalar returns the bytes of a value in a form. Those of the value that it replaces are nil for a new one.
func (w writer) scalar(form uint8, old []byte, value edit.Value) ([]byte, error) {
	switch form {
	case formBool, formFlag:
		return spellBool(form, old, value)
	case formInt8, formInt16, formInt32, formInt64:
		n, err := value.Int(8 * sizes[form])
		return edit.LittleEndian(uint64(n), sizes[form]), err
	case formUint8, formUint16, formUint32, formUint64:
		n, err := value.Uint(8 * sizes[form])
		return edit.LittleEndian(n, sizes[form]), err
	case formFloat:
		f, err := value.Float(32)
		return edit.LittleEndian(uint64(math.Float32bits(float32(f))), 4), err
	case formDouble:
		f, err := value.Float(64)
		return edit.LittleEndian(math.Float64bits(f), 8), err
	case formRaw:
		return value.Bytes()
	case formBytes:
		data, err := value.Bytes()
		return append(int32Bytes(len(data)), data...), err
	}
	text, err := value.Text()
	if err != nil {
		return nil, err
	}
	if strings.Contains(text, "\x00") {
		return nil, errors.New("the engine ends a text at a zero byte, so it cannot have one")
	}
	return w.text(form, old, text)
}

func spellBool(form uint8, old []byte, value edit.Value) ([]byte, error) {
	truth, err := value.Bool()
	var others, bit byte = 0, 1
	if form == formFlag {
		others, bit = old[0]&^flagTrue, flagTrue
	}
	if truth {
		return []byte{others | bit}, err
	}
	return []byte{others}, err
}

// text is scalar for the forms that the tree shows as a string.
func (w writer) text(form uint8, old []byte, text string) ([]byte, error) {
	switch form {
	case formDate:
		ticks, err := edit.DateTicks(text)
		return edit.LittleEndian(uint64(ticks), 8), err
	case formDuration:
		ticks, err := edit.DurationTicks(text)
		return edit.LittleEndian(uint64(ticks), 8), err
	case formGUID:
		return spellGUID(text)
	case formEngine:
		return spellEngine(text)
	case formName, formEnum:
		return spellName(form, text)
	case formUTF8:
		return spellUTF8(text, len(old) > 4 && old[len(old)-1] == 0), nil
	case formNoText:
		if len(old) > 1 || old == nil && w.versions.ue4 >= sinceInvariantText { // a flag announces the string
			return slices.Concat([]byte{historyNone}, int32Bytes(1), fstring(text)), nil
		}
		return slices.Concat([]byte{historyBase}, fstring(""), fstring(""), fstring(text)), nil
	case formAssetPath, formShortPath, formLongPath:
		return w.path(form, old, text), nil
	}
	return fstring(text), nil
}

func spellName(form uint8, text string) ([]byte, error) {
	switch {
	case form == formEnum && text == "":
		return nil, errors.New("it is the name of an enum's value, and cannot be empty")
	case len(utf16.Encode([]rune(text))) >= longestName:
		return nil, fmt.Errorf("it is a name, which has at most %d characters", longestName-1)
	}
	return fstring(text), nil
}

func spellUTF8(text string, terminated bool) []byte {
	if terminated && text != "" {
		text += "\x00"
	}
	return append(int32Bytes(len(text)), text...)
}

// spellGUID also takes the dashes and braces with which the editor shows one.
func spellGUID(text string) ([]byte, error) {
	data, err := hex.DecodeString(strings.ReplaceAll(strings.Trim(text, "{}"), "-", ""))
	if err != nil || len(data) != sizes[formGUID] {
		return nil, fmt.Errorf("it is a GUID of 32 hex digits, and %.40q is not one", text)
	}
	for word := range slices.Chunk(data, 4) {
		slices.Reverse(word)
	}
	return data, nil
}

func spellEngine(text string) (data []byte, _ error) {
	parts := strings.Split(text, ".")
	for _, part := range parts {
		n, err := strconv.ParseUint(part, 10, 16)
		if err != nil || len(parts) != 3 {
			return nil, fmt.Errorf("it is a version such as 5.3.2, and %.40q is not one", text)
		}
		data = append(data, edit.LittleEndian(n, 2)...)
	}
	return data, nil
}

// path splits /Game/Package.Asset:Subobject into the strings that the form has.
func (w writer) path(form uint8, old []byte, text string) []byte {
	name := func(text string) []byte { return fstring(cmp.Or(text, "None")) }
	top, sub, _ := strings.Cut(text, ":")
	if form == formShortPath {
		return append(name(top), fstring(sub)...)
	}
	if form == formAssetPath {
		top = text
	}
	pkg, asset, _ := strings.Cut(top, ".")
	data := append(name(pkg), name(asset)...)
	if form == formAssetPath {
		return data
	}
	terminated := w.versions.ue5 < sinceUTF8Subpaths
	if len(old) > 0 && !bytes.HasSuffix(old, int32Bytes(0)) { // the old one has a last part to go by
		terminated = old[len(old)-1] == 0
	}
	if terminated {
		return append(data, fstring(sub)...)
	}
	return append(data, spellUTF8(sub, false)...)
}

// property returns a property with a tag of the file's own version. Its type is no struct, and has no enum.
func (w writer) property(name string, t propertyType, value []byte) []byte {
	var truth byte
	if t.name == "BoolProperty" {
		truth, value = value[0], nil
	}
	if w.versions.ue5 >= sinceCompleteTypes {
		return slices.Concat(fstring(name), completeType(t), int32Bytes(len(value)), []byte{truth * flagTrue}, value)
	}
	data := slices.Concat(fstring(name), fstring(t.name), int32Bytes(len(value)), int32Bytes(0))
	if t.name == "BoolProperty" {
		data = append(data, truth)
	}
	for _, param := range t.params {
		data = append(data, fstring(param.name)...)
	}
	if w.versions.ue4 >= sincePropertyGUID {
		data = append(data, 0)
	}
	if w.versions.ue5 >= sinceExtensions {
		data = append(data, 0)
	}
	return append(data, value...)
}

func completeType(t propertyType) []byte {
	data := append(fstring(t.name), int32Bytes(len(t.params))...)
	for _, param := range t.params {
		data = append(data, completeType(param)...)
	}
	return data
}
