// Package rules reads conditions that every save must meet, and judges a save by them. It does no I/O.
package rules

import (
	"errors"
	"fmt"
	"strings"

	"savescope/engine/layer/textenc"
	"savescope/engine/query/condition"
	"savescope/engine/tree"
)

// MaxFileSize is the limit for a file of rules, in bytes.
const MaxFileSize = 1 << 20

// Rule is a condition that has to hold.
type Rule struct {
	*condition.Condition
	Place string // the file and line that it is from, or ""
}

// New reads one rule.
func New(text string) (Rule, error) {
	c, err := condition.Parse(text)
	return Rule{Condition: c}, err
}

// Read reads a file with a rule on each line. Its error names the first few bad lines.
func Read(name string, data []byte) (rules []Rule, err error) {
	const mostErrors = 10
	var faults []error
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(textenc.Text(data)))
	for i, line := range strings.Split(text, "\n") {
		line = withoutComment(line)
		if strings.TrimSpace(line) == "" {
			continue
		}
		rule, err := New(line)
		rule.Place = fmt.Sprintf("%s:%d", name, i+1)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", rule.Place, err))
		}
		if len(faults) == mostErrors {
			break
		}
		rules = append(rules, rule)
	}
	if len(rules) == 0 {
		return nil, fmt.Errorf("%s has no rules; write one on each line, such as gold >= 0", name)
	}
	return rules, errors.Join(faults...)
}

// withoutComment cuts a line at a # or a // that starts a word outside quotes. The # of a.#text stays.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		startsWord := i == 0 || line[i-1] == ' ' || line[i-1] == '\t'
		switch c := line[i]; {
		case c == '\\' && quote != 0 && quote != '`':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '"', c == '\'', c == '`':
			quote = c
		case startsWord && (c == '#' || strings.HasPrefix(line[i:], "//")):
			return line[:i]
		}
	}
	return line
}

// Text returns the rule on one line, without the space around it.
func (r Rule) Text() string { return strings.TrimSpace(r.String()) }

// Outcome is what a rule makes of a save.
type Outcome struct {
	Holds  bool
	Values []condition.Value // why it does not hold
	// Faults are why the rule says nothing about this save, such as fields that match nothing. It then does not hold.
	Faults []error
	// ForAll is the all(...) form of a rule that holds only because a wildcard means any. Exceptions break that form.
	ForAll     string
	Exceptions []condition.Value
}

// Judge applies the rule to a save. previous may be nil.
func (r Rule) Judge(save, previous *tree.Node) (o Outcome) {
	o.Faults = r.unmatched(save, previous)
	result, err := r.Explain(save, previous)
	if err != nil {
		o.Faults = append(o.Faults, err)
	}
	if len(o.Faults) > 0 {
		return o
	}
	if !result.Holds {
		return Outcome{Values: missingLast(result.Values)}
	}
	o.Holds = true
	if all := r.ForAll(); all != nil {
		// The rule has been judged. If its stricter form takes too much work, only the advice is lost.
		if strict, err := all.Eval(save, previous); err == nil && !strict.Holds && len(strict.Values) > 0 {
			o.ForAll, o.Exceptions = all.String(), missingLast(strict.Values)
		}
	}
	return o
}

// missingLast keeps a list's empty places from hiding the element with a wrong value.
func missingLast(values []condition.Value) []condition.Value {
	var there, missing []condition.Value
	for _, v := range values {
		if v.Node != nil {
			there = append(there, v)
		} else {
			missing = append(missing, v)
		}
	}
	return append(there, missing...)
}

// unmatched keeps a mistyped field from passing, as it would in "not (glod < 0)".
func (r Rule) unmatched(save, previous *tree.Node) (faults []error) {
	fields := r.Fields()
	for _, i := range r.Lacking(save, previous) {
		near, _ := save.NearField(fields[i].Path)
		faults = append(faults, r.Unmatched(i, near.Path))
	}
	return faults
}
