package pickle

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// callStep follows the instructions with which Python would import or call something.
func (m *machine) callStep(op byte) bool {
	switch op {
	case opGlobal:
		m.push(m.spelledName())
	case opStackGlobal:
		name, module := m.pop(), m.pop()
		m.push(m.name(module.scalar().text, name.scalar().text))
	case opExt1:
		m.push(m.name("$extension", strconv.Itoa(int(m.U8()))))
	case opExt2:
		m.push(m.name("$extension", strconv.Itoa(int(m.U16()))))
	case opExt4:
		m.push(m.name("$extension", strconv.Itoa(int(m.U32()))))
	case opReduce, opNewObj:
		args, callee := m.pop(), m.pop()
		m.push(m.call(callee, args))
	case opNewObjEx:
		keywords, args, class := m.pop(), m.pop(), m.pop()
		m.push(m.make(object{shape: shapeInstance, name: class.name(), content: args, keywords: keywords}))
	case opInst:
		class := m.spelledName()
		m.push(m.call(class, m.sequence(shapeTuple, m.popToMark())))
	case opObj:
		if m.depth == m.floor() {
			m.Fail(decode.ErrSyntax)
		}
		m.push(m.callFirst(m.popToMark()))
	case opBuild:
		state := m.pop()
		if o := m.top().object; o != nil {
			o.state = state
		}
	case opPersID:
		m.pushExternal(m.text(tree.String, m.line()))
	case opBinPersID:
		m.pushExternal(m.pop())
	case opNextBuffer:
		m.push(m.make(object{shape: shapeInstance, name: "$buffer"}))
	default:
		return false
	}
	return true
}

// pushExternal pushes an object that the program keeps outside the pickle, under an id.
func (m *machine) pushExternal(id value) {
	m.push(m.make(object{shape: shapeInstance, name: "$external", content: id}))
}

func (m *machine) spelledName() value {
	module, name := m.line(), m.line()
	if len(module) == 0 || len(name) == 0 || len(module)+len(name) > 2*graph.LongestName {
		m.Fail(decode.ErrSyntax)
	}
	if m.Err != nil || !m.keeps(0) {
		return value{}
	}
	return m.name(string(module), string(name))
}

// name gives Python 2's modules the names that they have in Python 3, so that a game's upgrade changes no field.
func (m *machine) name(module, name string) value {
	switch module {
	case "__builtin__":
		module = "builtins"
	case "copy_reg":
		module = "copyreg"
	}
	module, name = module[:min(len(module), graph.LongestName)], name[:min(len(name), graph.LongestName)]
	if !m.b.Budget().Spend(len(module) + len(name)) {
		return value{}
	}
	return m.make(object{shape: shapeName, name: module + "." + name})
}

// name returns what a value is called, if it is a class or a function.
func (v value) name() string {
	if v.is(shapeName) {
		return v.object.name
	}
	return "$call"
}

func (v value) is(s shape) bool { return v.object != nil && v.object.shape == s }

// scalar returns a long string as if it were a short one.
func (v value) scalar() value {
	if v.is(shapeText) {
		return v.object.content
	}
	return v
}

// elements returns what a tuple or a list holds.
func (v value) elements() []value {
	if v.is(shapeTuple) || v.is(shapeList) {
		return v.object.items
	}
	return nil
}

// callFirst is call for a class that is followed by its arguments.
func (m *machine) callFirst(values []value) value {
	if len(values) == 0 {
		return value{}
	}
	args := m.sequence(shapeTuple, values[1:])
	return m.make(object{shape: shapeInstance, name: values[0].name(), content: args})
}

// call returns the instance that a call would make, or the scalar where Python has no instruction for one.
func (m *machine) call(callee, args value) value {
	name, given := callee.name(), args.elements()
	var first value
	if len(given) > 0 {
		first = given[0].scalar()
	}
	switch {
	case !callee.is(shapeName):
		args = m.sequence(shapeTuple, []value{callee, args})
	case name == "copyreg.__newobj__" && len(given) > 0:
		return m.callFirst(given)
	case name == "copyreg._reconstructor" && len(given) == 3:
		return m.reconstruct(given[0], given[2])
	case name == "_codecs.encode" && len(given) == 2 && first.kind == tree.String && given[1].text == "latin1":
		return m.latin1(first.text)
	case name == "builtins.bytes" || name == "builtins.bytearray":
		if len(given) == 0 {
			return value{kind: tree.Bytes}
		}
		if first.kind == tree.Bytes {
			return given[0]
		}
	case strings.HasPrefix(name, "datetime.") && len(given) == 1:
		if text := spellDate(name, first.text); text != "" {
			return m.text(tree.String, []byte(text))
		}
	}
	return m.make(object{shape: shapeInstance, name: name, content: args})
}

// reconstruct is how protocols 0 and 1 make an instance: from the content of its base class, if it has one.
func (m *machine) reconstruct(class, base value) value {
	o := object{shape: shapeInstance, name: class.name()}
	switch {
	case base.is(shapeList):
		o.items = graph.Append(m.b, nil, base.object.items...)
	case base.is(shapeDict):
		o.keys = graph.Append(m.b, nil, base.object.keys...)
		o.values = graph.Append(m.b, nil, base.object.values...)
	case base != none:
		o.content = m.sequence(shapeTuple, []value{base})
	}
	return m.make(o)
}

// latin1 is how Python 3 writes bytes in a protocol that has none.
func (m *machine) latin1(text string) value {
	if !m.keeps(len(text)) {
		return value{}
	}
	data := make([]byte, 0, len(text))
	for _, c := range text {
		data = append(data, byte(c))
	}
	return m.text(tree.Bytes, data)
}

// spellDate returns "" unless the bytes are those of a date, with or without a time.
func spellDate(class, packed string) string {
	const dateSize, dateTimeSize, monthBits = 4, 10, 0x7f
	if (class != "datetime.date" || len(packed) != dateSize) &&
		(class != "datetime.datetime" || len(packed) != dateTimeSize) {
		return ""
	}
	p := []byte(packed)
	text := fmt.Sprintf("%04d-%02d-%02d", binary.BigEndian.Uint16(p), p[2]&monthBits, p[3])
	if len(p) == dateSize {
		return text
	}
	text += fmt.Sprintf("T%02d:%02d:%02d", p[4], p[5], p[6])
	if micro := binary.BigEndian.Uint32(p[6:]) & (1<<24 - 1); micro > 0 {
		text += fmt.Sprintf(".%06d", micro)
	}
	return text
}
