package query

import (
	"cmp"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/slot"
)

// Node is what a Runner needs of a node.
type Node interface {
	Timeline(api.TimelineRequest) ([]api.History, error)
	Query(api.Query) (api.Results, error)
}

// Runner asks a node questions.
type Runner struct {
	Node     Node
	Password string // it wins over the config's
}

// Question says which versions to look into, and what for.
type Question struct {
	Scope  string // a slot, a set, a directory, or "" for the whole folder
	Slots  string // a glob that the slots must match, or ""
	Series bool   // slots whose names differ only in their numbers are a series, however few and often written
	Newest bool   // look only into each slot's newest good version
	// From and To, if set, are the numbers of the first and the last version to look into.
	From, To int

	Fields  []string // give their values
	Where   string   // pass over the versions in which this condition does not hold
	Text    string   // find the keys and values that hold this, in any letter case
	Changed string   // find the changed fields whose paths hold this, in any letter case

	First       bool // give only the first match of each slot, or series
	OnlyChanges bool // of a wildcard's values, give only those that changed
	JSONLimit   int  // give each value as JSON too, if that is no longer than this

	// Begin, if set, is called before the first row. Its scope is spelled as the slot is, if it names one.
	Begin func(scope string, slots []string)
	// Progress, if set, is called before each batch with how many versions have been looked into.
	Progress func(done, total int)
}

// Check returns what is wrong with the question's fields, condition or glob.
func (q Question) Check() error {
	_, err := newExaminer(q.query())
	if err == nil && q.Slots != "" {
		err = slot.Globs{q.Slots}.Check()
	}
	return err
}

func (q Question) query() api.Query {
	return api.Query{
		Fields: q.Fields, Where: q.Where, Text: q.Text, Changed: q.Changed,
		First: q.First, OnlyChanges: q.OnlyChanges, JSONLimit: q.JSONLimit,
	}
}

func (q Question) begin(histories []api.History) {
	if q.Begin == nil {
		return
	}
	scope, slots := q.Scope, make([]string, len(histories))
	for i, h := range histories {
		slots[i] = h.Slot
	}
	if len(slots) == 1 && slot.Fold(slots[0]) == slot.Fold(scope) {
		scope = slots[0]
	}
	q.Begin(scope, slots)
}

// filters reports whether only some versions match.
func (q Question) filters() bool { return q.Where != "" || q.Text != "" || q.Changed != "" }

// Row is what one version holds.
type Row struct {
	Entry
	api.Result
}

// HasChange reports whether any of the row's values has changed.
func (r Row) HasChange() bool { return AnyChanged(r.Values) }

// AnyChanged is HasChange for some of a row's values.
func AnyChanged(values []api.Value) bool {
	return slices.ContainsFunc(values, func(v api.Value) bool { return v.Changed })
}

// Run visits the versions that match, oldest first, until visit returns an error. If the question has no Where, Text
// or Changed, it also visits those that cannot be read. With Newest, the order is that of the slots' names.
//
// A field that matches nothing anywhere is an *UnmatchedError, and nothing that could be read is ErrUnreadable.
// Both come after all the rows.
func (r Runner) Run(q Question, visit func(Row) error) (Summary, error) {
	if err := q.Check(); err != nil {
		return Summary{}, err
	}
	histories, err := r.histories(q)
	if err != nil {
		return Summary{}, err
	}
	b, err := newBatcher(r, q, histories)
	if err != nil {
		return Summary{}, err
	}
	q.begin(histories)
	summary := Summary{Slots: len(histories)}
	for i := range b.order {
		row, wanted, err := b.row(i)
		if err != nil {
			return summary, err
		}
		if !wanted {
			continue
		}
		summary.count(row)
		if !isMatch(row.Result) && q.filters() {
			continue
		}
		if err := visit(row); err != nil {
			return summary, err
		}
	}
	return summary, b.conclude(summary)
}

func (r Runner) histories(q Question) ([]api.History, error) {
	request := api.TimelineRequest{Scope: q.Scope}
	if q.Newest {
		request.Last = 2 // the newest, and the one that prev reads
	}
	all, err := r.Node.Timeline(request)
	if err != nil {
		return nil, err
	}
	histories := Matching(all, q.Slots)
	switch {
	case len(histories) > 0:
		return histories, nil
	case len(all) > 0:
		return nil, fmt.Errorf("no slot matches %s; slots have names such as %s", q.Slots, all[0].Slot)
	}
	where := cmp.Or(q.Scope, "the folder")
	return nil, fmt.Errorf(`there are no saves in %s yet; "savescope status" says what is left out`, where)
}
