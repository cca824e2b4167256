package sqlitefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
)

const (
	logMagic        = 0x377f0682 // With its last bit set, checksums take the bytes as big-endian words.
	logVersion      = 3007000
	logHeaderSize   = 32
	frameHeaderSize = 24
)

// logHeader is the start of a write-ahead log.
type logHeader struct {
	pageSize int
	salts    []byte // Each frame repeats them, which tells it from one that is left from before a restart.
	sum      checksum
}

// IsLog reports whether a file that starts with these bytes is a write-ahead log that SQLite would read.
func IsLog(start []byte) bool {
	_, ok := readLogHeader(start)
	return ok
}

func readLogHeader(start []byte) (h logHeader, ok bool) {
	if len(start) < logHeaderSize || number(start, 0)&^1 != logMagic || number(start, 4) != logVersion {
		return h, false
	}
	h = logHeader{pageSize: int(number(start, 8)), salts: start[16:24]}
	h.sum.bigEndian = number(start, 0)&1 == 1
	h.sum.add(start[:24])
	return h, isPageSize(int64(h.pageSize)) && h.sum.matches(start[24:])
}

// ApplyLog returns what a checkpoint would make of a database: it has every transaction that the log has committed.
// It may change db.
func ApplyLog(db []byte, log Journal, limit int64) ([]byte, error) {
	start := make([]byte, logHeaderSize)
	if whole, err := readAt(log, start, 0); !whole {
		return db, err
	}
	h, ok := readLogHeader(start)
	if !ok || len(db) == 0 { // SQLite throws away a log that it finds beside an empty file.
		return db, nil
	}
	committed, err := h.findCommitted(log, limit)
	if err != nil || committed.size == 0 {
		return db, err
	}
	db, err = resize(db, committed.size, log, limit)
	if err != nil {
		return nil, err
	}
	for n, offset := range committed.pages {
		if into := page(db, h.pageSize, n); into != nil {
			if _, err := log.ReadAt(into, offset); err != nil {
				return nil, err
			}
		}
	}
	return db, nil
}

// commits is what a log's finished transactions have done.
type commits struct {
	pages map[uint32]int64 // Where in the log the latest content of each page is.
	size  int64            // Of the database after the last of them, or 0 if there is none.
}

// findCommitted reads frames up to the first that is torn or stale. Those after the last commit do not count.
func (h logHeader) findCommitted(log Journal, limit int64) (commits, error) {
	found := commits{pages: map[uint32]int64{}}
	pending := map[uint32]int64{}
	frames := bufio.NewReaderSize(io.NewSectionReader(log, logHeaderSize, log.Size()-logHeaderSize), 256<<10)
	frame := make([]byte, frameHeaderSize+h.pageSize)
	sum := h.sum
	for offset := int64(logHeaderSize); ; offset += int64(len(frame)) {
		_, err := io.ReadFull(frames, frame)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
		n, pagesAfterCommit := number(frame, 0), number(frame, 4)
		sum.add(frame[:8])
		sum.add(frame[frameHeaderSize:])
		if n == 0 || !bytes.Equal(frame[8:16], h.salts) || !sum.matches(frame[16:]) {
			return found, nil
		}
		if int64(n)*int64(h.pageSize) <= limit {
			pending[n] = offset + frameHeaderSize
		}
		if pagesAfterCommit > 0 {
			maps.Copy(found.pages, pending)
			pending = map[uint32]int64{}
			found.size = int64(pagesAfterCommit) * int64(h.pageSize)
		}
	}
}

// checksum runs over a log's header and all of its frames.
type checksum struct {
	bigEndian     bool
	first, second uint32
}

// add takes a multiple of 8 bytes.
func (c *checksum) add(data []byte) {
	first, second := c.first, c.second
	for ; len(data) >= 8; data = data[8:] {
		a, b := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if c.bigEndian {
			a, b = number(data, 0), number(data, 4)
		}
		first += a + second
		second += b + first
	}
	c.first, c.second = first, second
}

func (c *checksum) matches(stored []byte) bool {
	return c.first == number(stored, 0) && c.second == number(stored, 4)
}
