package formattest

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"
)

// GVASBytes joins numbers, bytes and FStrings as Unreal writes them. An int takes four bytes.
func GVASBytes(parts ...any) (out []byte) {
	for _, part := range parts {
		switch v := part.(type) {
		case string:
			out = slices.Concat(out, GVASBytes(len(v)+1), []byte(v), []byte{0})
		case []rune:
			units := utf16.Encode(v)
			out = append(out, GVASBytes(-len(units)-1, units, uint16(0))...)
		case int:
			out = binary.LittleEndian.AppendUint32(out, uint32(v))
		default:
			var err error
			if out, err = binary.Append(out, binary.LittleEndian, v); err != nil {
				panic(fmt.Sprintf("%T: %v", v, err))
			}
		}
	}
	return out
}

// GVASNoGUID is a GUID of zeros.
var GVASNoGUID = make([]byte, 16)

// GVASHeader is that of UE 4.27 if ue5 is 0.
func GVASHeader(ue5 int) []byte {
	versions, major := GVASBytes(2, 522), uint16(4)
	if ue5 != 0 {
		versions, major = GVASBytes(3, 522, ue5), 5
	}
	return GVASBytes([]byte("GVAS"), versions, []uint16{major, 1, 2}, 7, "main", 3, 1, GVASNoGUID,
		9, "/Script/Game.Save")
}

// GVASFile puts a header and an end around properties.
func GVASFile(ue5 int, properties ...[]byte) []byte {
	header := GVASHeader(ue5)
	if ue5 >= 1011 {
		header = append(header, 0)
	}
	return GVASBytes(header, slices.Concat(properties...), "None", 0)
}

// GVASProperty has a tag from before UE 5.4, with what its type adds to that.
func GVASProperty(name, kind string, extra []byte, value ...any) []byte {
	body := GVASBytes(value...)
	return GVASBytes(name, kind+"Property", len(body), 0, extra, byte(0), body)
}
