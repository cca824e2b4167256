package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
)

// description ends a file, so that its version can be recovered with no index. The first release wrote none.
type description struct {
	Slot  string        `cbor:"1,keyasint"`
	Hash  envelope.Hash `cbor:"2,keyasint"`
	Link  link          `cbor:"3,keyasint"`
	Entry Entry         `cbor:"4,keyasint,omitzero"` // only in the copy of a labelled version
}

// A description is stored as a frame that zstd skips: its magic and length, and then the CBOR, its length and ours.
const (
	skippableFrame   = 0x184D2A50
	frameHeader      = 8
	descriptionMagic = "svsc"
	descriptionEnd   = 4 + len(descriptionMagic)
)

func (d description) encode() ([]byte, error) {
	encoded, err := cbor.Marshal(d)
	frame := binary.LittleEndian.AppendUint32(nil, skippableFrame)
	frame = binary.LittleEndian.AppendUint32(frame, uint32(len(encoded)+descriptionEnd))
	frame = binary.LittleEndian.AppendUint32(append(frame, encoded...), uint32(len(encoded)))
	return append(frame, descriptionMagic...), err
}

// readDescription returns false for a file that has none. The link that it returns has the file's sizes.
func readDescription(path string) (d description, found bool, err error) {
	const longest = 1 << 16
	file, err := os.Open(path)
	if err != nil {
		return d, false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return d, false, err
	}
	tail := make([]byte, min(info.Size(), longest))
	if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return d, false, err
	}
	end := len(tail) - descriptionEnd
	if end < frameHeader || !bytes.HasSuffix(tail, []byte(descriptionMagic)) {
		return d, false, nil
	}
	length := int64(binary.LittleEndian.Uint32(tail[end:]))
	found = length <= int64(end-frameHeader) && decoder.Unmarshal(tail[end-int(length):end], &d) == nil
	d.Link.FileSize, d.Link.Tail = info.Size(), frameHeader+length+int64(descriptionEnd)
	return d, found, nil
}

// readPayload returns a file's bytes without its description.
func readPayload(path string, l link) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if l.Tail < 0 || l.Tail > int64(len(data)) {
		return nil, ErrDamaged
	}
	return data[:int64(len(data))-l.Tail], nil
}
