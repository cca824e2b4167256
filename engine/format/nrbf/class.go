package nrbf

import (
	"regexp"
	"slices"
	"strings"

	"savescope/engine/format/internal/graph"
)

// classShape is what a class is to the author of a game.
type classShape uint8

const (
	shapePlain   classShape = iota
	shapeWrapper            // an enum, or a primitive that is a stream's root
	shapeGUID
	shapePair
	shapeList
	shapeDictionary // an array of pairs
	shapeTable      // an array of keys and one of values
	shapeStream     // a MemoryStream, whose size is where its bytes end
)

// layout says which members of a class hold its content. Each is "" if the class has no such member.
type layout struct {
	shape                   classShape
	items, keys, size, head string
	as                      primitiveType // what a wrapper's 64 bits stand for
	lacks                   string        // the member for the items, which an empty collection leaves out
	unique                  bool          // it is a set
}

// layouts goes by the sorted names of all members, not by the class's name. That takes in the classes that a
// game derives from these, and leaves out any with a field of its own, which would otherwise be hidden.
var layouts = map[string]layout{
	"value__":                          {shape: shapeWrapper, items: "value__"},
	"m_value":                          {shape: shapeWrapper, items: "m_value"},
	"_ticks":                           {shape: shapeWrapper, items: "_ticks", as: typeTimeSpan},
	"dateData ticks":                   {shape: shapeWrapper, items: "dateData", as: typeDateTime},
	"_a _b _c _d _e _f _g _h _i _j _k": {shape: shapeGUID},
	"key value":                        {shape: shapePair},

	"_items _size _version": {shape: shapeList, items: "_items", size: "_size"}, // List, ArrayList
	"_array _size _version": {shape: shapeList, items: "_array", size: "_size"}, // Stack

	"_array _head _size _tail _version":             {shape: shapeList, items: "_array", size: "_size", head: "_head"},
	"_array _growFactor _head _size _tail _version": {shape: shapeList, items: "_array", size: "_size", head: "_head"},
	"Capacity Comparer Elements Version":            {shape: shapeList, items: "Elements", unique: true}, // HashSet
	"Capacity Comparer Version":                     {shape: shapeList, lacks: "Elements"},
	"Comparer Count Items Version":                  {shape: shapeList, items: "Items", unique: true}, // SortedSet
	"Comparer Count Version":                        {shape: shapeList, lacks: "Items"},

	"Comparer HashSize KeyValuePairs Version": {shape: shapeDictionary, items: "KeyValuePairs"},
	"Comparer HashSize Version":               {shape: shapeDictionary, lacks: "KeyValuePairs"},

	"Comparer HashCodeProvider HashSize Keys LoadFactor Values Version": {
		shape: shapeTable, items: "Values", keys: "Keys",
	},
	"HashSize KeyComparer Keys LoadFactor Values Version": {
		shape: shapeTable, items: "Values", keys: "Keys",
	},
	"_size comparer keyList keys valueList values version": {
		shape: shapeTable, items: "values", keys: "keys", size: "_size",
	},
}

// classInfo is what instances share.
type classInfo struct {
	primitives []primitiveType // one a member; 0 where its value is a record
	name       string
	members    []string
	layout
	definition *classDefinition // nil unless it is read for an edit
}

// assemblyName is what follows each type argument of a generic class. It changes with the game's runtime.
var assemblyName = regexp.MustCompile(`, [^\[\]]*`)

// shortName is a class's name as its $type shows it.
func shortName(name string) string {
	name = assemblyName.ReplaceAllString(name, "")
	return name[:min(len(name), graph.LongestName)]
}

func (c *classInfo) describe(name string, members []string) {
	c.name, c.members = shortName(name), sourceNames(members)
	c.layout = layouts[strings.Join(slices.Sorted(slices.Values(c.members)), " ")]
	// A game's own class can have the same members as one of these by chance. An enum's value__ cannot.
	ambiguous := c.shape == shapePair || c.shape == shapeGUID || c.shape == shapeWrapper && c.items != "value__"
	switch {
	case strings.HasPrefix(name, "System.Collections.Generic.LinkedList`1"): // its members' names are anyone's
		c.layout = layout{shape: shapeList, lacks: "Data"}
		if slices.Contains(c.members, "Data") {
			c.layout = layout{shape: shapeList, items: "Data"}
		}
	case name == "System.IO.MemoryStream" && slices.Contains(c.members, "_buffer"):
		c.layout = layout{shape: shapeStream, items: "_buffer", size: "_length", head: "_origin"}
	case name == "System.IO.MemoryStream": // of Mono before version 4
		c.layout = layout{shape: shapeStream, items: "internalBuffer", size: "length", head: "initialIndex"}
	case !strings.HasPrefix(name, "System.") && ambiguous:
		c.shape = shapePlain
	}
}

// sourceNames turns Base+field and <Name>k__BackingField into field and Name, where those are unique.
func sourceNames(members []string) []string {
	names, uses := make([]string, len(members)), map[string]int{}
	for i, member := range members {
		name := member[strings.LastIndexByte(member, '+')+1:]
		if property, ok := strings.CutSuffix(name, ">k__BackingField"); ok {
			name = strings.TrimPrefix(property, "<")
		}
		names[i] = name
		uses[name]++
	}
	for i, name := range names {
		if uses[name] > 1 {
			name = members[i]
		}
		names[i] = name[:min(len(name), graph.LongestName)]
	}
	return names
}

// member returns a member's value, or a null.
func (o *graphObject) member(name string) graphValue {
	at := 0
	for _, v := range o.values {
		if o.class.members[at] == name {
			return v.in(o, at)
		}
		at += v.width()
	}
	return graphValue{n: 1}
}

// in notes whose member or element a value is.
func (v graphValue) in(owner *graphObject, index int) graphValue {
	v.owner, v.index = owner, int32(index)
	return v
}
