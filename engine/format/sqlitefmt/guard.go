package sqlitefmt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	sqlite "modernc.org/sqlite/lib"
)

var errCostly = errors.New("the table's rules would take too much work to check")

// refuseCostly looks at what a statement would run of the table's constraints, defaults and indexes. Each call of
// a function may make a value of the longest size, so their number bounds the memory.
func (c *conn) refuseCostly(sql string) error {
	const opcodeAt, operandAt, mostCalls = 1, 5, 64
	calls := 0
	err := c.query("EXPLAIN "+sql, func(r row) bool {
		isCall := slices.Contains([]string{"Function", "PureFunc", "Concat"}, string(r.text(opcodeAt)))
		if isCall && string(r.text(operandAt)) != "typeof(1)" {
			calls++
		}
		return calls <= mostCalls
	})
	if err == nil && calls > mostCalls {
		return errCostly
	}
	return err
}

// shadowSuffixes end the names of the tables in which SQLite's full-text and R*Tree indexes keep their data.
var shadowSuffixes = []string{
	"config", "content", "data", "docsize", "idx", "segdir", "segments", "stat", "node", "parent", "rowid",
}

// refuseShadowTable refuses a table that only a virtual table may change.
func (c *conn) refuseShadowTable(name string) error {
	cut := strings.LastIndexByte(name, '_')
	if cut < 0 || !slices.Contains(shadowSuffixes, name[cut+1:]) {
		return nil
	}
	const sql = `SELECT 1 FROM sqlite_schema WHERE type = 'table' AND rootpage = 0 AND name = ?`
	isShadow := false
	err := c.query(sql, func(row) bool {
		isShadow = true
		return false
	}, cell{class: sqlite.SQLITE_TEXT, data: name[:cut]})
	if isShadow {
		return fmt.Errorf("%s stores the virtual table %s, whose index would no longer fit", name, name[:cut])
	}
	return err
}

// reference is a foreign key: the table that has it, the one that it refers to, and its number.
type reference struct {
	child, parent string
	number        int64
}

// orphans counts the rows that refer to a row which is not there. SQLite is not asked to enforce foreign keys, since it
// would then also delete and change other rows.
func (c *conn) orphans(tables []table) (map[reference]int, error) {
	const parentAt, numberAt = 2, 3
	counts := map[reference]int{}
	c.allowWork()
	for _, t := range tables {
		err := c.query("PRAGMA foreign_key_check("+quoted(t.name)+")", func(r row) bool {
			counts[reference{t.name, string(r.text(parentAt)), r.integer(numberAt)}]++
			return true
		})
		// A key that refers to no unique column, or needs the game's collation, cannot be checked.
		failure, ok := errors.AsType[*libraryError](err)
		if err != nil && (!ok || failure.code != sqlite.SQLITE_ERROR) {
			return nil, err
		}
	}
	return counts, nil
}

func (c *conn) refuseNewOrphans(tables []table, before map[reference]int) error {
	after, err := c.orphans(tables)
	for key, count := range after {
		if count > before[key] {
			return fmt.Errorf("a row of %s would refer to a row of %s that is not there; change that row first",
				key.child, key.parent)
		}
	}
	return err
}
