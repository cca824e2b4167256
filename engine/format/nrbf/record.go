package nrbf

import (
	"fmt"
	"math"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
)

// The parser keeps classes and open objects even with no builder, and so outside the budget for memory.
const mostClasses, mostOpen = 1 << 17, 1 << 20

var (
	errTooManyClasses = fmt.Errorf("it has more than %d classes", mostClasses)
	errTooManyOpen    = fmt.Errorf("it is nested more than %d deep", mostOpen)
)

// About how many bytes of memory these take, with their entries in maps and the spare room in slices.
const objectCost, valueCost, memberCost = 352, 64, 160

// The record types, of MS-NRBF 2.1.2.1.
const (
	recordClassWithID = iota + 1
	recordSystemClass
	recordLibraryClass
	recordTypedSystemClass
	recordTypedLibraryClass
	recordString
	recordArray
	recordTypedPrimitive
	recordReference
	recordNull
	recordMessageEnd
	recordLibrary
	recordFewNulls
	recordManyNulls
	recordPrimitiveArray
	recordObjectArray
	recordStringArray
	recordMethodCall   = 21
	recordMethodReturn = 22
)

// graphValue is a member or an element: a primitive, an object, a reference to one, or else a run of nulls.
type graphValue struct {
	object    *graphObject
	owner     *graphObject // whose member or element it is; set once it is taken from there
	n         int          // a primitive's offset, the id that is referred to, or how many nulls
	index     int32        // in the owner
	primitive primitiveType
	reference bool
}

// width is how many members or elements a value stands for.
func (v graphValue) width() int {
	if v.object == nil && v.primitive == 0 && !v.reference {
		return v.n
	}
	return 1
}

// grow makes room for more values, unless the builder cannot have a block of that size. It doubles, since the
// many smaller steps of append leave gaps that no later block fits.
func grow(b *decode.Builder, values *[]graphValue, more int) bool {
	if len(*values)+more <= cap(*values) {
		return true
	}
	size := len(*values) + max(more, len(*values))
	if !b.Budget().AllowsBlock(size * valueCost) {
		return false
	}
	*values = append(make([]graphValue, 0, size), *values...)
	return true
}

// graphObject is an instance of a class, an array, or else a string.
type graphObject struct {
	class     *classInfo
	lengths   []int // of an array
	values    []graphValue
	primitive primitiveType // of an array's elements, which are then not in values but at an offset
	at        int           // where such elements start, or a string's length does
	count     int           // of an array's elements, or of the bytes that hold a string
	text      string
	shown     *graph.Place
	id        int32
	stored    *storedObject // nil unless it is read for an edit
}

// frame is an object whose values are still to come.
type frame struct {
	object *graphObject // nil if nothing is kept
	class  *classInfo   // nil for an array
	left   int
}

// parser reads records. Open objects are on a stack of its own, so nesting costs no recursion.
type parser struct {
	decode.Cursor
	b       *decode.Builder // pays for the objects; nil if only the proof is wanted
	untyped bool            // a class came without its members' types, so a fault may be our misreading
	root    int32
	rooted  bool // the root has begun
	classes map[int32]*classInfo
	objects map[int32]*graphObject
	open    []frame
	stored  *storedStream // nil unless it reads for an edit
}

// keeps reports whether objects are wanted, and there is so much more memory for them.
func (p *parser) keeps(size int) bool { return p.b.Budget().SpendScratch(size) }

func (p *parser) i32() int32 { return int32(p.U32()) }

// stream returns the root object, or as much of it as there is.
func (p *parser) stream() *graphObject {
	p.classes, p.objects, p.untyped = map[int32]*classInfo{}, map[int32]*graphObject{}, false
	if p.stored != nil {
		p.stored = &storedStream{headerAt: p.At, libraries: map[int32]string{}, objects: p.objects}
	}
	p.U8()
	p.root, p.rooted = p.i32(), false
	p.Take(12)
	for p.Err == nil {
		for len(p.open) > 0 && p.open[len(p.open)-1].left == 0 {
			p.open = p.open[:len(p.open)-1]
		}
		if primitive := p.expected(); primitive != 0 {
			p.put(p.primitive(primitive))
			continue
		}
		kind := p.U8()
		if kind == recordMessageEnd && len(p.open) == 0 && p.rooted {
			break
		}
		p.record(kind)
	}
	return p.objects[p.root]
}

// expected returns the type of the next member if that is a primitive, which has no record round it.
func (p *parser) expected() primitiveType {
	if len(p.open) == 0 || p.open[len(p.open)-1].class == nil {
		return 0
	}
	top := p.open[len(p.open)-1]
	return top.class.primitives[len(top.class.primitives)-top.left]
}

// put gives a value to the innermost open object.
func (p *parser) put(v graphValue) {
	if len(p.open) == 0 || v.width() < 0 || v.width() > p.open[len(p.open)-1].left {
		p.Fail(decode.ErrSyntax)
	}
	if p.Err != nil || v.width() == 0 {
		return
	}
	top := &p.open[len(p.open)-1]
	top.left -= v.width()
	if p.keeps(valueCost) && grow(p.b, &top.object.values, 1) {
		top.object.values = append(top.object.values, v)
	}
}

// begin records an object, of which so many values follow. form says how an array is stored.
func (p *parser) begin(id int32, object graphObject, values int, form arrayForm) {
	if len(p.open) == mostOpen {
		p.Fail(errTooManyOpen)
	}
	if p.Err != nil {
		return
	}
	p.rooted = p.rooted || id == p.root
	v := graphValue{n: 1}
	if p.keeps(objectCost + 8*len(object.lengths)) {
		object.id = id
		v.object = new(object)
		p.objects[id] = v.object
		p.stored.add(v.object, form, p.At, len(p.open))
	}
	if len(p.open) > 0 {
		p.put(v)
	}
	p.open = append(p.open, frame{v.object, object.class, values})
}

func (p *parser) record(kind uint8) {
	switch kind {
	case recordClassWithID:
		id := p.i32()
		if class := p.classes[p.i32()]; class != nil {
			p.begin(id, graphObject{class: class}, len(class.primitives), arrayForm{})
		} else {
			p.Fail(decode.ErrSyntax)
		}
	case recordSystemClass, recordLibraryClass, recordTypedSystemClass, recordTypedLibraryClass:
		p.class(kind)
	case recordString:
		id := p.i32()
		start := p.At
		text := p.string()
		p.begin(id, graphObject{text: text, at: start, count: p.At - start}, 0, arrayForm{})
	case recordArray:
		p.shapedArray()
	case recordPrimitiveArray:
		id, length := p.i32(), p.length()
		p.array(id, []int{length}, arrayForm{record: kind, element: p.declaredType(binaryPrimitive)})
	case recordObjectArray:
		p.array(p.i32(), []int{p.length()}, arrayForm{record: kind, element: declaredType{binary: binaryObject}})
	case recordStringArray:
		p.array(p.i32(), []int{p.length()}, arrayForm{record: kind, element: declaredType{binary: binaryString}})
	case recordTypedPrimitive:
		p.put(p.primitive(p.primitiveType()))
	case recordReference:
		p.put(graphValue{n: int(p.i32()), reference: true})
	case recordNull:
		p.put(graphValue{n: 1})
	case recordFewNulls:
		p.put(graphValue{n: int(p.U8())})
	case recordManyNulls:
		p.put(graphValue{n: p.length()})
	case recordLibrary:
		p.stored.addLibrary(p.i32(), p.prefixed())
	case recordMethodCall, recordMethodReturn:
		p.method(kind)
	default:
		p.Fail(decode.ErrSyntax)
	}
}

func (p *parser) length() int {
	n := p.i32()
	if n < 0 {
		p.Fail(decode.ErrSyntax)
	}
	return int(max(n, 0))
}

// string is empty if nothing is kept.
func (p *parser) string() string {
	data := p.prefixed()
	if p.keeps(0) {
		return string(data)
	}
	return ""
}

func (p *parser) class(kind uint8) {
	id, name := p.i32(), p.string()
	class := &classInfo{primitives: make([]primitiveType, p.Count(int64(p.i32()), 1))}
	var members []string
	for range class.primitives {
		member := p.string()
		if p.Err == nil && p.keeps(memberCost) {
			members = append(members, member)
		}
	}
	definition := classDefinition{record: kind, name: name, members: members}
	if kind == recordTypedSystemClass || kind == recordTypedLibraryClass {
		for i, binary := range p.Take(int64(len(class.primitives))) {
			declared := p.declaredType(binary)
			class.primitives[i] = declared.inline()
			if p.stored != nil {
				definition.types = append(definition.types, declared)
			}
		}
	} else {
		p.untyped = true
	}
	if kind == recordLibraryClass || kind == recordTypedLibraryClass {
		definition.library = p.stored.library(p.i32())
	}
	if p.stored != nil {
		class.definition = new(definition)
	}
	if len(p.classes) == mostClasses {
		p.Fail(errTooManyClasses)
	}
	if p.keeps(objectCost) {
		class.describe(name, members)
	}
	p.classes[id] = class
	p.begin(id, graphObject{class: class}, len(class.primitives), arrayForm{})
}

func (p *parser) shapedArray() {
	const firstWithBounds, lastShape, mostDimensions = 3, 5, 32
	id, shape, rank := p.i32(), p.U8(), p.length()
	if shape > lastShape || rank == 0 || rank > mostDimensions {
		p.Fail(decode.ErrSyntax)
		return
	}
	lengths := make([]int, rank)
	for i := range lengths {
		lengths[i] = p.length()
	}
	form := arrayForm{record: recordArray, shape: shape}
	if shape >= firstWithBounds {
		form.bounds = p.Take(4 * int64(rank))
	}
	form.element = p.declaredType(p.U8())
	p.array(id, lengths, form)
}

func (p *parser) array(id int32, lengths []int, form arrayForm) {
	primitive, count := form.element.inline(), int64(1)
	for _, n := range lengths {
		count = min(count*int64(n), math.MaxInt32+1)
	}
	if count > math.MaxInt32 {
		p.Fail(decode.ErrSyntax)
		return
	}
	object := graphObject{lengths: lengths, primitive: primitive, at: p.At, count: int(count)}
	if primitive == 0 {
		p.begin(id, object, object.count, form)
		return
	}
	p.skip(primitive, object.count)
	p.begin(id, object, 0, form)
}

// method reads a remoting message as an array of its inline parts. It takes id 0, which the header names as
// the root unless an array of further parts follows.
func (p *parser) method(kind uint8) {
	const argsInline, contextInline, returnInline = 0x2, 0x20, 0x800
	var parts []graphValue
	read := func(n int) {
		for ; n > 0 && p.Err == nil; n-- {
			v := p.primitive(p.primitiveType())
			if p.keeps(valueCost) {
				parts = append(parts, v)
			}
		}
	}
	flags := p.U32()
	if kind == recordMethodCall {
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
	p.begin(0, graphObject{lengths: []int{len(parts)}, count: len(parts), values: parts}, 0, arrayForm{record: kind})
}
