// Package sqlitefile knows how SQLite lays out its files: the database, its write-ahead log and its rollback journal.
// It works out in memory what SQLite would find in them, which the library can do only by locking and changing them.
// It opens no file and runs no SQL. The layouts are those of https://sqlite.org/fileformat.html.
package sqlitefile

import (
	"bytes"
	"encoding/binary"
)

const (
	// Signature starts a database that is not encrypted.
	Signature = "SQLite format 3\x00"
	// HeaderSize is the size of the header, which starts the first page.
	HeaderSize = 100
	// LockOffset is where the bytes start that SQLite locks. The page that has them is never written.
	LockOffset = 1 << 30

	smallestPage, largestPage = 512, 64 << 10
)

// IsDatabase reports whether data starts as a database does.
func IsDatabase(data []byte) bool { return bytes.HasPrefix(data, []byte(Signature)) }

// Header is what the start of a database says.
type Header struct {
	PageSize    int
	Reserved    int   // Bytes at the end of each page that an extension uses, such as one that encrypts.
	Size        int64 // Of the whole database. It is 0 if the last writer was too old to state it.
	UserVersion int32

	firstTrunk uint32 // The first page of the list of free pages.
}

// ReadHeader returns false if data does not start with a whole header that has a possible page size.
func ReadHeader(data []byte) (Header, bool) {
	if len(data) < HeaderSize || !IsDatabase(data) {
		return Header{}, false
	}
	h := Header{
		PageSize:    int(binary.BigEndian.Uint16(data[16:])),
		Reserved:    int(data[20]),
		UserVersion: int32(number(data, 60)),
		firstTrunk:  number(data, 32),
	}
	if h.PageSize == 1 {
		h.PageSize = largestPage
	}
	if changes, validFor := number(data, 24), number(data, 92); changes == validFor {
		h.Size = int64(number(data, 28)) * int64(h.PageSize)
	}
	return h, isPageSize(int64(h.PageSize))
}

// page returns a page by its number, which counts from 1, or nil if the database does not have it.
func page(db []byte, pageSize int, n uint32) []byte {
	end := int64(n) * int64(pageSize)
	if n == 0 || end > int64(len(db)) {
		return nil
	}
	return db[end-int64(pageSize) : end]
}

func number(data []byte, at int) uint32 { return binary.BigEndian.Uint32(data[at:]) }

func isPageSize(size int64) bool { return size >= smallestPage && isPowerOfTwo(size) }

// isPowerOfTwo is false past the largest page, which is also the largest sector.
func isPowerOfTwo(size int64) bool { return size > 0 && size <= largestPage && size&(size-1) == 0 }
