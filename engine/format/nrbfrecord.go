package format

import (
	"fmt"
	"math"
)

// The parser keeps classes and open objects even with no builder, and so outside the budget for memory.
const nrbfMostClasses, nrbfMostOpen = 1 << 17, 1 << 20

var (
	errNRBFClasses = fmt.Errorf("it has more than %d classes", nrbfMostClasses)
	errNRBFOpen    = fmt.Errorf("it is nested more than %d deep", nrbfMostOpen)
)

// About how many bytes of memory these take, with their entries in maps and the spare room in slices.
const nrbfObjectCost, nrbfValueCost, nrbfMemberCost = 320, 48, 160

// The record types, of MS-NRBF 2.1.2.1.
const (
	nrbfClassWithID = iota + 1
	nrbfSystemClass
	nrbfLibraryClass
	nrbfTypedSystemClass
	nrbfTypedLibraryClass
	nrbfStringRecord
	nrbfArray
	nrbfTypedPrimitive
	nrbfReference
	nrbfNullRecord
	nrbfMessageEnd
	nrbfLibrary
	nrbfFewNulls
	nrbfManyNulls
	nrbfPrimitiveArray
	nrbfObjectArray
	nrbfStringArray
	nrbfMethodCall   = 21
	nrbfMethodReturn = 22
)

// nrbfValue is a member or an element: a primitive, an object, a reference to one, or else a run of nulls.
type nrbfValue struct {
	object    *nrbfObject
	n         int // a primitive's offset, the id that is referred to, or how many nulls
	primitive nrbfPrimitive
	reference bool
}

// width is how many members or elements a value stands for.
func (v nrbfValue) width() int {
	if v.object == nil && v.primitive == 0 && !v.reference {
		return v.n
	}
	return 1
}

// nrbfGrow makes room for more values, unless the builder cannot have a block of that size. It doubles, since the
// many smaller steps of append leave gaps that no later block fits.
func nrbfGrow(b *builder, values *[]nrbfValue, more int) bool {
	if len(*values)+more <= cap(*values) {
		return true
	}
	size := len(*values) + max(more, len(*values))
	if !b.allowsBlock(size * nrbfValueCost) {
		return false
	}
	*values = append(make([]nrbfValue, 0, size), *values...)
	return true
}

// nrbfObject is an instance of a class, an array, or else a string.
type nrbfObject struct {
	class     *nrbfClass
	lengths   []int // of an array
	values    []nrbfValue
	primitive nrbfPrimitive // of an array's elements, which are then not in values but at an offset
	at, count int
	text      string
	shown     *nrbfPlace
}

// nrbfFrame is an object whose values are still to come.
type nrbfFrame struct {
	object *nrbfObject // nil if nothing is kept
	class  *nrbfClass  // nil for an array
	left   int
}

// nrbfParser reads records. Open objects are on a stack of its own, so nesting costs no recursion.
type nrbfParser struct {
	cursor
	b       *builder // pays for the objects; nil if only the proof is wanted
	untyped bool     // a class came without its members' types, so a fault may be our misreading
	root    int32
	rooted  bool // the root has begun
	classes map[int32]*nrbfClass
	objects map[int32]*nrbfObject
	open    []nrbfFrame
}

// keeps reports whether objects are wanted, and there is so much more memory for them.
func (p *nrbfParser) keeps(size int) bool { return p.b.spendScratch(size) }

func (p *nrbfParser) i32() int32 { return int32(p.u32()) }

// stream returns the root object, or as much of it as there is.
func (p *nrbfParser) stream() *nrbfObject {
	p.classes, p.objects, p.untyped = map[int32]*nrbfClass{}, map[int32]*nrbfObject{}, false
	p.u8()
	p.root, p.rooted = p.i32(), false
	p.take(12)
	for p.err == nil {
		for len(p.open) > 0 && p.open[len(p.open)-1].left == 0 {
			p.open = p.open[:len(p.open)-1]
		}
		if primitive := p.expected(); primitive != 0 {
			p.put(p.primitive(primitive))
			continue
		}
		kind := p.u8()
		if kind == nrbfMessageEnd && len(p.open) == 0 && p.rooted {
			break
		}
		p.record(kind)
	}
	return p.objects[p.root]
}

// expected returns the type of the next member if that is a primitive, which has no record round it.
func (p *nrbfParser) expected() nrbfPrimitive {
	if len(p.open) == 0 || p.open[len(p.open)-1].class == nil {
		return 0
	}
	top := p.open[len(p.open)-1]
	return top.class.primitives[len(top.class.primitives)-top.left]
}

// put gives a value to the innermost open object.
func (p *nrbfParser) put(v nrbfValue) {
	if len(p.open) == 0 || v.width() < 0 || v.width() > p.open[len(p.open)-1].left {
		p.fail(errSyntax)
	}
	if p.err != nil || v.width() == 0 {
		return
	}
	top := &p.open[len(p.open)-1]
	top.left -= v.width()
	if p.keeps(nrbfValueCost) && nrbfGrow(p.b, &top.object.values, 1) {
		top.object.values = append(top.object.values, v)
	}
}

// begin records an object, of which so many values follow.
func (p *nrbfParser) begin(id int32, object nrbfObject, values int) {
	if len(p.open) == nrbfMostOpen {
		p.fail(errNRBFOpen)
	}
	if p.err != nil {
		return
	}
	p.rooted = p.rooted || id == p.root
	v := nrbfValue{n: 1}
	if p.keeps(nrbfObjectCost + 8*len(object.lengths)) {
		v.object = new(object)
		p.objects[id] = v.object
	}
	if len(p.open) > 0 {
		p.put(v)
	}
	p.open = append(p.open, nrbfFrame{v.object, object.class, values})
}

func (p *nrbfParser) record(kind uint8) {
	switch kind {
	case nrbfClassWithID:
		if id, class := p.i32(), p.classes[p.i32()]; class != nil {
			p.begin(id, nrbfObject{class: class}, len(class.primitives))
		} else {
			p.fail(errSyntax)
		}
	case nrbfSystemClass, nrbfLibraryClass, nrbfTypedSystemClass, nrbfTypedLibraryClass:
		p.class(kind)
	case nrbfStringRecord:
		p.begin(p.i32(), nrbfObject{text: p.string()}, 0)
	case nrbfArray:
		p.shapedArray()
	case nrbfPrimitiveArray:
		id, length := p.i32(), p.length()
		p.array(id, []int{length}, p.primitiveType())
	case nrbfObjectArray, nrbfStringArray:
		p.array(p.i32(), []int{p.length()}, 0)
	case nrbfTypedPrimitive:
		p.put(p.primitive(p.primitiveType()))
	case nrbfReference:
		p.put(nrbfValue{n: int(p.i32()), reference: true})
	case nrbfNullRecord:
		p.put(nrbfValue{n: 1})
	case nrbfFewNulls:
		p.put(nrbfValue{n: int(p.u8())})
	case nrbfManyNulls:
		p.put(nrbfValue{n: p.length()})
	case nrbfLibrary:
		p.u32()
		p.prefixed()
	case nrbfMethodCall, nrbfMethodReturn:
		p.method(kind)
	default:
		p.fail(errSyntax)
	}
}

func (p *nrbfParser) length() int {
	n := p.i32()
	if n < 0 {
		p.fail(errSyntax)
	}
	return int(max(n, 0))
}

// string is empty if nothing is kept.
func (p *nrbfParser) string() string {
	if data := p.prefixed(); p.keeps(0) {
		return string(data)
	}
	return ""
}

func (p *nrbfParser) class(kind uint8) {
	id, name := p.i32(), p.string()
	class := &nrbfClass{primitives: make([]nrbfPrimitive, p.count(int64(p.i32()), 1))}
	var members []string
	for range class.primitives {
		if member := p.string(); p.err == nil && p.keeps(nrbfMemberCost) {
			members = append(members, member)
		}
	}
	if kind == nrbfTypedSystemClass || kind == nrbfTypedLibraryClass {
		for i, memberType := range p.take(int64(len(class.primitives))) {
			class.primitives[i] = p.typeInfo(memberType)
		}
	} else {
		p.untyped = true
	}
	if kind == nrbfLibraryClass || kind == nrbfTypedLibraryClass {
		p.u32()
	}
	if len(p.classes) == nrbfMostClasses {
		p.fail(errNRBFClasses)
	}
	if p.keeps(nrbfObjectCost) {
		class.describe(name, members)
	}
	p.classes[id] = class
	p.begin(id, nrbfObject{class: class}, len(class.primitives))
}

// typeInfo reads what goes with a BinaryTypeEnumeration, and returns the primitive type if it stands for one.
func (p *nrbfParser) typeInfo(binaryType uint8) nrbfPrimitive {
	const primitive, systemClass, class, primitiveArray = 0, 3, 4, 7
	switch {
	case binaryType == primitive:
		return p.primitiveType()
	case binaryType == systemClass:
		p.prefixed()
	case binaryType == class:
		p.prefixed()
		p.u32()
	case binaryType == primitiveArray:
		p.primitiveType()
	case binaryType > primitiveArray:
		p.fail(errSyntax)
	}
	return 0
}

func (p *nrbfParser) shapedArray() {
	const firstWithBounds, lastShape, mostDimensions = 3, 5, 32
	id, shape, rank := p.i32(), p.u8(), p.length()
	if shape > lastShape || rank == 0 || rank > mostDimensions {
		p.fail(errSyntax)
		return
	}
	lengths := make([]int, rank)
	for i := range lengths {
		lengths[i] = p.length()
	}
	if shape >= firstWithBounds {
		p.take(4 * int64(rank))
	}
	p.array(id, lengths, p.typeInfo(p.u8()))
}

func (p *nrbfParser) array(id int32, lengths []int, primitive nrbfPrimitive) {
	count := int64(1)
	for _, n := range lengths {
		count = min(count*int64(n), math.MaxInt32+1)
	}
	if count > math.MaxInt32 {
		p.fail(errSyntax)
		return
	}
	object := nrbfObject{lengths: lengths, primitive: primitive, at: p.at, count: int(count)}
	if primitive == 0 {
		p.begin(id, object, object.count)
		return
	}
	p.skip(primitive, object.count)
	p.begin(id, object, 0)
}

// method reads a remoting message as an array of its inline parts. It takes id 0, which the header names as
// the root unless an array of further parts follows.
func (p *nrbfParser) method(kind uint8) {
	const argsInline, contextInline, returnInline = 0x2, 0x20, 0x800
	var parts []nrbfValue
	read := func(n int) {
		for ; n > 0 && p.err == nil; n-- {
			if v := p.primitive(p.primitiveType()); p.keeps(nrbfValueCost) {
				parts = append(parts, v)
			}
		}
	}
	flags := p.u32()
	if kind == nrbfMethodCall {
		read(2) // the method and its class
	} else if flags&returnInline != 0 {
		read(1)
	}
	if flags&contextInline != 0 {
		read(1)
	}
	if flags&argsInline != 0 {
		read(p.length())
	}
	p.begin(0, nrbfObject{lengths: []int{len(parts)}, count: len(parts), values: parts}, 0)
}
