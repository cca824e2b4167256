package format

import (
	"encoding/binary"
	"errors"
)

// cursor reads a binary payload. After its first error every read gives zeros, so a decoder need only
// look at err in its loops and at its end.
type cursor struct {
	data  []byte
	at    int
	order binary.ByteOrder
	err   error
}

// fail keeps the first error.
func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// early reports whether the first error was that the bytes ran out.
func (c *cursor) early() bool { return errors.Is(c.err, errEarlyEnd) }

func (c *cursor) left() int { return len(c.data) - c.at }

// count checks a number of items that the payload states, each at least size bytes long, against what is left.
func (c *cursor) count(n int64, size int) int {
	if n < 0 {
		c.fail(errSyntax)
	} else if n > int64(c.left()/size) {
		c.fail(errEarlyEnd)
	}
	if c.err != nil {
		return 0
	}
	return int(n)
}

// take returns the next n bytes, or none.
func (c *cursor) take(n int64) []byte {
	start := c.at
	c.at += c.count(n, 1)
	return c.data[start:c.at]
}

var zeros [8]byte

func (c *cursor) fixed(n int64) []byte {
	if data := c.take(n); c.err == nil {
		return data
	}
	return zeros[:n]
}

func (c *cursor) u8() uint8   { return c.fixed(1)[0] }
func (c *cursor) u16() uint16 { return c.order.Uint16(c.fixed(2)) }
func (c *cursor) u32() uint32 { return c.order.Uint32(c.fixed(4)) }
func (c *cursor) u64() uint64 { return c.order.Uint64(c.fixed(8)) }
