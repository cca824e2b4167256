package godotres

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/godotbin"
)

// Editor edits what Read reads.
var Editor = edit.Editor{Rewrite: func(src *edit.Source, changes []edit.Change) ([]byte, error) {
	if err := godot.CheckMerge(src.Root, changes); err != nil {
		return nil, err
	}
	d := newDialect(src)
	return godotbin.Apply(src, changes, d, d.order)
}}

// dialect is that of one file.
type dialect struct {
	order         binary.ByteOrder
	format, flags uint32
	targets       map[target][2]uint32 // the words that refer to each
}

// target is a resource that a value may refer to.
type target struct{ list, id string }

func newDialect(src *edit.Source) dialect {
	p := newParser(src.Data, nil)
	p.header()
	d := dialect{order: p.Order, format: p.format, flags: p.flags, targets: map[target][2]uint32{}}
	for list, kind := range map[string]uint32{godot.Externals: toExternal, godot.Internals: toInternal} {
		resources := src.Root.Child(list)
		for i := 0; resources != nil && i < len(resources.Children); i++ {
			id, index := godot.ID(resources, i), uint32(i)
			if number, err := strconv.ParseUint(id, 10, 32); err == nil && d.flags&flagNamedIDs == 0 {
				index = uint32(number)
			}
			d.targets[target{list, id}] = [2]uint32{kind, index}
		}
	}
	return d
}

func (d dialect) Type(header uint32) godotbin.Type { return typeOf(header, d.flags) }

func (d dialect) Natural(kind godotbin.Kind, wide bool) (godotbin.Type, error) {
	header := slices.IndexFunc(types, func(t godotbin.Type) bool { return t.Kind == kind })
	if wide && kind == godotbin.Int {
		header = wideInt
	} else if wide {
		header = wideFloat
	}
	return d.Type(uint32(header)), nil
}

// Contents demands nothing: only the resource's script knows whether an array is typed.
func (dialect) Contents(int) (keys, values godotbin.Type) { return keys, values }

func (d dialect) Text(kind godotbin.Kind, text string) ([]byte, error) {
	switch kind {
	case godotbin.NodePath:
		return d.nodePath(text)
	case godotbin.Reference:
		list, id, _ := godot.ParseReference(text)
		words, known := d.targets[target{list, id}]
		if !known {
			return nil, fmt.Errorf("it refers to a resource, and the save has no %q", text)
		}
		return binary.Append(nil, d.order, words)
	case godotbin.Object:
		if text == "" {
			return nil, errors.New("a property needs a name")
		}
		return d.string(text, inline), nil
	}
	return d.string(text, 0), nil
}

func (d dialect) string(text string, flag uint32) []byte {
	size := make([]byte, 4)
	d.order.PutUint32(size, uint32(len(text)+1)|flag)
	return slices.Concat(size, []byte(text), []byte{0})
}

// nodePath spells its parts out, which Godot reads as well as those in its table.
func (d dialect) nodePath(text string) ([]byte, error) {
	names, subnames, absolute := godot.SplitNodePath(text)
	if len(names)+len(subnames) >= pathAbsolute {
		return nil, fmt.Errorf("a node path has fewer than %d parts", pathAbsolute)
	}
	counts := [2]uint16{uint16(len(names)), uint16(len(subnames))}
	if absolute {
		counts[1] |= pathAbsolute
	}
	if d.format < formatWithoutProperty {
		subnames = append(subnames, "")
	}
	data, err := binary.Append(nil, d.order, counts)
	for _, part := range slices.Concat(names, subnames) {
		data = append(data, d.string(part, inline)...)
	}
	return data, err
}
