package sqlitefmt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// Editor changes a database by statements on its copy, so that SQLite itself keeps the indexes right.
var Editor = edit.Editor{Rewrite: rewrite}

// How many steps the way to each part of the tree has.
const (
	toDatabase = iota
	toTable
	toRow
	toColumn
)

var (
	errFixedTables  = errors.New("a database's tables are the game's to make; add or remove a row of one")
	errFixedColumns = errors.New("every row of a table has the same columns; set the value, or remove the whole row")
	errMadeUpKey    = errors.New("it only names the row; set one of the columns that it is made of")
)

// plan is the changes to a database, as rows to delete, update and insert.
type plan struct {
	src     *edit.Source
	version *int32 // The new user_version, if that changes.
	tables  map[string]*tablePlan
}

// tablePlan is the changes to one table. Rows that are there already are given by their index.
type tablePlan struct {
	rows    *tree.Node
	deletes []int
	updates map[int][]assignment
	inserts [][]assignment
}

// assignment is a value for a column.
type assignment struct {
	column string
	value  cell
	typed  bool // It does not come from another database.
	// keepsText says that it replaces a text, and so may not be stored as a number.
	keepsText bool
}

func rewrite(src *edit.Source, changes []edit.Change) ([]byte, error) {
	p := plan{src: src, tables: map[string]*tablePlan{}}
	for _, c := range changes {
		if err := p.add(c); err != nil {
			return nil, &edit.PlaceError{At: c.At, Err: err}
		}
	}
	return p.carryOut()
}

// table returns the plan for a child of the root.
func (p *plan) table(index int) *tablePlan {
	rows := &p.src.Root.Children[index]
	if p.tables[rows.Key] == nil {
		p.tables[rows.Key] = &tablePlan{rows: rows, updates: map[int][]assignment{}}
	}
	return p.tables[rows.Key]
}

func (p *plan) tableNames() []string { return slices.Sorted(maps.Keys(p.tables)) }

func (p *plan) add(c edit.Change) error {
	at, depth := p.src.Root.At(c.At), len(c.At)
	isVersion := depth == toTable && !at.Branch()
	switch {
	case isVersion && c.Op == edit.Remove:
		p.version = new(int32(0))
	case isVersion, c.Op == edit.Add && depth == toDatabase && c.Key == userVersion:
		return p.setVersion(c.Value)
	case c.Op == edit.Add && depth == toTable:
		return p.insert(p.table(c.At[0]), c.Value)
	case c.Op == edit.Remove && depth == toRow:
		t := p.table(c.At[0])
		t.deletes = append(t.deletes, c.At[1])
	case c.Op != edit.Set && depth <= toTable:
		return errFixedTables
	case c.Op != edit.Set:
		return errFixedColumns
	case depth == toColumn:
		return p.update(p.table(c.At[0]), c.At[1], at, c.Value)
	case c.Value.From == nil:
		return edit.ErrHasFields
	case depth == toRow:
		return p.copyRow(p.table(c.At[0]), c.At[1], c.Value)
	case depth == toTable:
		return p.copyTable(p.table(c.At[0]), c.Value)
	default:
		return p.copyDatabase(c.Value)
	}
	return nil
}

func (p *plan) setVersion(value edit.Value) error {
	version, err := value.Int(32)
	if err == nil && version == 0 {
		return errors.New("0 is what a database with no version has; remove the field to get that")
	}
	p.version = new(int32(version))
	return err
}

func (p *plan) update(t *tablePlan, row int, old *tree.Node, value edit.Value) error {
	if old.Key == keyName && old.Primary {
		if value.From != nil {
			return nil
		}
		return errMadeUpKey
	}
	now, err := newCell(p.src, old, value)
	typed := value.From == nil
	t.updates[row] = append(t.updates[row], assignment{old.Key, now, typed, typed && old.Kind == tree.String})
	return err
}

func (p *plan) insert(t *tablePlan, row edit.Value) error {
	if row.Node.Kind != tree.Object {
		return fmt.Errorf(`a row is an object of columns, such as {"name": "Ada"}, and %s is not one`, row)
	}
	var columns []assignment
	for i := range row.Node.Children {
		value, column := row.Child(i), row.Node.Children[i].Key
		if column == keyName && (value.Node.Primary || row.From == nil) {
			continue
		}
		var like *tree.Node
		if blob := t.firstValue(column); row.From == nil && blob.Kind == tree.Bytes && value.Node.Kind == tree.String {
			like, value = blob, edit.Typed(value.Node.Text, blob)
		}
		now, err := newCell(p.src, like, value)
		if err != nil {
			return fmt.Errorf("column %s: %w", column, err)
		}
		columns = append(columns, assignment{column: column, value: now, typed: row.From == nil})
	}
	t.inserts = append(t.inserts, columns)
	return nil
}

// firstValue returns the first value of a column that is not NULL, or else a null.
func (t *tablePlan) firstValue(column string) *tree.Node {
	const mostRows = 100
	for i := range min(len(t.rows.Children), mostRows) {
		if n := t.rows.Children[i].Child(column); n != nil && n.Kind != tree.Null {
			return n
		}
	}
	return &tree.Node{}
}

// copyRow gives a row the values of one in another database.
func (p *plan) copyRow(t *tablePlan, row int, other edit.Value) error {
	ours := &t.rows.Children[row]
	sameName := func(a, b tree.Node) bool { return a.Key == b.Key }
	if !slices.EqualFunc(ours.Children, other.Node.Children, sameName) {
		return errors.New("the two databases have other columns in that table")
	}
	for i := range ours.Children {
		old, value := &ours.Children[i], other.Child(i)
		if value.Is(old) && classOf(p.src, old) == classOf(other.From, value.Node) {
			continue
		}
		if err := p.update(t, row, old, value); err != nil {
			return err
		}
	}
	return nil
}

// copyTable gives a table the rows of one in another database.
func (p *plan) copyTable(t *tablePlan, other edit.Value) error {
	unmatched := map[string][]int{}
	for i := range t.rows.Children {
		key := keyOf(&t.rows.Children[i])
		unmatched[key] = append(unmatched[key], i)
	}
	for i := range other.Node.Children {
		var err error
		key := keyOf(&other.Node.Children[i])
		if rows := unmatched[key]; len(rows) > 0 {
			unmatched[key] = rows[1:]
			err = p.copyRow(t, rows[0], other.Child(i))
		} else {
			err = p.insert(t, other.Child(i))
		}
		if err != nil {
			return err
		}
	}
	for _, rows := range unmatched {
		t.deletes = append(t.deletes, rows...)
	}
	slices.Sort(t.deletes)
	return nil
}

// keyOf returns what names a row, or "" if its table has no key.
func keyOf(row *tree.Node) string {
	if i := slices.IndexFunc(row.Children, func(n tree.Node) bool { return n.Primary }); i >= 0 {
		return row.Children[i].Text
	}
	return ""
}

// copyDatabase gives every table the rows that another database has.
func (p *plan) copyDatabase(other edit.Value) error {
	theirs := map[string]edit.Value{}
	for i := range other.Node.Children {
		theirs[other.Node.Children[i].Key] = other.Child(i)
	}
	p.version = new(int32(0))
	var err error
	if version, ok := theirs[userVersion]; ok && !version.Node.Branch() {
		delete(theirs, userVersion)
		err = p.setVersion(version)
	}
	for i, ours := range p.src.Root.Children {
		if !ours.Branch() {
			continue
		}
		rows, ok := theirs[ours.Key]
		if !ok {
			return errFixedTables
		}
		delete(theirs, ours.Key)
		err = cmp.Or(err, p.copyTable(p.table(i), rows))
	}
	if len(theirs) > 0 {
		return errFixedTables
	}
	return err
}
