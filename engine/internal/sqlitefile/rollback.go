package sqlitefile

import (
	"bytes"
	"math"
)

const (
	rollbackMagic      = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
	rollbackHeaderSize = 28
	smallestSector     = 32
	recordOverhead     = 8 // A page's number comes before it, and a checksum after it.
	longestSuperName   = 4096
)

// rollbackHeader is the start of a rollback journal. The rest is segments, each a sector that starts with the magic,
// a count and a nonce, and then that many records of pages as they were before the transaction.
type rollbackHeader struct {
	pagesBefore          int64
	sectorSize, pageSize int64
}

// IsRollback reports whether a file that starts with these bytes is the journal of an unfinished transaction.
// SQLite writes the magic before it changes the database, and removes it to commit.
func IsRollback(start []byte) bool {
	_, ok := readRollbackHeader(start)
	return ok
}

// SizeBefore returns how large the database was before a rollback journal's transaction, and false for any other file.
func SizeBefore(start []byte) (int64, bool) {
	h, ok := readRollbackHeader(start)
	return h.pagesBefore * h.pageSize, ok
}

func readRollbackHeader(start []byte) (h rollbackHeader, ok bool) {
	if len(start) < rollbackHeaderSize || !bytes.HasPrefix(start, []byte(rollbackMagic)) {
		return h, false
	}
	h = rollbackHeader{int64(number(start, 16)), int64(number(start, 20)), int64(number(start, 24))}
	return h, h.sectorSize >= smallestSector && isPowerOfTwo(h.sectorSize) && isPageSize(h.pageSize)
}

// RollBack returns a database as it was before the journal's transaction. It may change db.
func RollBack(db []byte, journal Journal, limit int64) ([]byte, error) {
	start := make([]byte, rollbackHeaderSize)
	if whole, err := readAt(journal, start, 0); !whole {
		return db, err
	}
	h, ok := readRollbackHeader(start)
	if !ok || len(db) == 0 { // SQLite throws away a journal that it finds beside an empty file.
		return db, nil
	}
	db, err := resize(db, h.pagesBefore*h.pageSize, journal, limit)
	if err != nil {
		return nil, err
	}
	for offset, more := int64(0), true; more && err == nil; {
		offset, more, err = h.rollBackSegment(db, journal, offset)
	}
	return db, err
}

// rollBackSegment returns where the next segment would start, and false if the journal has ended.
func (h rollbackHeader) rollBackSegment(db []byte, journal Journal, offset int64) (next int64, more bool, err error) {
	start := make([]byte, rollbackHeaderSize)
	if whole, err := readAt(journal, start, offset); !whole || !bytes.HasPrefix(start, []byte(rollbackMagic)) {
		return 0, false, err
	}
	count, nonce := int64(number(start, 8)), number(start, 12)
	if count == math.MaxUint32 { // The writer does not sync, so the records go on to the end.
		count = math.MaxInt64
	}
	record := make([]byte, h.pageSize+recordOverhead)
	offset += h.sectorSize
	for range count {
		if whole, err := readAt(journal, record, offset); !whole || !h.isSound(record, nonce) {
			return 0, false, err
		}
		// The checksum covers few bytes, so the writer may have overtaken that reading. It has finished the record now.
		if whole, err := readAt(journal, record, offset); !whole {
			return 0, false, err
		}
		copy(page(db, int(h.pageSize), number(record, 0)), record[4:])
		offset += int64(len(record))
	}
	return (offset + h.sectorSize - 1) / h.sectorSize * h.sectorSize, true, nil
}

func (h rollbackHeader) isSound(record []byte, nonce uint32) bool {
	const stride = 200
	content := record[4 : 4+h.pageSize]
	sum := nonce
	for i := len(content) - stride; i > 0; i -= stride {
		sum += uint32(content[i])
	}
	n := int64(number(record, 0))
	return n != 0 && n != LockOffset/h.pageSize+1 && sum == number(record, len(record)-4)
}

// SuperJournal returns the path that ends the journal of a transaction over several databases, or "".
// Such a transaction has committed if that file is gone.
func SuperJournal(journal Journal) (string, error) {
	trailer := make([]byte, 8+len(rollbackMagic)) // The name's length, its checksum and the magic.
	end := journal.Size() - int64(len(trailer))
	if end < 0 {
		return "", nil
	}
	if whole, err := readAt(journal, trailer, end); !whole || !bytes.HasSuffix(trailer, []byte(rollbackMagic)) {
		return "", err
	}
	length := int64(number(trailer, 0))
	if length > min(end, longestSuperName) {
		return "", nil
	}
	name := make([]byte, length)
	if whole, err := readAt(journal, name, end-length); !whole {
		return "", err
	}
	var signed, unsigned uint32 // The writer adds up C's char, which may be either.
	for _, c := range name {
		signed += uint32(int8(c))
		unsigned += uint32(c)
	}
	if sum := number(trailer, 4); sum != signed && sum != unsigned {
		return "", nil
	}
	return string(name), nil
}
