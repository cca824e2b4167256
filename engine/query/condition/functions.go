package condition

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"savescope/engine/tree"
)

// function is what can be called. Its name may be typed in any letter case.
type function struct {
	example     string
	least, most int // arguments
}

var functions = map[string]function{
	"any":        {"any(npcs[*].hp < 0 and npcs[*].alive)", 1, 1},
	"all":        {"all(npcs[*].hp >= 0)", 1, 1},
	"count":      {"count(npcs[*].hp < 0) > 2", 1, 1},
	"sum":        {"sum(items[*].weight) > 50", 1, maxTerms},
	"min":        {"min(npcs[*].hp) < 0", 1, maxTerms},
	"max":        {"max(npcs[*].hp) > 100", 1, maxTerms},
	"prev":       {"prev(gold) > gold", 1, 1},
	"exists":     {"exists(player.pet)", 1, 1},
	"isnan":      {"isnan(player.x)", 1, 1},
	"len":        {"len(inventory) > 40", 1, 1},
	"abs":        {"abs(player.x) > 1000", 1, 1},
	"round":      {"round(player.x) == 3", 1, 1},
	"lower":      {`lower(scene) == "foundry"`, 1, 1},
	"contains":   {`contains(scene, "Boss")`, 2, 2},
	"startswith": {`startsWith(scene, "Boss")`, 2, 2},
	"endswith":   {`endsWith(scene, "Boss")`, 2, 2},
	"matches":    {`matches(scene, "^Boss")`, 2, 2},
}

func (b *builder) call(at token, args []ast.Node) *term {
	name := strings.ToLower(at.text)
	f, known := functions[name]
	if !known {
		last := name[strings.LastIndex(name, ".")+1:] // as in scene.contains("x")
		nearest := functions[tree.NearestName(last, slices.Sorted(maps.Keys(functions)))]
		return b.fail(at.column, "there is no function %s; the nearest is used as in %s", at.text, nearest.example)
	}
	if len(args) < f.least || len(args) > f.most {
		return b.fail(at.column, "%s has the wrong number of arguments; use it as in %s", at.text, f.example)
	}
	switch name {
	case "any":
		return b.newTerm(opAny, truthKind, at.column, b.condition(args[0]))
	case "all":
		return b.newTerm(opAll, truthKind, at.column, b.condition(args[0]))
	case "count":
		return b.count(at.column, args[0])
	case "sum":
		return b.total(opSum, at.column, args)
	case "min":
		return b.total(opMin, at.column, args)
	case "max":
		return b.total(opMax, at.column, args)
	case "prev":
		return b.prev(at.column, args[0])
	case "exists":
		return b.exists(at.column, args[0])
	case "isnan":
		return b.matched(b.applied(isNaN, truthKind, at.column, b.number(args[0])))
	case "len":
		return b.length(at.column, b.operand(args[0]))
	case "abs":
		return b.applied(numeric(number.abs), numberKind, at.column, b.number(args[0]))
	case "round":
		return b.applied(numeric(number.rounded), numberKind, at.column, b.number(args[0]))
	case "lower":
		return b.applied(lower, textKind, at.column, b.operand(args[0]))
	}
	operator := strings.Replace(name, "with", "With", 1)
	return b.matched(b.comparison(operator, false, at.column, args[0], args[1]))
}

// length builds len, which gives nothing for a number. Where a field names that number, it is a mistake.
func (b *builder) length(column int, arg *term) *term {
	measure := func(r *run, v, _ value) value {
		if v.is(tree.Number) && arg.namesOneValue() {
			const format = "this field is %s, which has no length; len takes a list, an object or a text"
			r.fault(arg.column, format, v.node.Summary(valueWidth))
		}
		return length(r, v)
	}
	return b.applied(measure, numberKind, column, arg)
}

// count takes a list with no wildcard for its length.
func (b *builder) count(column int, arg ast.Node) *term {
	t := b.operand(arg)
	switch {
	case t.op == opField && len(t.field.loops) == 0:
		return b.length(column, t)
	case t.kind == anyKind:
		t = b.applied(isSet, truthKind, t.column, t)
	case t.kind != truthKind:
		return b.fail(t.column, "count needs a condition, as in %s", functions["count"].example)
	}
	return b.newTerm(opCount, numberKind, column, t)
}

// total builds sum, min or max. With several arguments it combines those, and runs through no list.
func (b *builder) total(op op, column int, args []ast.Node) *term {
	t := b.number(args[0])
	if len(args) == 1 {
		return b.newTerm(op, numberKind, column, t)
	}
	for _, arg := range args[1:] {
		t = b.applied(calculation(combinerOf(op)), numberKind, column, t, b.number(arg))
	}
	return t
}

func (b *builder) prev(column int, arg ast.Node) *term {
	if b.previous {
		return b.fail(column, "prev goes back one version, so it cannot be used inside prev")
	}
	b.previous, b.usesPrevious = true, true
	t := b.operand(arg)
	b.previous = false
	return b.newTerm(opPrev, t.kind, column, t)
}

func (b *builder) exists(column int, arg ast.Node) *term {
	t := b.operand(arg)
	tested := t
	if t.op == opPrev {
		tested = t.args[0]
	}
	if tested.op != opField {
		return b.fail(t.column, "exists needs a field, as in %s", functions["exists"].example)
	}
	tested.field.optional = true
	exists := func(_ *run, v, _ value) value { return truth(!v.isMissing()) }
	return b.matched(b.applied(exists, truthKind, column, t))
}

// operation is a function of one or two values.
type operation func(r *run, a, b value) value

func isNaN(r *run, v, _ value) value { return truth(math.IsNaN(r.numberIn(&v).float)) }

// isSet is true for a value that is there, and is not false, 0 or null.
func isSet(_ *run, v, _ value) value {
	is, known := v.truth()
	return truth(is || !known && !v.isMissing() && v.node != nil && v.node.Kind != tree.Null)
}

func length(r *run, v value) value {
	switch {
	case v.node == nil, v.node.Kind == tree.Null, v.node.Kind == tree.Number:
		return value{}
	case v.node.Branch():
		return value{number: integer(len(v.node.Children))}
	case v.node.Kind == tree.Bytes:
		return value{number: integer(len(v.node.Text))}
	}
	r.spendOn(v.node.Text)
	return value{number: integer(utf8.RuneCountInString(v.node.Text))}
}

func lower(r *run, v, _ value) value {
	text, ok := v.text()
	if !ok {
		return value{}
	}
	r.spend(len(text) / 4)
	return value{node: &tree.Node{Kind: tree.String, Text: strings.ToLower(text)}}
}

// numeric makes an operation that gives nothing for what is not a number.
func numeric(f func(number) number) operation {
	return func(r *run, v, _ value) value {
		n := r.numberIn(&v)
		if !n.valid {
			return value{}
		}
		return value{number: f(n)}
	}
}

func calculation(f func(a, b number) number) operation {
	return func(r *run, a, b value) value {
		x, y := r.numberIn(&a), r.numberIn(&b)
		if !x.valid || !y.valid {
			return value{}
		}
		return value{number: f(x, y)}
	}
}
