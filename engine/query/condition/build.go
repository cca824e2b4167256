package condition

import (
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"savescope/engine/tree"
)

// builder turns the library's tree into terms, and refuses whatever is not part of this language.
type builder struct {
	*Condition
	syntax   parsed
	terms    int
	previous bool         // it is inside prev
	err      *SyntaxError // the first
}

var logicalOperators = map[string]op{"and": opAnd, "&&": opAnd, "or": opOr, "||": opOr}

// fail notes an error, and returns a term to go on with.
func (b *builder) fail(column int, format string, args ...any) *term {
	if b.err == nil {
		b.err = faultAt(column, format, args...)
	}
	return &term{column: column}
}

func (b *builder) newTerm(op op, kind kind, column int, args ...*term) *term {
	t := &term{op: op, kind: kind, column: column, args: args, previous: b.previous, slot: b.slots}
	b.slots++
	return t
}

func (b *builder) applied(apply operation, kind kind, column int, args ...*term) *term {
	t := b.newTerm(opApply, kind, column, args...)
	t.apply = apply
	return t
}

// matched makes a test hold if it does for any element.
func (b *builder) matched(t *term) *term { return b.newTerm(opMatch, truthKind, t.column, t) }

// condition builds a term that has to be true or false.
func (b *builder) condition(n ast.Node) *term {
	t := b.build(n)
	switch t.kind {
	case truthKind:
		return t
	case anyKind:
		return b.matched(b.newTerm(opTruth, truthKind, t.column, t))
	}
	return b.fail(t.column, "this is a value, not a condition; compare it with something, as in gold < 0")
}

// operand builds a term where text would make no sense, so that a word in quotes is an odd key.
func (b *builder) operand(n ast.Node) *term { return b.asField(b.build(n)) }

func (b *builder) asField(t *term) *term {
	if t.op != opValue || t.kind != textKind {
		return t
	}
	return b.fieldTerm(strconv.Quote(t.value.node.Text), t.column)
}

func (b *builder) number(n ast.Node) *term {
	t := b.operand(n)
	if t.kind != anyKind && t.kind != numberKind {
		return b.fail(t.column, "a number is needed here")
	}
	return t
}

func (b *builder) build(n ast.Node) *term {
	at := b.syntax.tokenOf(n)
	if b.terms++; b.terms > maxTerms || b.err != nil {
		return b.fail(at.column, "a condition may have at most %d fields, values and operators", maxTerms)
	}
	switch n := n.(type) {
	case *ast.IdentifierNode:
		if at.kind == valueToken {
			return literal(at.value, at.column)
		}
		return b.fieldTerm(at.text, at.column)
	case *ast.ArrayNode:
		return b.list(n, at.column)
	case *ast.UnaryNode:
		return b.unary(n, at.column)
	case *ast.BinaryNode:
		return b.binary(n, at.column)
	case *ast.CallNode:
		return b.call(at, n.Arguments)
	}
	return b.fail(at.column, "only a field can have brackets after it, as in items[0]")
}

func literal(n *tree.Node, column int) *term {
	t := &term{op: opValue, column: column, value: value{node: n, typed: true}}
	switch n.Kind {
	case tree.Bool:
		t.kind = truthKind
	case tree.Number:
		t.kind, t.value.number = numberKind, numberOf(n)
	case tree.String:
		t.kind = textKind
	case tree.List:
		t.kind = listKind
	}
	return t
}

func (b *builder) fieldTerm(path string, column int) *term {
	t := b.newTerm(opField, anyKind, column)
	if known := slices.IndexFunc(b.fields, func(f *field) bool { return f.Path == path }); known >= 0 {
		t.field = b.fields[known]
		t.field.readNow = t.field.readNow || !b.previous
		return t
	}
	whole, err := tree.ParseField(path)
	if err != nil {
		return b.fail(column, "%v", err)
	}
	t.field = &field{Field: Field{path, column}, legs: whole.Legs(), readNow: !b.previous}
	var parent *loop
	for _, leg := range t.field.legs[:len(t.field.legs)-1] {
		parent = b.loopOf(parent, leg)
		t.field.loops = append(t.field.loops, parent)
	}
	b.fields = append(b.fields, t.field)
	return t
}

func (b *builder) loopOf(parent *loop, leg tree.Leg) *loop {
	for _, l := range b.loops {
		if l.parent == parent && l.legs[0].SameWildcard(&leg) {
			l.legs = append(l.legs, leg)
			return l
		}
	}
	l := &loop{index: len(b.loops), parent: parent, legs: []tree.Leg{leg}}
	b.loops = append(b.loops, l)
	return l
}

func (b *builder) list(n *ast.ArrayNode, column int) *term {
	list := &tree.Node{Kind: tree.List}
	for _, element := range n.Nodes {
		t := b.build(element)
		if t.op != opValue || b.err != nil {
			return b.fail(t.column, `a list holds only values, with text in quotes, as in ["Docks", 3]`)
		}
		list.Children = append(list.Children, *t.value.node)
	}
	return literal(list, column)
}

func (b *builder) unary(n *ast.UnaryNode, column int) *term {
	if inner, ok := negatedOperator(n); ok {
		if liftNot(&inner.Left) {
			return b.newTerm(opNot, truthKind, column, b.build(n))
		}
		return b.matched(b.comparison(inner.Operator, true, column, inner.Left, inner.Right))
	}
	if n.Operator == "not" || n.Operator == "!" {
		return b.newTerm(opNot, truthKind, column, b.condition(n.Node))
	}
	t := b.number(n.Node)
	switch {
	case n.Operator == "+":
		return t
	case t.op == opValue && t.kind == numberKind && !strings.HasPrefix(t.value.node.Text, "-"):
		return literal(&tree.Node{Kind: tree.Number, Text: "-" + t.value.node.Text}, column)
	}
	return b.applied(numeric(number.negated), numberKind, column, t)
}

func (b *builder) binary(n *ast.BinaryNode, column int) *term {
	if op, ok := logicalOperators[n.Operator]; ok && !isChain(n) {
		return b.newTerm(op, truthKind, column, b.condition(n.Left), b.condition(n.Right))
	}
	if calculate, ok := arithmetic[n.Operator]; ok {
		return b.applied(calculation(calculate), numberKind, column, b.number(n.Left), b.number(n.Right))
	}
	switch {
	case liftNot(&n.Left):
		return b.newTerm(opNot, truthKind, column, b.build(n))
	case isChain(n):
		return b.matched(b.newTerm(opAnd, truthKind, column, b.build(n.Left), b.build(n.Right)))
	}
	return b.matched(b.comparison(n.Operator, false, column, n.Left, n.Right))
}

func (b *builder) comparison(operator string, negated bool, column int, leftNode, rightNode ast.Node) *term {
	left, right := b.build(leftNode), b.build(rightNode)
	// To compare two values would make no sense, so one that is in quotes is an odd key.
	if right.op == opValue {
		left = b.asField(left)
	}
	if left.op == opValue && left.kind == numberKind {
		right = b.asField(right)
	}
	check := test{compare: comparisons[operator], signs: signsOf[operator], negated: negated}
	switch operator {
	case "<", "<=", ">", ">=":
		if left.kind == truthKind || right.kind == truthKind {
			return b.fail(column, "%s compares numbers or text, not conditions; join conditions with and", operator)
		}
	case "matches":
		check.compare = b.matcher(right)
	case "in":
		if right.kind != anyKind && right.kind != listKind {
			return b.fail(right.column, `in needs a list, as in ["Docks", 3]; for a part of a text, use contains`)
		}
	default:
		if left.op == opMatch && right.kind != truthKind && right.kind != anyKind {
			return b.fail(column, "a condition is compared with a value here; join conditions with and")
		}
		if right.op == opField && !strings.ContainsAny(right.field.Path, `["`) {
			right.field.mayBeText = true
		}
	}
	t := b.newTerm(opCompare, truthKind, column, left, right)
	t.test = check
	return t
}

func (b *builder) matcher(pattern *term) comparison {
	if pattern.op != opValue || pattern.kind != textKind {
		b.fail(pattern.column, `matches needs a regular expression in quotes, as in "^boss_\d+$"`)
		return nil
	}
	compare, err := matching(pattern.value.node.Text)
	if err != nil {
		b.fail(pattern.column, "%v", err)
	}
	return compare
}
