// Package condition is the language of EXPR: a condition over the fields of a save, and of the version before it.
// The grammar is that of github.com/expr-lang/expr, whose parser reads it. That library's machine never runs: the
// package evaluates a few operators and functions over a tree, with a bound on the work. It does no I/O.
package condition

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"savescope/engine/tree"
)

// The limits of a condition.
const (
	maxLength  = 4096       // characters
	maxTerms   = 1000       // fields, values, operators and calls
	maxWork    = 20_000_000 // steps for one save; a step is about one comparison
	maxPattern = 5000       // parts of a regular expression
	maxValues  = 100_000    // in a Result
)

const valueWidth = 40 // of a value in a message

// Condition is a parsed EXPR. It never changes, so goroutines may share it.
type Condition struct {
	text   string
	root   *term
	fields []*field
	loops  []*loop
	slots  int // how many terms keep their last value during an evaluation

	usesPrevious bool
}

// Field is a FIELD that a condition reads.
type Field struct {
	Path   string // as tree.ParseField takes it
	Column int    // of its first use, in characters from 1
}

// Result is what a condition makes of a save.
type Result struct {
	Holds bool
	// Values are the concrete fields that decided it, whichever way; at most 100,000. Where a list's elements all
	// decided it together, as when none is below 0, the first stands for them if the condition holds, and none is given
	// if it does not. Explain gives them all.
	Values []Value
	Found  []bool // for each of Fields, whether it matches anything in either save
	Cut    bool   // a limit has ended the search for Values, so there may be more
}

// Value is one concrete field.
type Value struct {
	Path string
	Node *tree.Node // nil for a missing field
	Was  *tree.Node // what prev read there, if anything
	// Together is true for an element that did not decide anything alone, but only with the rest of its list.
	Together bool
}

// String reads like "npcs[id=7].hp is -3", or "gold is 5 (was 2000)".
func (v Value) String() string {
	text := cmp.Or(v.Path, "the save") + " is missing"
	if v.Node != nil {
		text = cmp.Or(v.Path, "the save") + " is " + v.Node.Summary(valueWidth)
	}
	if v.Was != nil {
		text += " (was " + v.Was.Summary(valueWidth) + ")"
	}
	return text
}

// Describe words the first few of some values, and counts the others.
func Describe(values []Value, most int) string {
	var texts []string
	for _, v := range values[:min(len(values), most)] {
		texts = append(texts, v.String())
	}
	if more := len(values) - most; len(values) >= maxValues {
		texts = append(texts, fmt.Sprintf("and at least %d more", more))
	} else if more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, ", ")
}

// SyntaxError is a fault at one place in an EXPR.
type SyntaxError struct {
	Text    string // the EXPR
	Column  int    // in characters, from 1
	Problem string // what is wrong there, and a hint
}

// Error is one line, which shows a long EXPR only around the column.
func (e *SyntaxError) Error() string {
	const around = 60
	text := []rune(e.Text)
	from, to := max(0, min(e.Column, len(text))-around), min(len(text), e.Column+around)
	shown := strings.Join(strings.Fields(string(text[from:to])), " ")
	if from > 0 {
		shown = "…" + shown
	}
	if to < len(text) {
		shown += "…"
	}
	return fmt.Sprintf("column %d of `%s`: %s", e.Column, shown, e.Problem)
}

// Parse reads an EXPR. Its error is a *SyntaxError.
func Parse(text string) (*Condition, error) {
	c := &Condition{text: text}
	if err := c.compile(); err != nil {
		err.Text = text
		return nil, err
	}
	return c, nil
}

func (c *Condition) compile() *SyntaxError {
	if utf8.RuneCountInString(c.text) > maxLength {
		return faultAt(maxLength+1, "a condition may have at most %d characters", maxLength)
	}
	tokens, err := scan(c.text)
	if err != nil {
		return err
	}
	syntax, err := parse(tokens)
	if err != nil {
		return err
	}
	b := builder{Condition: c, syntax: syntax}
	c.root = b.condition(syntax.root)
	if b.err != nil {
		return b.err
	}
	bind(c.root, nil)
	return nil
}

func faultAt(column int, format string, args ...any) *SyntaxError {
	return &SyntaxError{Column: column, Problem: fmt.Sprintf(format, args...)}
}

// String returns the EXPR as it was given.
func (c *Condition) String() string { return c.text }

// Fields lists every FIELD that the condition reads, once each.
func (c *Condition) Fields() []Field {
	fields := make([]Field, len(c.fields))
	for i, f := range c.fields {
		fields[i] = f.Field
	}
	return fields
}

// UsesPrevious reports whether the condition calls prev.
func (c *Condition) UsesPrevious() bool { return c.usesPrevious }

// Eval decides the condition for a save. previous may be nil. It fails if that takes too much work, if a field is
// there twice, or if a field is of a type that cannot have been meant, such as a list that is compared with a number.
func (c *Condition) Eval(now, previous *tree.Node) (Result, error) {
	return c.evaluate(now, previous, false)
}

// Explain is Eval, but its Values also have every element of a list that decided the condition as a whole.
func (c *Condition) Explain(now, previous *tree.Node) (Result, error) {
	return c.evaluate(now, previous, true)
}

func (c *Condition) evaluate(now, previous *tree.Node, inFull bool) (Result, error) {
	r := newRun(c, now, previous)
	result := Result{Holds: r.holds(c.root), Found: make([]bool, len(c.fields))}
	if err := r.failure(); err != nil {
		err.Text = c.text
		return Result{}, err
	}
	why := explainer{run: r}
	if inFull {
		why.samples = maxValues
	} else if result.Holds {
		why.samples = 1
	}
	why.explain(c.root)
	result.Values, result.Cut = why.values, why.isFull()
	for i, f := range c.fields {
		result.Found[i] = presenceOf(now, f.legs) == present || presenceOf(previous, f.legs) == present
	}
	return result, nil
}

// Unmatched returns the error for one of Fields that matches nothing. nearest may be "".
func (c *Condition) Unmatched(field int, nearest string) error {
	f := c.fields[field]
	problem := f.Path + " matches nothing"
	if f.mayBeText {
		problem += fmt.Sprintf("; if it is text, write %q", f.Path)
	} else if strings.Contains(tree.AnyElement(f.Path), "-") {
		problem += "; to subtract, put spaces around the -"
	}
	if nearest != "" {
		problem += "; the nearest field is " + nearest
	}
	return &SyntaxError{Text: c.text, Column: f.Column, Problem: problem}
}

// Lacking lists those of Fields that a save does not have and should. It leaves out a field that the condition tests
// with exists, a field of the elements of a list that is empty, and one that only prev reads and finds.
func (c *Condition) Lacking(now, previous *tree.Node) (fields []int) {
	for i, f := range c.fields {
		foundEarlier := !f.readNow && presenceOf(previous, f.legs) != absent
		if !c.expectsAbsence(f) && !foundEarlier && presenceOf(now, f.legs) == absent {
			fields = append(fields, i)
		}
	}
	return fields
}

// expectsAbsence reports whether exists tests the field, or a value that the field is in.
func (c *Condition) expectsAbsence(f *field) bool {
	for _, tested := range c.fields {
		rest, inside := strings.CutPrefix(f.Path, tested.Path)
		if tested.optional && inside && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return true
		}
	}
	return false
}

// ForAll returns all(EXPR) if the condition can hold because of one element, without saying so with any. Otherwise it
// returns nil.
func (c *Condition) ForAll() *Condition {
	if !c.root.holdsForOne(true) {
		return nil
	}
	all := &Condition{text: "all(" + strings.TrimSpace(c.text) + ")"}
	if all.compile() != nil { // It has passed a limit.
		return nil
	}
	return all
}

// presence says whether a save has a field.
type presence uint8

const (
	absent      presence = iota
	inEmptyList          // it is not there, but neither is any element that could have it
	present
)

func presenceOf(from *tree.Node, legs []tree.Leg) presence {
	to := legs[0].Reach(from)
	if to == nil {
		return absent
	} else if len(legs) == 1 {
		return present
	} else if isEmpty(to) {
		return inEmptyList
	}
	best := absent
	elements := tree.NewElements(nil, to, legs[:1])
	for e := range elements.All {
		if best = max(best, presenceOf(e.New, legs[1:])); best == present {
			break
		}
	}
	return best
}

// isEmpty reports whether a value is a list of nothing. XML has one as an element with no content.
func isEmpty(n *tree.Node) bool {
	return n.Kind == tree.Null || len(n.Children) == 0 && n.Text == ""
}
