package sqlitefile

import (
	"errors"
	"io"
)

// StartLen is enough of a log or a rollback journal to hold its header. The header has random numbers, which change
// whenever SQLite starts the file afresh.
const StartLen = 32

// ErrTooLarge means that the database would pass the size limit.
var ErrTooLarge = errors.New("the database is too large")

// Journal is an open write-ahead log or rollback journal. An *io.SectionReader is one.
type Journal interface {
	io.ReaderAt
	Size() int64
}

// LargestImage bounds the size of a database, given the sizes of its file and its journals. Each of its pages is in
// one of those files, apart from the one at LockOffset.
func LargestImage(fileSize, journalSize int64) int64 { return fileSize + journalSize + largestPage }

// resize gives a database the size that its journal states. If the files cannot hold that many pages, it comes out
// shorter than its header says, and so counts as damaged.
func resize(db []byte, size int64, j Journal, limit int64) ([]byte, error) {
	size = min(size, LargestImage(int64(len(db)), j.Size()))
	if size > limit {
		return nil, ErrTooLarge
	}
	if size <= int64(len(db)) {
		return db[:size], nil
	}
	grown := make([]byte, size)
	copy(grown, db)
	return grown, nil
}

// readAt fills buf, and reports false if the file ends first.
func readAt(j Journal, buf []byte, offset int64) (bool, error) {
	n, err := j.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n == len(buf), err
}
