package inspect

import (
	"encoding/base64"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// opaqueRoom is how many opaque bytes one abridged document spells out.
	opaqueRoom = 1 << 20
	// opaqueStart is how many bytes of a value it spells out even when that room is used up.
	opaqueStart = 256
)

// Abridger bounds the opaque bytes in one JSON document. The zero value is ready for use.
type Abridger struct {
	spelled int
	LeftOut int64 // how many bytes it has left out so far
}

// abridged stands for bytes that are not spelled out. It is no string, so that no program takes it for all of them.
type abridged struct {
	Size  int    `json:"$bytes"`
	Start []byte `json:"$start"`
	Note  string `json:"$note"`
}

// write writes bytes as Base64 while there is room. A nil Abridger always has room.
func (a *Abridger) write(out *jsontext.Encoder, data string) error {
	if a != nil && len(data) > opaqueStart {
		if a.spelled+len(data) > opaqueRoom {
			a.LeftOut += int64(len(data) - opaqueStart)
			note := "the rest is left out; --all-bytes prints it"
			return json.MarshalEncode(out, abridged{len(data), []byte(data[:opaqueStart]), note})
		}
		a.spelled += len(data)
	}
	return out.WriteToken(jsontext.String(base64.StdEncoding.EncodeToString([]byte(data))))
}
