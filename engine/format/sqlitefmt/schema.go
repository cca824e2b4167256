package sqlitefmt

import (
	"cmp"
	"slices"
	"strings"
)

// rowidNames are the names by which SQL reaches a row's own number, unless a column has taken them.
var rowidNames = []string{"rowid", "_rowid_", "oid"}

// table is a table whose rows are in the file. Views and virtual tables have none of their own.
type table struct {
	name     string
	columns  []string // Those that are stored, after the rowid if that is the key.
	key      []int    // Positions in columns.
	computed bool     // It also has a column that SQLite works out, by an expression in the file, on each reading.
	derived  []string // Those of columns that SQLite works out on each writing.
}

// tables returns them in order of name.
func (c *conn) tables() ([]table, error) {
	const sql = `SELECT DISTINCT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 ORDER BY name`
	var tables []table
	err := c.query(sql, func(r row) bool {
		tables = append(tables, table{name: string(r.text(0))})
		return true
	})
	for i := 0; i < len(tables) && err == nil; i++ {
		err = tables[i].readColumns(c)
	}
	return tables, err
}

func (t *table) readColumns(c *conn) error {
	const nameAt, placeInKeyAt, hiddenAt, virtual, stored = 1, 5, 6, 2, 3
	taken := map[string]bool{}
	placeInKey := map[int]int64{}
	err := c.query("PRAGMA table_xinfo("+quoted(t.name)+")", func(r row) bool {
		name := string(r.text(nameAt))
		taken[strings.ToLower(name)] = true
		if r.integer(hiddenAt) == virtual {
			t.computed = true
			return true
		}
		if r.integer(hiddenAt) == stored {
			t.derived = append(t.derived, name)
		}
		if place := r.integer(placeInKeyAt); place > 0 {
			placeInKey[len(t.columns)] = place
			t.key = append(t.key, len(t.columns))
		}
		t.columns = append(t.columns, name)
		return true
	})
	slices.SortFunc(t.key, func(a, b int) int { return cmp.Compare(placeInKey[a], placeInKey[b]) })
	free := slices.IndexFunc(rowidNames, func(name string) bool { return !taken[name] })
	if len(t.key) == 0 && free >= 0 {
		t.columns = slices.Insert(t.columns, 0, rowidNames[free])
		t.key = []int{0}
	}
	return err
}

// isInternal reports whether the table is SQLite's own bookkeeping.
func (t *table) isInternal() bool { return strings.HasPrefix(t.name, "sqlite_") }

// selectAll returns the statement that reads the rows in their stored order.
func (t *table) selectAll() string {
	columns := make([]string, len(t.columns))
	for i, name := range t.columns {
		columns[i] = quoted(name)
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + quoted(t.name) + " NOT INDEXED"
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
