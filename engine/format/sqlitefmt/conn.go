package sqlitefmt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unsafe"

	"modernc.org/libc"
	sqlite "modernc.org/sqlite/lib"
)

const (
	// Work is counted in instructions of SQLite's virtual machine. A real database needs up to four for each byte.
	stepsPerByte, leastSteps = 8, 4 << 20
	stepsPerTick             = 1000

	pointerSize = int(unsafe.Sizeof(uintptr(0)))
	// The scratch memory of a conn holds a result, the ticks that are left, and the arguments of a variadic call.
	resultAt, ticksAt, argumentsAt, scratchSize = 0, 8, 16, 32

	writeVersionAt, readVersionAt = 18, 19 // In the header, they say whether it is in WAL mode.
)

var errNoMemory = errors.New("there is no memory left to open it")

// libraryError is a failure that SQLite reports.
type libraryError struct {
	code    int32
	message string
}

func (e *libraryError) Error() string { return e.message }

// conn is a connection to a copy of a database in memory. It touches no file.
//
// It uses SQLite's own interface, since database/sql can neither bound a statement's work nor read a value as it is
// stored. So the pointers here are addresses of memory that Go does not manage.
type conn struct {
	tls     *libc.TLS
	db      uintptr
	scratch uintptr
	size    int // Of the database.
}

// withConn opens a database for fn. What fn changes is lost unless it asks for the image.
func withConn(image []byte, fn func(*conn) error) (err error) {
	c := &conn{tls: libc.NewTLS(), size: len(image)}
	defer c.tls.Close()
	c.scratch = c.tls.Alloc(scratchSize)
	defer c.tls.Free(scratchSize)
	const flags = sqlite.SQLITE_OPEN_READWRITE | sqlite.SQLITE_OPEN_NOMUTEX
	code := c.withText(":memory:", func(name uintptr) int32 {
		return sqlite.Xsqlite3_open_v2(c.tls, name, c.scratch+resultAt, flags, 0)
	})
	c.db = c.result()
	defer func() { err = errors.Join(err, c.errorOf(sqlite.Xsqlite3_close(c.tls, c.db))) }()
	if err := c.errorOf(code); err != nil {
		return err
	}
	if err := c.load(image); err != nil {
		return err
	}
	if err := c.restrict(); err != nil {
		return err
	}
	return fn(c)
}

// load hands SQLite a copy of the image, which it frees.
func (c *conn) load(image []byte) error {
	const noLog = 1
	size := int64(len(image))
	address := sqlite.Xsqlite3_malloc64(c.tls, uint64(size))
	if address == 0 {
		return errNoMemory
	}
	own := libc.GoBytes(address, len(image))
	copy(own, image)
	own[writeVersionAt], own[readVersionAt] = noLog, noLog // A database in memory cannot be in WAL mode.
	const flags = sqlite.SQLITE_DESERIALIZE_FREEONCLOSE | sqlite.SQLITE_DESERIALIZE_RESIZEABLE
	return c.errorOf(sqlite.Xsqlite3_deserialize(c.tls, c.db, 0, address, size, size, flags))
}

// restrict keeps SQLite from running anything that the file's schema holds, and bounds the rest of its work.
func (c *conn) restrict() error {
	c.limitValues(c.size)
	sqlite.Xsqlite3_progress_handler(c.tls, c.db, stepsPerTick, addressOf(tick), c.scratch+ticksAt)
	c.allowWork()
	return errors.Join(
		c.switchOff(sqlite.SQLITE_DBCONFIG_ENABLE_VIEW),
		c.switchOff(sqlite.SQLITE_DBCONFIG_ENABLE_TRIGGER),
		c.switchOff(sqlite.SQLITE_DBCONFIG_TRUSTED_SCHEMA),
		c.errorOf(sqlite.Xsqlite3_drop_modules(c.tls, c.db, 0)),
		c.run("PRAGMA cell_size_check = ON"),
		c.run("PRAGMA temp_store = MEMORY"),
	)
}

// limitValues allows the longest value or row that so many bytes of a database can hold.
func (c *conn) limitValues(size int) {
	const largestGrowth = 2 // Of a text, from UTF-16 to UTF-8.
	longestValue := min(size, 1<<29)*largestGrowth + largestSchema
	sqlite.Xsqlite3_limit(c.tls, c.db, sqlite.SQLITE_LIMIT_LENGTH, int32(longestValue))
}

// onlyRead rules out any change, after which the file's constraints and collations do not matter.
func (c *conn) onlyRead() error {
	return errors.Join(
		c.run("PRAGMA query_only = ON"),
		c.run("PRAGMA ignore_check_constraints = ON"),
		c.errorOf(sqlite.Xsqlite3_collation_needed(c.tls, c.db, 0, addressOf(supplyCollation))),
	)
}

// image returns a copy of the database as it is now.
func (c *conn) image() ([]byte, error) {
	address := sqlite.Xsqlite3_serialize(c.tls, c.db, 0, c.scratch+resultAt, sqlite.SQLITE_SERIALIZE_NOCOPY)
	if address == 0 {
		return nil, errNoMemory
	}
	size := binary.NativeEndian.Uint64(libc.GoBytes(c.scratch+resultAt, 8))
	return bytes.Clone(libc.GoBytes(address, int(size))), nil
}

// allowWork allows as much work as one pass over the database can need.
func (c *conn) allowWork() {
	ticks := (int64(c.size)*stepsPerByte + leastSteps) / stepsPerTick
	binary.NativeEndian.PutUint64(libc.GoBytes(c.scratch+ticksAt, 8), uint64(ticks))
}

// tick is SQLite's progress handler. It interrupts the statement once the ticks have run out.
func tick(_ *libc.TLS, ticks uintptr) int32 {
	counter := libc.GoBytes(ticks, 8)
	left := binary.NativeEndian.Uint64(counter)
	if left == 0 {
		return 1
	}
	binary.NativeEndian.PutUint64(counter, left-1)
	return 0
}

// supplyCollation stands in for a collation of the game's own. Rows are only read in their stored order, so any will
// do. If it fails, SQLite reports the collation as missing.
func supplyCollation(tls *libc.TLS, _, db uintptr, _ int32, name uintptr) {
	sqlite.Xsqlite3_create_collation(tls, db, name, sqlite.SQLITE_UTF8, 0, addressOf(compareBytes))
}

func compareBytes(_ *libc.TLS, _ uintptr, lenA int32, a uintptr, lenB int32, b uintptr) int32 {
	return int32(bytes.Compare(libc.GoBytes(a, int(lenA)), libc.GoBytes(b, int(lenB))))
}

// addressOf returns a function in the form in which the library calls it back. It must be declared at the top level,
// since the address does not keep a closure alive.
func addressOf[F any](function F) uintptr { return *(*uintptr)(unsafe.Pointer(&function)) }

func (c *conn) switchOff(option int32) error {
	arguments := libc.VaList(c.scratch+argumentsAt, int32(0), uintptr(0))
	return c.errorOf(sqlite.Xsqlite3_db_config(c.tls, c.db, option, arguments))
}

// withText gives fn a text as a C string.
func (c *conn) withText(text string, fn func(uintptr) int32) int32 {
	address, err := libc.CString(text)
	if err != nil {
		return sqlite.SQLITE_NOMEM
	}
	defer libc.Xfree(c.tls, address)
	return fn(address)
}

// result returns the pointer that the last call has left in the scratch memory.
func (c *conn) result() uintptr {
	stored := libc.GoBytes(c.scratch+resultAt, pointerSize)
	if pointerSize == 4 {
		return uintptr(binary.NativeEndian.Uint32(stored))
	}
	return uintptr(binary.NativeEndian.Uint64(stored))
}

func (c *conn) errorOf(code int32) error {
	if code == sqlite.SQLITE_OK {
		return nil
	}
	return &libraryError{code, libc.GoString(sqlite.Xsqlite3_errmsg(c.tls, c.db))}
}

func (c *conn) run(sql string) error { return c.query(sql, func(row) bool { return true }) }

// query calls visit for each row of a statement's result, until that returns false.
func (c *conn) query(sql string, visit func(row) bool, parameters ...cell) error {
	code := c.withText(sql, func(text uintptr) int32 {
		return sqlite.Xsqlite3_prepare_v2(c.tls, c.db, text, -1, c.scratch+resultAt, 0)
	})
	if err := c.errorOf(code); err != nil {
		return err
	}
	statement := c.result()
	for i, parameter := range parameters {
		if err := c.errorOf(c.bind(statement, int32(i+1), parameter)); err != nil {
			return errors.Join(err, c.errorOf(sqlite.Xsqlite3_finalize(c.tls, statement)))
		}
	}
	for sqlite.Xsqlite3_step(c.tls, statement) == sqlite.SQLITE_ROW {
		if !visit(row{c.tls, statement}) {
			break
		}
	}
	return c.errorOf(sqlite.Xsqlite3_finalize(c.tls, statement)) // It repeats the error of the last step.
}

func (c *conn) bind(statement uintptr, index int32, value cell) int32 {
	const copied = ^uintptr(0) // SQLITE_TRANSIENT
	switch value.class {
	case sqlite.SQLITE_NULL:
		return sqlite.Xsqlite3_bind_null(c.tls, statement, index)
	case sqlite.SQLITE_INTEGER:
		return sqlite.Xsqlite3_bind_int64(c.tls, statement, index, value.integer)
	case sqlite.SQLITE_FLOAT:
		return sqlite.Xsqlite3_bind_double(c.tls, statement, index, value.float)
	}
	return c.withText(value.data, func(data uintptr) int32 {
		size := uint64(len(value.data))
		if value.class == sqlite.SQLITE_BLOB {
			return sqlite.Xsqlite3_bind_blob64(c.tls, statement, index, data, size, copied)
		}
		return sqlite.Xsqlite3_bind_text64(c.tls, statement, index, data, size, copied, sqlite.SQLITE_UTF8)
	})
}

// row is the row of a result that a statement has reached.
type row struct {
	tls       *libc.TLS
	statement uintptr
}

func (r row) kind(column int32) int32 { return sqlite.Xsqlite3_column_type(r.tls, r.statement, column) }

func (r row) integer(column int32) int64 {
	return sqlite.Xsqlite3_column_int64(r.tls, r.statement, column)
}

func (r row) float(column int32) float64 {
	return sqlite.Xsqlite3_column_double(r.tls, r.statement, column)
}

// text returns UTF-8, whatever the database's encoding. Like blob's, its result lasts only until the next row.
func (r row) text(column int32) []byte {
	return r.bytesAt(sqlite.Xsqlite3_column_text(r.tls, r.statement, column), column)
}

func (r row) blob(column int32) []byte {
	return r.bytesAt(sqlite.Xsqlite3_column_blob(r.tls, r.statement, column), column)
}

func (r row) bytesAt(address uintptr, column int32) []byte {
	if address == 0 {
		return nil
	}
	return libc.GoBytes(address, int(sqlite.Xsqlite3_column_bytes(r.tls, r.statement, column)))
}
