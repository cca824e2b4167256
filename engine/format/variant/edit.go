package variant

import (
	"encoding/binary"
	"errors"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/godotbin"
)

// Editor edits what Read reads.
var Editor = edit.Editor{Rewrite: func(src *edit.Source, changes []edit.Change) ([]byte, error) {
	return godotbin.Apply(src, changes, newDialect(src.Data), binary.LittleEndian)
}}

// dialect is that of one file.
type dialect struct {
	data   []byte
	types  []valueType
	either bool // the file has only types whose numbers are the same in Godot 3 and 4
}

func newDialect(payload []byte) dialect {
	file, bare := find(payload)
	if bare != nil {
		return dialect{data: payload, types: bare.types}
	}
	either := scan(payload, types3, nil).reached == scan(payload, types4, nil).reached
	return dialect{payload, file.types, either}
}

func (d dialect) Type(header uint32) godotbin.Type {
	if id := int(header & 0xFF); id < len(d.types) {
		return d.types[id].with(header)
	}
	return godotbin.Type{}
}

var errEitherVersion = errors.New("the save could be Godot 3's or Godot 4's, and they store that differently")

func (d dialect) Natural(kind godotbin.Kind, wide bool) (godotbin.Type, error) {
	id := slices.IndexFunc(d.types, func(t valueType) bool { return t.kind == kind })
	switch {
	case id < 0:
		return godotbin.Type{}, errors.New("store_var has no such type")
	case d.either && types3[min(id, len(types3)-1)].kind != types4[id].kind:
		return godotbin.Type{}, errEitherVersion
	case wide:
		id |= flagWide
	}
	return d.Type(uint32(id)), nil
}

func (d dialect) Text(kind godotbin.Kind, text string) ([]byte, error) {
	if kind == godotbin.Strings {
		text += "\x00"
	}
	if kind != godotbin.NodePath {
		return appendString(nil, text), nil
	}
	names, subnames, absolute := godot.SplitNodePath(text)
	words := []uint32{uint32(len(names)) | pathInParts, uint32(len(subnames)), 0}
	if absolute {
		words[2] = pathAbsolute
	}
	data, err := binary.Append(nil, binary.LittleEndian, words)
	for _, part := range slices.Concat(names, subnames) {
		data = appendString(data, part)
	}
	return data, err
}

func appendString(data []byte, text string) []byte {
	data = binary.LittleEndian.AppendUint32(data, uint32(len(text)))
	return append(append(data, text...), make([]byte, -len(text)&3)...)
}

func (d dialect) Contents(at int) (keys, values godotbin.Type) {
	p := parser{Cursor: decode.Cursor{Data: d.data, At: at, Order: binary.LittleEndian}, end: int64(len(d.data))}
	header := p.U32()
	first, second := p.demandedTypes(header)
	if d.Type(header).Kind == godotbin.Array {
		first, second = 0, first
	}
	if first != 0 {
		keys = d.Type(first)
	}
	if second != 0 {
		values = d.Type(second)
	}
	return keys, values
}
