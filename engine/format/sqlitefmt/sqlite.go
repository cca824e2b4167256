// Package sqlitefmt reads and edits a SQLite database, through the SQLite library, as an object with a list of rows for
// each table. It works on a copy in memory. Reading runs nothing that the file holds: no view, trigger, virtual table,
// constraint or computed column. An edit works out only the expressions that keep the row that it writes valid.
// Its values have no spans, since the library does not say where they are.
package sqlitefmt

import (
	"errors"
	"fmt"
	"strings"

	sqlite "modernc.org/sqlite/lib"

	"savescope/engine/format/internal/decode"
	"savescope/engine/internal/sqlitefile"
	"savescope/engine/tree"
)

const (
	name = "sqlite"
	// userVersion is the member that shows the number of that name in the header, unless it is 0.
	userVersion = "$user_version"

	// largestSchema is enough for thousands of tables.
	largestSchema = 1 << 20
	// schemaGrowth is how many times its size a schema may take once it is parsed.
	schemaGrowth = 48
	// leastEncrypted is the room for a nonce that every cipher for SQLite takes from each page.
	leastEncrypted = 16
)

var errTooMuchWork = errors.New("it takes more work to read than a database of its size should")

// WorkingMemory returns what the library takes while it reads a payload: a copy, the longest value and the schema.
func WorkingMemory(payload []byte) int64 {
	header, ok := sqlitefile.ReadHeader(payload)
	if !ok {
		return 0
	}
	return 2*int64(len(payload)) + schemaGrowth*min(header.SchemaSize(payload, largestSchema), largestSchema)
}

// Read is a decode.Reader.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	if !sqlitefile.IsDatabase(payload) {
		return decode.Reading{}, false
	}
	header, ok := sqlitefile.ReadHeader(payload)
	size := int64(len(payload))
	switch {
	case size < sqlitefile.HeaderSize:
		return endsEarly(payload), true
	case !ok:
		return decode.Stopped(name, decode.ErrSyntax, len(sqlitefile.Signature), len(payload)), true
	case size < header.Size, header.Size == 0 && size%int64(header.PageSize) != 0:
		return doubtIfEncrypted(header, endsEarly(payload)), true
	case header.SchemaSize(payload, largestSchema) > largestSchema:
		return decode.Reading{Cause: "its schema is larger than 1 MiB"}, true
	}
	err := withConn(payload, func(c *conn) error {
		if err := c.onlyRead(); err != nil {
			return err
		}
		tables, err := c.tables()
		if err != nil {
			return err
		}
		if err := c.check(tables); err != nil {
			return err
		}
		if b != nil {
			build(c, header, tables, b)
		}
		return nil
	})
	return doubtIfEncrypted(header, readingOf(err)), true
}

func endsEarly(payload []byte) decode.Reading {
	return decode.Stopped(name, decode.ErrEarlyEnd, len(payload), len(payload))
}

// doubtIfEncrypted is for the ciphers that leave a database's header readable, and none of its pages.
func doubtIfEncrypted(header sqlitefile.Header, r decode.Reading) decode.Reading {
	if header.Reserved >= leastEncrypted {
		return r.Doubted()
	}
	return r
}

func readingOf(err error) decode.Reading {
	failure, fromLibrary := errors.AsType[*libraryError](err)
	switch {
	case err == nil:
		return decode.Reading{Proof: decode.Whole}
	case !fromLibrary:
		return decode.Reading{Cause: err.Error()}
	case failure.code == sqlite.SQLITE_INTERRUPT:
		return decode.Reading{Cause: errTooMuchWork.Error()}
	case failure.code == sqlite.SQLITE_CORRUPT && !strings.HasPrefix(failure.message, "malformed database schema"):
		return decode.Reading{Proof: decode.Broken, Cause: fmt.Sprintf("%s is corrupt (%s)", name, failure)}
	}
	// A schema that does not parse may be that of a later SQLite.
	return decode.Reading{Proof: decode.Unparsed, Cause: fmt.Sprintf("%s stops parsing (%s)", name, failure)}
}

// build leaves no tree if a table cannot be read. That does not change the Reading, which the check alone decides.
func build(c *conn, header sqlitefile.Header, tables []table, b *decode.Builder) {
	c.allowWork()
	root := b.Mark()
	if header.UserVersion != 0 {
		b.Int(int64(header.UserVersion))
		b.Name(userVersion)
	}
	for i := range tables {
		t := &tables[i]
		if t.isInternal() || b.Budget().Room() < 0 {
			continue
		}
		if err := addRows(c, t, b); err != nil {
			b.Budget().GiveUp(fmt.Errorf("its table %q cannot be read: %s", t.name, readingOf(err).Cause))
		}
	}
	b.Close(tree.Object, root)
}
