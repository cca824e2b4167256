package sqlitefmt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	sqlite "modernc.org/sqlite/lib"

	"savescope/engine/internal/sqlitefile"
	"savescope/engine/tree"
)

// carryOut returns the database with the plan's changes.
func (p *plan) carryOut() (image []byte, err error) {
	if hasPageChecksums(p.src.Payload) {
		return nil, errors.New("its pages have checksums from an extension of SQLite, which would no longer fit")
	}
	err = withConn(p.src.Payload, func(c *conn) error {
		if err := p.write(c); err != nil {
			return explained(err)
		}
		image, err = c.image()
		return err
	})
	if err != nil {
		return nil, err
	}
	keepHeader(image, p.src.Payload)
	return image, nil
}

// hasPageChecksums recognises SQLite's cksumvfs. Other systems reserve bytes in each page too, and leave them unused.
func hasPageChecksums(image []byte) bool {
	const checksumSize = 8
	header, _ := sqlitefile.ReadHeader(image) // The reader has read it.
	return header.Reserved == checksumSize && binary.BigEndian.Uint64(image[header.PageSize-checksumSize:]) != 0
}

// keepHeader gives a changed database the journal mode and the library's version that it had, and counts one change.
func keepHeader(image, old []byte) {
	const changesAt, validForAt, libraryAt = 24, 92, 96
	copy(image[writeVersionAt:], old[writeVersionAt:readVersionAt+1])
	copy(image[libraryAt:], old[libraryAt:sqlitefile.HeaderSize])
	changes := binary.BigEndian.Uint32(old[changesAt:]) + 1
	binary.BigEndian.PutUint32(image[changesAt:], changes)
	binary.BigEndian.PutUint32(image[validForAt:], changes)
}

func (p *plan) write(c *conn) error {
	tables, err := c.tables()
	if err != nil {
		return err
	}
	orphans, err := c.orphans(tables)
	if err != nil {
		return err
	}
	if err := c.run("BEGIN"); err != nil {
		return err
	}
	for _, name := range p.tableNames() {
		at := slices.IndexFunc(tables, func(t table) bool { return t.name == name })
		w := tableWriter{conn: c, plan: p, table: &tables[at], allowed: map[string]bool{}}
		if err := w.write(p.tables[name]); err != nil {
			return err
		}
	}
	if p.version != nil { // A pragma takes no parameters.
		if err := c.run(fmt.Sprintf("PRAGMA user_version = %d", *p.version)); err != nil {
			return err
		}
	}
	if err := c.refuseNewOrphans(tables, orphans); err != nil {
		return err
	}
	return c.run("COMMIT")
}

// tableWriter runs the statements for one table. They say OR ABORT, since a table may ask for the rows that are in
// the way of another to be deleted.
type tableWriter struct {
	*conn
	plan    *plan
	table   *table
	allowed map[string]bool // The statements that have been found to be cheap.
}

// write deletes first and inserts last, so that a unique value can pass from one row to another.
func (w tableWriter) write(changes *tablePlan) error {
	if len(changes.deletes)+len(changes.updates)+len(changes.inserts) == 0 {
		return nil
	}
	if err := w.refuseShadowTable(w.table.name); err != nil {
		return err
	}
	for _, row := range changes.deletes {
		if err := w.onRow("DELETE FROM "+quoted(w.table.name), &changes.rows.Children[row], nil); err != nil {
			return err
		}
	}
	for _, row := range slices.Sorted(maps.Keys(changes.updates)) {
		if err := w.update(&changes.rows.Children[row], changes.updates[row]); err != nil {
			return err
		}
	}
	for _, columns := range changes.inserts {
		if err := w.insert(columns); err != nil {
			return err
		}
	}
	return nil
}

// writable leaves out the columns that SQLite works out itself, and refuses a value that was typed for one.
func (w tableWriter) writable(columns []assignment) (kept []assignment, err error) {
	for _, a := range columns {
		switch {
		case !slices.Contains(w.table.derived, a.column):
			kept = append(kept, a)
		case a.typed:
			return nil, fmt.Errorf("SQLite works out %s from other columns; set one of those", a.column)
		}
	}
	return kept, nil
}

func (w tableWriter) update(row *tree.Node, columns []assignment) error {
	columns, err := w.writable(columns)
	if err != nil || len(columns) == 0 {
		return err
	}
	var terms []string
	for _, a := range columns {
		terms = append(terms, quoted(a.column)+" = ?")
	}
	return w.onRow("UPDATE OR ABORT "+quoted(w.table.name)+" SET "+strings.Join(terms, ", "), row, columns)
}

// onRow runs an UPDATE or a DELETE on the row that has a key, or else all the values, of one in the tree.
func (w tableWriter) onRow(sql string, row *tree.Node, columns []assignment) error {
	var terms, results []string
	var parameters []cell
	for _, a := range columns {
		parameters = append(parameters, a.value)
		results = append(results, "typeof("+quoted(a.column)+")")
	}
	values := row.Children[len(row.Children)-len(w.table.columns):]
	for i, column := range w.table.columns {
		if len(w.table.key) > 0 && !slices.Contains(w.table.key, i) {
			continue
		}
		value, err := storedCell(w.plan.src, &values[i])
		if err != nil {
			return err
		}
		terms, parameters = append(terms, quoted(column)+" IS ?"), append(parameters, value)
	}
	sql += " WHERE " + strings.Join(terms, " AND ") + " RETURNING " + strings.Join(append(results, "1"), ", ")
	check := rowCheck{columns: columns}
	if err := w.execute(sql, check.visit, parameters); err != nil {
		return err
	}
	if check.rows != 1 {
		return errors.New("its row has no key that tells it from the others")
	}
	return check.err
}

// rowCheck looks at what a statement has written.
type rowCheck struct {
	columns []assignment
	rows    int
	err     error
}

func (c *rowCheck) visit(classes row) bool {
	c.rows++
	for i, a := range c.columns {
		if a.keepsText && string(classes.text(int32(i))) != "text" {
			c.err = errors.New("it is text, and its column would store that text as a number")
		}
	}
	return true
}

func (w tableWriter) insert(columns []assignment) error {
	columns, err := w.writable(columns)
	if err != nil {
		return err
	}
	var names []string
	var parameters []cell
	for _, a := range columns {
		if !slices.ContainsFunc(w.table.columns, func(name string) bool { return strings.EqualFold(name, a.column) }) {
			return fmt.Errorf("the table has no column %q; it has %s", a.column, strings.Join(w.table.columns, ", "))
		}
		names, parameters = append(names, quoted(a.column)), append(parameters, a.value)
	}
	values := "DEFAULT VALUES"
	if len(names) > 0 {
		values = "(" + strings.Join(names, ", ") + ") VALUES (?" + strings.Repeat(", ?", len(names)-1) + ")"
	}
	sql := "INSERT OR ABORT INTO " + quoted(w.table.name) + " " + values
	return w.execute(sql, func(row) bool { return true }, parameters)
}

func (w tableWriter) execute(sql string, visit func(row) bool, parameters []cell) error {
	size := w.size
	for _, p := range parameters {
		size += len(p.data)
	}
	w.limitValues(size)
	w.allowWork()
	if !w.allowed[sql] {
		if err := w.refuseCostly(sql); err != nil {
			return err
		}
		w.allowed[sql] = true
	}
	return w.query(sql, visit, parameters...)
}

// explained puts SQLite's refusal of a change into plain words.
func explained(err error) error {
	failure, fromLibrary := errors.AsType[*libraryError](err)
	if !fromLibrary {
		return err
	}
	kind, subject, _ := strings.Cut(failure.message, ": ")
	switch {
	case kind == "UNIQUE constraint failed":
		return fmt.Errorf("another row has the same %s, which the database forbids", subject)
	case kind == "NOT NULL constraint failed":
		return fmt.Errorf("the database needs a value for %s", subject)
	case kind == "CHECK constraint failed":
		return fmt.Errorf("it would break the database's rule %s", subject)
	case kind == "no such collation sequence":
		return fmt.Errorf("the table is indexed in an order that only the game knows (%s)", subject)
	case failure.code == sqlite.SQLITE_INTERRUPT, failure.code == sqlite.SQLITE_TOOBIG:
		return errCostly
	}
	return fmt.Errorf("SQLite refuses it (%w)", err)
}
