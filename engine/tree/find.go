package tree

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Field is a parsed path.
type Field struct{ steps []step }

// IsRoot reports whether the field is the whole save.
func (f Field) IsRoot() bool { return len(f.steps) == 0 }

// step is a key, a position, or the value of an identity key.
type step struct {
	key      string
	index    int // -1 unless it is a position
	identity string
	wild     bool // it is a * with no quotes, which Compare takes for every element
}

// String spells a step as a path does.
func (s step) String() string {
	switch {
	case s.identity != "":
		return "[" + quoteOdd(s.identity) + "=" + quoteOdd(s.key) + "]"
	case s.index >= 0:
		return "[" + strconv.Itoa(s.index) + "]"
	}
	return quoteOdd(s.key)
}

// ParseField reads a path such as player.items[2].count, guidObjects[guid=9f2c].hp or "odd.key".x.
// An empty one, or ".", is the whole save.
func ParseField(path string) (f Field, err error) {
	rest := strings.TrimPrefix(strings.TrimSpace(path), ".")
	for ; rest != "" && err == nil; rest = strings.TrimPrefix(rest, ".") {
		s := step{index: -1}
		if inside, ok := strings.CutPrefix(rest, "["); ok {
			s, rest, err = parseBrackets(inside)
		} else {
			bare := rest[0] != '"'
			s.key, rest, err = parseName(rest, ".[")
			s.wild = bare && s.key == "*"
		}
		f.steps = append(f.steps, s)
	}
	if err != nil {
		return f, fmt.Errorf(`%s is not a field such as player.items[2].count or items[id=key].count: %w`, path, err)
	}
	return f, nil
}

func parseName(text, stops string) (name, rest string, err error) {
	if strings.HasPrefix(text, `"`) {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return "", "", fmt.Errorf("the quotes in %s do not close", text)
		}
		name, err = strconv.Unquote(quoted)
		return name, text[len(quoted):], err
	}
	end := strings.IndexAny(text, stops)
	switch {
	case end == 0:
		return "", "", fmt.Errorf("a name is missing before %s", text)
	case end < 0:
		end = len(text)
	}
	return text[:end], text[end:], nil
}

func parseBrackets(text string) (s step, rest string, err error) {
	s.index = -1
	if s.key, rest, err = parseName(text, "=]"); err != nil {
		return s, "", err
	}
	s.wild = strings.HasPrefix(text, "*]")
	if value, ok := strings.CutPrefix(rest, "="); ok {
		s.identity, s.wild = s.key, strings.HasPrefix(value, "*]")
		s.key, rest, err = parseName(value, "]")
	} else if n, notNumber := strconv.Atoi(s.key); notNumber == nil && n >= 0 && text[0] != '"' {
		s.index = n
	}
	rest, closed := strings.CutPrefix(rest, "]")
	if err == nil && !closed {
		err = fmt.Errorf("the bracket in [%s does not close", text)
	}
	return s, rest, err
}

// Find returns the way to a field. Wrappers such as Easy Save's .value may be left out, and a key
// may be in another letter case, or lack an attribute's @, where that is not ambiguous. The error says what is near.
func (n *Node) Find(f Field) (Trail, error) {
	way := walk{trail: Trail{}}
	_, rest, err := n.follow(f.steps, true, &way)
	trail := way.trail
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s %w", cmp.Or(n.PathOf(trail), "the save"), err)
	case len(rest) > 0:
		return nil, fmt.Errorf("%s %s", cmp.Or(n.PathOf(trail), "the save"), n.At(trail).describeMissing(rest[0]))
	}
	return trail, nil
}

// walk is what follow notes on its way.
type walk struct {
	trail  Trail // it is kept only if it does not start as nil
	passed int   // how many children the values on the way have
}

// follow takes as many steps as it can, and returns where they end and the others. A save's root is not taken for a
// wrapper when no step follows, nor for a list of one.
func (n *Node) follow(steps []step, isRoot bool, way *walk) (end *Node, rest []step, err error) {
	for inside := !isRoot; ; inside = true {
		way.passed += len(n.Children)
		i, used := -1, 0
		if len(steps) > 0 {
			i, used, err = n.matchChild(steps)
		}
		if err != nil {
			return n, steps, err
		}
		if i >= 0 {
			steps = steps[used:]
		} else {
			i = n.wrapped()
			if len(steps) > 0 && inside && (i < 0 || !n.Children[i].Branch()) && n.matchesAsOnlyElement(steps[0]) {
				steps = steps[1:]
				continue
			}
			if i < 0 || len(steps) == 0 && !inside {
				return n, steps, nil
			}
		}
		n = &n.Children[i]
		if way.trail != nil {
			way.trail = append(way.trail, i)
		}
	}
}

// matchesAsOnlyElement reports whether a step would name this value in a list of one. XML has a list only where there
// are two or more.
func (n *Node) matchesAsOnlyElement(s step) bool { return n.Kind != List && (s.index == 0 || n.has(s)) }

// has reports whether a value has the identity that a step asks for.
func (n *Node) has(s step) bool {
	if s.identity == "" {
		return false
	}
	id := n.identity(s.identity)
	return id != nil && id.Text == s.key
}

// keyMatchers are the ways in which a key may match what was typed, the strictest first.
var keyMatchers = []func(key, typed string) bool{
	func(key, typed string) bool { return key == typed },
	strings.EqualFold,
	func(key, typed string) bool { return len(key) > 0 && key[0] == '@' && key[1:] == typed },
}

// matchChild returns the child that the first steps name, or -1, and how many steps that took: a key may have dots in
// it.
func (n *Node) matchChild(steps []step) (child, used int, err error) {
	s := &steps[0]
	if s.identity == "" && n.Kind == Object {
		if child = n.exactly(s.key); child >= 0 {
			return child, 1, nil
		}
	}
	switch {
	case n.has(*s): // itself, and not a member that happens to share its identity
		return -1, 0, nil
	case s.identity != "":
		child, err = n.only(s.identity+"="+s.key, func(c *Node) bool { return c.has(*s) })
		return child, 1, err
	case n.Kind == List:
		first := n.FirstPosition()
		if i, err := strconv.Atoi(s.key); err == nil && i >= first && i-first < len(n.Children) {
			return i - first, 1, nil
		}
		return -1, 0, nil
	}
	for _, same := range keyMatchers {
		key := s.key
		for used = 1; ; used++ {
			if child, err = n.only(key, func(c *Node) bool { return same(c.Key, key) }); child >= 0 || err != nil {
				return child, used, err
			}
			if used == len(steps) || steps[used].identity != "" {
				break
			}
			key += "." + steps[used].key
		}
	}
	return -1, 0, nil
}

// exactly is the quick way to the usual member, whose key is spelt as it was typed and occurs once. It returns -1 for
// any other.
func (n *Node) exactly(key string) int {
	found := -1
	for i := range n.Children {
		if n.Children[i].Key != key {
			continue
		} else if found >= 0 {
			return -1
		}
		found = i
	}
	return found
}

func (n *Node) only(what string, match func(*Node) bool) (int, error) {
	found := -1
	for i := range n.Children {
		if !match(&n.Children[i]) {
			continue
		} else if found >= 0 {
			return -1, fmt.Errorf("has %s more than once", what)
		}
		found = i
	}
	return found, nil
}

// wrapperKeys hold the content of Easy Save's entries, JSON in strings, XML elements, and RPG Maker's and Odin's
// lists.
var wrapperKeys = []string{"value", "jsonValue", "#text", "@a", "$rcontent", "$pcontent"}

// wrapped returns the child that holds all of an object's meaning, the others being only about it; or -1.
func (n *Node) wrapped() int {
	if n.Kind != Object || len(n.Children) < 2 {
		return -1
	}
	inner := -1
	for i := range n.Children {
		switch key := n.Children[i].Key; {
		case key == "@a" && n.Children[i].Kind != List: // an XML attribute, such as a colour's alpha
		case inner < 0 && slices.Contains(wrapperKeys, key):
			inner = i
		case key == "__type", strings.HasPrefix(key, "@"), strings.HasPrefix(key, "$"):
		case (key == "key" || key == "typeName") && n.Child("jsonValue") != nil:
		default:
			return -1
		}
	}
	return inner
}

// describeMissing words a step that leads nowhere.
func (n *Node) describeMissing(s step) string {
	const shown = 5
	switch {
	case !n.Branch():
		return fmt.Sprintf("is %s, which has no fields", n.Summary(40))
	case len(n.Children) == 0:
		return "is empty"
	case n.Kind == List && s.identity == "":
		return fmt.Sprintf("is a list, from [%d] to [%d]", n.FirstPosition(), n.FirstPosition()+len(n.Children)-1)
	}
	want := quoteOdd(s.key)
	if s.identity != "" {
		want = "[" + s.identity + "=" + want + "]"
	}
	type candidate struct {
		name string
		away int
	}
	near, stepOf := make([]candidate, len(n.Children)), n.ChildSteps()
	for i := range near {
		near[i] = candidate{stepOf(i), distance(want, stepOf(i))}
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return a.away - b.away })
	var names []string
	for _, c := range near[:min(len(near), shown)] {
		names = append(names, c.name)
	}
	return fmt.Sprintf("has no %s; the nearest of what it has: %s", want, strings.Join(names, ", "))
}

const longestCompared = 48 // bytes of a name

// distance counts the single edits between the starts of two names, in any letter case.
func distance(a, b string) int {
	start := func(name string) string { return name[:min(len(name), longestCompared)] }
	a, b = start(strings.ToLower(start(a))), start(strings.ToLower(start(b))) // lower case can take more bytes
	var row [longestCompared + 1]int
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
