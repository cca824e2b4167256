package condition

import (
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"strings"

	"savescope/engine/tree"
)

var (
	trueNode  = &tree.Node{Kind: tree.Bool, Text: "true"}
	falseNode = &tree.Node{Kind: tree.Bool, Text: "false"}
	nullNode  = &tree.Node{Kind: tree.Null, Text: "null"}
)

// value is a node, a number that was worked out, or neither: a missing field.
type value struct {
	node   *tree.Node
	number number
	typed  bool // the EXPR has it, and not the save
}

func truth(is bool) value {
	if is {
		return value{node: trueNode}
	}
	return value{node: falseNode}
}

func (v *value) isMissing() bool { return v.node == nil && !v.number.valid }

func (v *value) is(kind tree.Kind) bool { return v.node != nil && v.node.Kind == kind }

// truth reads true and false in any letter case, and 1 and 0, as XML and INI files spell them.
func (v *value) truth() (is, known bool) {
	text, _ := v.text()
	text = strings.TrimSpace(text)
	is = text == "1" || strings.EqualFold(text, "true")
	return is, is || text == "0" || strings.EqualFold(text, "false")
}

// text returns a string, or a number or a truth value as the file spells it.
func (v *value) text() (string, bool) {
	if v.node == nil || v.node.Branch() || v.node.Kind == tree.Null {
		return "", false
	}
	return v.node.Text, true
}

func (r *run) numberIn(v *value) number {
	if v.number.valid || v.node == nil {
		return v.number
	}
	r.spendOn(v.node.Text)
	return numberOf(v.node)
}

// comparison tests two values that are not missing.
type comparison func(r *run, a, b value) bool

var comparisons = map[string]comparison{
	"==":         (*run).equal,
	"!=":         func(r *run, a, b value) bool { return !r.equal(a, b) },
	"in":         func(r *run, a, b value) bool { return r.has(b, a) },
	"contains":   (*run).contains,
	"startsWith": onText(strings.HasPrefix),
	"endsWith":   onText(strings.HasSuffix),
}

// signs are the outcomes of ordering two values that an operator accepts: less, equal and greater.
type signs [3]bool

var signsOf = map[string]signs{
	"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
}

// test is an operator of comparison.
type test struct {
	compare comparison // nil for one that orders
	signs   signs
	negated bool
}

// compare is false for a missing field, even if the test is negated.
func (r *run) compare(t *term) bool {
	a, b := r.operand(t.args[0]), r.operand(t.args[1])
	switch {
	case a.isMissing(), b.isMissing():
		return false
	case t.test.compare != nil:
		return t.test.compare(r, *a, *b) != t.test.negated
	}
	switch x, y := r.numberIn(a), r.numberIn(b); {
	case x.isNaN(), y.isNaN():
		return false
	case x.valid && y.valid:
		return t.test.signs[1+x.compare(y)]
	case a.is(tree.String) && b.is(tree.String):
		return t.test.signs[1+strings.Compare(a.node.Text, b.node.Text)]
	}
	for i, v := range []*value{a, b} {
		if arg := t.args[i]; v.node != nil && v.node.Branch() && arg.namesOneValue() {
			const format = "this field is %s, which is no number; compare len(%s), or a field inside it"
			r.fault(arg.column, format, v.node.Summary(valueWidth), arg.field.Path)
		}
	}
	return false
}

// operand is eval for one side of a comparison. It copies no value where it need not.
func (r *run) operand(t *term) *value {
	switch t.op {
	case opValue:
		return &t.value
	case opField:
		return r.read(t)
	}
	m := &r.memos[t.slot]
	m.value = r.eval(t)
	return &m.value
}

func (r *run) equal(a, b value) bool {
	first, aIsText := a.text()
	second, bIsText := b.text()
	switch {
	case aIsText && bIsText && (a.typed && a.is(tree.String) || b.typed && b.is(tree.String)):
		r.spendOn(first)
		return first == second // Quotes ask for that very text: version "1.10" is not "1.1".
	case a.is(tree.Bool), b.is(tree.Bool):
		x, xKnown := a.truth()
		y, yKnown := b.truth()
		return xKnown && yKnown && x == y
	}
	x, y := r.numberIn(&a), r.numberIn(&b)
	switch {
	case x.isNaN(), y.isNaN():
		return x.isNaN() && y.isNaN()
	case a.is(tree.String) && b.is(tree.String) && !x.exact && math.Abs(x.float) >= largestExactFloat:
		return first == second // They are ids, too long to be told apart as numbers.
	case x.valid, y.valid:
		return x.valid && y.valid && x.compare(y) == 0
	case a.node.Kind != b.node.Kind:
		return false
	case a.node.Branch():
		return r.equalChildren(a, b)
	}
	return first == second
}

func (v *value) child(i int) value { return value{node: &v.node.Children[i], typed: v.typed} }

// equalChildren ignores the order of an object's keys.
func (r *run) equalChildren(a, b value) bool {
	if len(a.node.Children) != len(b.node.Children) {
		return false
	}
	for i := range a.node.Children {
		mine, theirs := a.child(i), b.child(i)
		if a.is(tree.Object) && mine.node.Key != theirs.node.Key {
			r.spend(len(b.node.Children) / childrenPerStep)
			theirs.node = b.node.Child(mine.node.Key)
		}
		if !r.spend(1) || theirs.node == nil || !r.equal(mine, theirs) {
			return false
		}
	}
	return true
}

// has looks for an element of a list, or a key of an object. Any other value is a list of one, as XML has it.
func (r *run) has(whole, part value) bool {
	switch {
	case whole.is(tree.Object):
		r.spend(len(whole.node.Children) / childrenPerStep)
		key, ok := part.text()
		return ok && whole.node.Child(key) != nil
	case !whole.is(tree.List):
		return r.equal(whole, part)
	}
	for i := 0; i < len(whole.node.Children) && r.spend(1); i++ {
		if r.equal(whole.child(i), part) {
			return true
		}
	}
	return false
}

var containsText = onText(strings.Contains)

func (r *run) contains(whole, part value) bool {
	if whole.is(tree.List) || whole.is(tree.Object) {
		return r.has(whole, part)
	}
	return containsText(r, whole, part)
}

func onText(test func(text, part string) bool) comparison {
	return func(r *run, a, b value) bool {
		text, aIsText := a.text()
		part, bIsText := b.text()
		return aIsText && bIsText && r.spendOn(text) && test(text, part)
	}
}

// matching makes a test that pays before it matches, for the worst case: every part of the pattern at every byte.
func matching(pattern string) (comparison, error) {
	parts, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	size := patternSize(parts)
	if size > maxPattern {
		return nil, fmt.Errorf("with its repeats, a regular expression may have at most %d parts", maxPattern)
	}
	compiled, err := regexp.Compile(pattern)
	return func(r *run, a, _ value) bool {
		text, ok := a.text()
		return ok && r.spend(len(text)*size/4) && compiled.MatchString(text)
	}, err
}

// patternSize counts the parts of a regular expression, which repeats can make many times its length.
func patternSize(pattern *syntax.Regexp) int {
	size := 1
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		size += patternSize(part) * max(1, pattern.Min, pattern.Max)
	}
	return size
}
