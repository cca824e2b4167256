package pickle

import (
	"fmt"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// The machine keeps its marks even with no builder, and so outside the budget for memory.
const mostMarks = 1 << 17

var errTooManyMarks = fmt.Errorf("it is nested more than %d deep", mostMarks)

// About how many bytes of memory these take.
const objectCost, memoCost = 240, 128

// The instructions that are not scalars, named as in Python's pickletools.
const (
	opMark, opStop, opPop, opPopMark, opDup             = '(', '.', '0', '1', '2'
	opProto, opFrame                                    = 0x80, 0x95
	opGet, opBinGet, opLongBinGet                       = 'g', 'h', 'j'
	opPut, opBinPut, opLongBinPut, opMemoize            = 'p', 'q', 'r', 0x94
	opEmptyList, opList, opAppend, opAppends            = ']', 'l', 'a', 'e'
	opEmptyTuple, opTuple, opTuple1, opTuple2, opTuple3 = ')', 't', 0x85, 0x86, 0x87
	opEmptyDict, opDict, opSetItem, opSetItems          = '}', 'd', 's', 'u'
	opEmptySet, opAddItems, opFrozenSet                 = 0x8f, 0x90, 0x91
	opGlobal, opStackGlobal, opExt1, opExt2, opExt4     = 'c', 0x93, 0x82, 0x83, 0x84
	opReduce, opNewObj, opNewObjEx, opInst, opObj       = 'R', 0x81, 0x92, 'i', 'o'
	opBuild, opPersID, opBinPersID                      = 'b', 'P', 'Q'
	opNextBuffer, opReadOnlyBuffer                      = 0x97, 0x98
)

// value is a scalar, or else refers to an object.
type value struct {
	object *object
	text   string
	kind   tree.Kind
}

var none = value{kind: tree.Null, text: "null"}

type shape uint8

const (
	shapeList shape = iota
	shapeTuple
	shapeSet
	shapeDict
	shapeInstance
	shapeName // of a class or a function
	shapeText // a long string, which has a place so that it need not be shown at every reference
)

// object is what can be referred to. An instance may have all of these parts.
type object struct {
	shape        shape
	name         string // of the class, or of the function that would make it
	content      value  // an instance's arguments, or a long string
	keywords     value  // an instance's arguments that have names
	state        value
	items        []value
	keys, values []value
	hasOddKeys   bool // some are no short strings
	shown        *graph.Place
}

// machine follows a pickle's instructions. With no builder it only counts the values on its stack.
type machine struct {
	decode.Cursor
	b     *decode.Builder
	steps int
	limit int // of steps; 0 for none

	depth int     // of the stack
	stack []value // as long as values are kept
	marks []int
	memo  map[int64]value
}

// keeps reports whether values are wanted, and there is so much more memory for them.
func (m *machine) keeps(size int) bool { return m.b.Budget().SpendScratch(size) }

// run returns what one pickle builds or, if it stops before its end, all that is on the stack.
func (m *machine) run() value {
	m.depth, m.stack, m.marks, m.memo = 0, m.stack[:0], m.marks[:0], nil
	for m.Err == nil && (m.limit == 0 || m.steps < m.limit) {
		op := m.U8()
		if op == opStop && m.depth == 1 && len(m.marks) == 0 {
			m.steps++
			return m.pop()
		}
		m.step(op)
		if m.Err == nil {
			m.steps++
		}
	}
	return m.make(object{shape: shapeList, items: m.stack})
}

func (m *machine) step(op byte) {
	switch op {
	case opProto:
		if m.U8() > newestProtocol {
			m.Fail(decode.ErrSyntax)
		}
	case opFrame:
		m.U64()
	case opMark:
		if len(m.marks) == mostMarks {
			m.Fail(errTooManyMarks)
		}
		m.marks = append(m.marks, m.depth)
	case opPop:
		if len(m.marks) > 0 && m.depth == m.floor() {
			m.popToMark()
		} else {
			m.pop()
		}
	case opPopMark:
		m.popToMark()
	case opDup:
		m.push(m.top())
	case opReadOnlyBuffer:
		m.top()
	default:
		if !m.memoStep(op) && !m.containerStep(op) && !m.callStep(op) {
			m.push(m.scalar(op))
		}
	}
}

// floor is the depth below which the newest mark hides the stack.
func (m *machine) floor() int {
	if len(m.marks) == 0 {
		return 0
	}
	return m.marks[len(m.marks)-1]
}

func (m *machine) push(v value) {
	if m.Err != nil {
		return
	}
	m.depth++
	if m.keeps(0) {
		m.stack = graph.Append(m.b, m.stack, v)
	}
}

// take removes the top values. They are good until the next push, and there are none if nothing is kept.
func (m *machine) take(n int) []value {
	if m.depth-n < m.floor() {
		m.Fail(decode.ErrSyntax)
	}
	if m.Err != nil {
		return nil
	}
	m.depth -= n
	if !m.keeps(0) {
		return nil
	}
	taken := m.stack[m.depth:]
	m.stack = m.stack[:m.depth]
	return taken
}

func (m *machine) pop() value {
	if taken := m.take(1); len(taken) == 1 {
		return taken[0]
	}
	return value{}
}

func (m *machine) top() value {
	v := m.pop()
	m.push(v)
	return v
}

func (m *machine) popToMark() []value {
	if len(m.marks) == 0 {
		m.Fail(decode.ErrSyntax)
		return nil
	}
	taken := m.take(m.depth - m.floor())
	m.marks = m.marks[:len(m.marks)-1]
	return taken
}

// make returns a new object, or nothing if values are not kept.
func (m *machine) make(o object) value {
	if !m.keeps(objectCost) {
		return value{}
	}
	return value{object: new(o)}
}

func (m *machine) memoStep(op byte) bool {
	switch op {
	case opGet:
		m.recall(m.decimal())
	case opBinGet:
		m.recall(int64(m.U8()))
	case opLongBinGet:
		m.recall(int64(m.U32()))
	case opPut:
		m.remember(m.decimal())
	case opBinPut:
		m.remember(int64(m.U8()))
	case opLongBinPut:
		m.remember(int64(m.U32()))
	case opMemoize:
		m.remember(int64(len(m.memo)))
	default:
		return false
	}
	return true
}

func (m *machine) remember(id int64) {
	v := m.top()
	if !m.keeps(memoCost) {
		return
	}
	if m.memo == nil {
		m.memo = map[int64]value{}
	}
	m.memo[id] = v
}

// recall does not fail on an unknown id, since the reading must be the same where no memo is kept.
func (m *machine) recall(id int64) {
	v, known := m.memo[id]
	if !known {
		v = m.make(object{shape: shapeInstance, name: "$missing"})
	}
	m.push(v)
}

func (m *machine) containerStep(op byte) bool {
	switch op {
	case opEmptyList:
		m.pushSequence(shapeList, nil)
	case opList:
		m.pushSequence(shapeList, m.popToMark())
	case opEmptyTuple:
		m.pushSequence(shapeTuple, nil)
	case opTuple:
		m.pushSequence(shapeTuple, m.popToMark())
	case opTuple1, opTuple2, opTuple3:
		m.pushSequence(shapeTuple, m.take(int(op-opTuple1)+1))
	case opEmptySet:
		m.pushSequence(shapeSet, nil)
	case opFrozenSet:
		m.pushSequence(shapeSet, m.popToMark())
	case opAppend:
		m.addItems(m.take(1))
	case opAppends, opAddItems:
		m.addItems(m.popToMark())
	case opEmptyDict:
		m.push(m.make(object{shape: shapeDict}))
	case opDict:
		dict := m.make(object{shape: shapeDict})
		m.addPairs(dict.object, m.popPairs())
		m.push(dict)
	case opSetItem:
		pair := m.take(2)
		m.addPairs(m.top().object, pair)
	case opSetItems:
		pairs := m.popPairs()
		m.addPairs(m.top().object, pairs)
	default:
		return false
	}
	return true
}

func (m *machine) sequence(s shape, items []value) value {
	return m.make(object{shape: s, items: graph.Append(m.b, nil, items...)})
}

func (m *machine) pushSequence(s shape, items []value) { m.push(m.sequence(s, items)) }

func (m *machine) addItems(items []value) {
	if o := m.top().object; o != nil {
		o.items = graph.Append(m.b, o.items, items...)
	}
}

func (m *machine) popPairs() []value {
	if (m.depth-m.floor())%2 != 0 {
		m.Fail(decode.ErrSyntax)
	}
	return m.popToMark()
}

func (m *machine) addPairs(o *object, pairs []value) {
	for i := 0; o != nil && i < len(pairs); i += 2 {
		o.hasOddKeys = o.hasOddKeys || pairs[i].kind != tree.String
		o.keys = graph.Append(m.b, o.keys, pairs[i])
		o.values = graph.Append(m.b, o.values, pairs[i+1])
	}
}
