package condition

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// parsed is the library's tree for some tokens.
type parsed struct {
	root    ast.Node
	tokens  []token
	offsets []int // of each token, in the text that the parser read
}

func parse(tokens []token) (parsed, *SyntaxError) {
	s := parsed{tokens: tokens}
	var source strings.Builder
	for _, t := range tokens {
		s.offsets = append(s.offsets, source.Len())
		switch t.kind {
		case symbolToken:
			source.WriteString(t.symbol + " ")
		case endToken:
			source.WriteString(" ")
		default:
			source.WriteString("x ")
		}
	}
	result, err := parser.Parse(source.String())
	if err == nil {
		s.root = result.Node
		return s, nil
	}
	var located *file.Error
	if !errors.As(err, &located) {
		return s, faultAt(1, "%v", err)
	}
	return s, s.unexpected(s.indexAt(located.From))
}

func (s parsed) indexAt(offset int) int {
	i, exact := slices.BinarySearch(s.offsets, offset)
	if !exact {
		i--
	}
	return i
}

// tokenOf returns the token at which the parser has placed a node: for an operation, its operator.
func (s parsed) tokenOf(n ast.Node) token { return s.tokens[s.indexAt(n.Location().From)] }

// unexpected words the parser's complaint about a token, since its own words would name a placeholder.
func (s parsed) unexpected(i int) *SyntaxError {
	t := s.tokens[i]
	if i == 0 && t.kind == endToken {
		return faultAt(1, "the condition is empty; write one such as gold < 0")
	} else if i == 0 {
		return faultAt(t.column, "a field or a value is missing before %s", t.text)
	}
	last := s.tokens[i-1]
	switch {
	case !last.endsOperand() && last.symbol == "not" && i > 1 && s.tokens[i-2].endsOperand():
		return faultAt(last.column, "after a value, not goes with in, contains, startsWith, endsWith or matches")
	case !last.endsOperand():
		return faultAt(t.column, "a field or a value is missing after %s", last.text)
	case t.kind == endToken:
		open := s.lastOpen()
		return faultAt(open.column, "this %s does not close", open.text)
	case t.symbol == ")", t.symbol == "]":
		return faultAt(t.column, "this %s closes nothing", t.text)
	case t.symbol == ",":
		return faultAt(t.column, "a comma belongs in a call or a list; write numbers as 1.5 or 1000")
	}
	const format = `an operator such as == or and is missing before %s; text with spaces needs quotes, "like this"`
	return faultAt(t.column, format, t.text)
}

// lastOpen returns the innermost bracket that does not close.
func (s parsed) lastOpen() token {
	closed := 0
	for _, t := range slices.Backward(s.tokens) {
		switch t.symbol {
		case ")", "]":
			closed++
		case "(", "[":
			if closed == 0 {
				return t
			}
			closed--
		}
	}
	return s.tokens[0]
}

// isChain reports whether the parser has made an "and" out of a chain such as 0 < hp < 10.
func isChain(n *ast.BinaryNode) bool { return n.Operator == "&&" && n.Location() == n.Right.Location() }

// negatedOperator returns the comparison in "a not in b", which the parser gives as "not (a in b)".
func negatedOperator(n *ast.UnaryNode) (*ast.BinaryNode, bool) {
	inner, ok := n.Node.(*ast.BinaryNode)
	return inner, ok && n.Location() == inner.Location()
}

// liftNot takes a "not" off the front of a comparison, and reports whether there was one. The parser reads
// "not gold < 0" as "(not gold) < 0", which nobody means.
func liftNot(place *ast.Node) bool {
	switch n := (*place).(type) {
	case *ast.BinaryNode:
		_, logical := logicalOperators[n.Operator]
		return (!logical || isChain(n)) && liftNot(&n.Left)
	case *ast.UnaryNode:
		if inner, ok := negatedOperator(n); ok {
			return liftNot(&inner.Left)
		}
		if n.Operator == "not" || n.Operator == "!" {
			*place = n.Node
			return true
		}
	}
	return false
}
