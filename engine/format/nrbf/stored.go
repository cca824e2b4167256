package nrbf

import (
	"errors"
	"fmt"
	"slices"
)

// deepestEdit bounds the recursion of an edit. BinaryFormatter nests only structs.
const deepestEdit = 4096

// classDefinition is a class as its record has it.
type classDefinition struct {
	record        uint8
	name, library string
	members       []string
	types         []declaredType // nil if the record has none
}

// arrayForm is what an array's record has besides its lengths.
type arrayForm struct {
	record, shape uint8
	bounds        []byte
	element       declaredType
}

// storedObject is what it takes to write an object as it was written.
type storedObject struct {
	arrayForm
	libraries []string // those whose records come right before it
	offset    int      // where the start of its record ends
	inline    bool     // its record is inside another object's
}

// storedStream is the same for a stream. The methods for a parser do nothing on a nil one.
type storedStream struct {
	headerAt  int
	libraries map[int32]string
	objects   map[int32]*graphObject
	all       []*graphObject // in the order of their records
	holder    *graphObject   // an array of ours, whose one element is the root
	root      *graphObject   // as it was read
	wasUsed   map[*graphObject]bool
	err       error // why it cannot be edited

	unplaced []string // libraries that no object has followed yet
}

func (s *storedStream) addLibrary(id int32, name []byte) {
	if s != nil {
		s.libraries[id] = string(name)
		s.unplaced = append(s.unplaced, string(name))
	}
}

func (s *storedStream) library(id int32) string {
	if s == nil {
		return ""
	}
	name, known := s.libraries[id]
	if !known {
		s.err = errors.New("it uses a library that it has not named")
	}
	return name
}

func (s *storedStream) add(o *graphObject, form arrayForm, offset, depth int) {
	switch {
	case s == nil:
		return
	case form.record == recordMethodCall || form.record == recordMethodReturn:
		s.err = errors.New("it is a remoting message")
	case depth > deepestEdit:
		s.err = fmt.Errorf("it is nested more than %d deep", deepestEdit)
	}
	o.stored = &storedObject{arrayForm: form, libraries: s.unplaced, offset: offset, inline: depth > 0}
	s.all, s.unplaced = append(s.all, o), nil
}

// finish gives each reference its object, so that it keeps its meaning in another stream. It returns the root.
func (s *storedStream) finish(root *graphObject) graphValue {
	for _, o := range s.all {
		for i, v := range o.values {
			if v.reference {
				o.values[i].object = s.objects[int32(v.n)]
			}
		}
	}
	s.root, s.wasUsed = root, reachableFrom(root)
	s.holder = newArray(arrayForm{element: declaredType{binary: binarySystemClass}})
	s.holder.values, s.holder.count = []graphValue{{object: root, reference: true}}, 1
	return s.holder.values[0].in(s.holder, 0)
}

func reachableFrom(root *graphObject) map[*graphObject]bool {
	seen := map[*graphObject]bool{root: true}
	for waiting := []*graphObject{root}; len(waiting) > 0; waiting = waiting[1:] {
		for _, v := range waiting[0].values {
			if v.object != nil && !seen[v.object] {
				seen[v.object] = true
				waiting = append(waiting, v.object)
			}
		}
	}
	return seen
}

// newArray returns an empty one.
func newArray(form arrayForm) *graphObject {
	return &graphObject{lengths: []int{0}, primitive: form.element.inline(), stored: &storedObject{arrayForm: form}}
}

// arrayOf returns the form that BinaryFormatter gives to a flat array of a type.
func arrayOf(element declaredType) arrayForm {
	records := map[uint8]uint8{
		binaryPrimitive: recordPrimitiveArray, binaryString: recordStringArray, binaryObject: recordObjectArray,
	}
	if record, plain := records[element.binary]; plain {
		return arrayForm{record: record, element: element}
	}
	return arrayForm{record: recordArray, element: element}
}

// newClass returns a class that the stream does not have yet.
func newClass(definition classDefinition) *classInfo {
	class := &classInfo{definition: &definition}
	for _, t := range definition.types {
		class.primitives = append(class.primitives, t.inline())
	}
	class.describe(definition.name, definition.members)
	return class
}

func newInstance(class *classInfo, values []graphValue) *graphObject {
	return &graphObject{class: class, values: slices.Clone(values), stored: &storedObject{}}
}

func newString(text string) graphValue {
	return graphValue{object: &graphObject{text: text, stored: &storedObject{}}}
}
