package sqlitefmt

import (
	"slices"
	"strings"

	sqlite "modernc.org/sqlite/lib"
)

// treeReport starts the part of a check's result that is about the pages themselves.
const treeReport = "*** in database main ***\n"

// check has SQLite walk every page. It returns an error with the code SQLITE_CORRUPT if they do not fit together.
func (c *conn) check(tables []table) error {
	if !slices.ContainsFunc(tables, func(t table) bool { return t.computed }) {
		return c.runCheck("PRAGMA quick_check")
	}
	// The check would run the expressions of computed columns, so their tables are left out.
	for _, t := range append([]table{{name: "sqlite_schema"}}, tables...) {
		if t.computed {
			continue
		}
		if err := c.runCheck("PRAGMA quick_check(" + quoted(t.name) + ")"); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) runCheck(sql string) error {
	fault := ""
	err := c.query(sql, func(r row) bool {
		fault = firstFault(string(r.text(0)))
		return fault == ""
	})
	if fault != "" {
		return &libraryError{sqlite.SQLITE_CORRUPT, fault}
	}
	return err
}

// firstFault passes over what a game can play on with: wasted space, and values that break a constraint.
func firstFault(report string) string {
	if strings.HasPrefix(report, "wrong # of entries in index ") {
		return report
	}
	faults, ok := strings.CutPrefix(report, treeReport)
	if !ok {
		return ""
	}
	for fault := range strings.SplitSeq(faults, "\n") {
		if !strings.HasSuffix(fault, "never used") && !strings.Contains(fault, "Fragmentation of ") {
			return fault
		}
	}
	return ""
}
