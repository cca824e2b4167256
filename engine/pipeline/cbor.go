package pipeline

import (
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// cborMagic is the tag that says "this is CBOR".
const cborMagic = "\xd9\xd9\xf7"

var (
	cborWriter = sync.OnceValues(cbor.EncOptions{
		ShortestFloat: cbor.ShortestFloat16, Time: cbor.TimeRFC3339Nano, Sort: cbor.SortNone,
		NilContainers: cbor.NilContainerAsEmpty,
	}.EncMode)
	// The library checks every length against the bytes that are there before it allocates.
	cborReader = sync.OnceValues(cbor.DecOptions{
		MaxArrayElements: maxList, MaxMapPairs: maxList, UTF8: cbor.UTF8DecodeInvalid,
	}.DecMode)
)

// CBOR's major types, from the top three bits of an item's first byte, and some whole first bytes.
const (
	cborUnsigned, cborNegative, cborBytes, cborText, cborMap = 0, 1, 2, 3, 5
	cborFalse, cborTrue, cborFloat16                         = 0xf4, 0xf5, 0xf9
)

// MarshalCBOR writes a map, in order of key so that equal fields give equal bytes.
func (f Fields) MarshalCBOR() ([]byte, error) {
	if len(f.list) > maxList {
		return nil, errLongList
	}
	mode, err := cborWriter()
	if err != nil {
		return nil, err
	}
	out, err := mode.Marshal(len(f.list))
	if err != nil {
		return nil, err
	}
	out[0] |= cborMap << 5 // a map's head is its length, under another major type
	for i := range f.list {
		key, err := mode.Marshal(f.list[i].key)
		if err != nil {
			return nil, err
		}
		value, err := f.list[i].marshalCBOR(mode)
		if err != nil {
			return nil, err
		}
		out = append(append(out, key...), value...)
	}
	return out, nil
}

func (f *field) marshalCBOR(mode cbor.EncMode) ([]byte, error) {
	switch f.kind {
	case kindInt:
		return mode.Marshal(f.number)
	case kindFloat:
		return mode.Marshal(f.vector.X)
	case kindBool:
		return mode.Marshal(f.number != 0)
	case kindText:
		return mode.Marshal(f.text)
	case kindVector:
		return mode.Marshal(f.vector)
	}
	return mode.Marshal([]byte(f.text))
}

// UnmarshalCBOR is the inverse of MarshalCBOR.
func (f *Fields) UnmarshalCBOR(data []byte) error {
	mode, err := cborReader()
	if err != nil {
		return err
	}
	var members map[string]cbor.RawMessage
	if err := mode.Unmarshal(data, &members); err != nil {
		return err
	}
	f.list = nil
	for key, item := range members {
		value := field{key: key}
		if err := value.unmarshalCBOR(mode, item); err != nil {
			return err
		}
		f.list = append(f.list, value)
	}
	f.sort()
	return nil
}

func (f *field) unmarshalCBOR(mode cbor.DecMode, item []byte) error {
	switch major := item[0] >> 5; {
	case major == cborUnsigned, major == cborNegative:
		return mode.Unmarshal(item, &f.number)
	case item[0] == cborFalse, item[0] == cborTrue:
		f.kind, f.number = kindBool, int64(item[0]-cborFalse)
		return nil
	case item[0] >= cborFloat16:
		f.kind = kindFloat
		return mode.Unmarshal(item, &f.vector.X)
	case major == cborText:
		f.kind = kindText
		return mode.Unmarshal(item, &f.text)
	case major == cborMap:
		f.kind = kindVector
		return mode.Unmarshal(item, &f.vector)
	case major == cborBytes:
		var data cbor.ByteString
		err := mode.Unmarshal(item, &data)
		f.kind, f.text = kindBytes, string(data)
		return err
	}
	return errFieldType(f.key)
}
