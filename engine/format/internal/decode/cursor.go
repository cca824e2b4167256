package decode

import (
	"encoding/binary"
	"errors"
)

// Cursor reads a binary payload. After its first error every read gives zeros, so a reader need only
// look at Err in its loops and at its end.
type Cursor struct {
	Data  []byte
	At    int
	Order binary.ByteOrder
	Err   error
}

// Fail keeps the first error.
func (c *Cursor) Fail(err error) {
	if c.Err == nil {
		c.Err = err
	}
}

// Early reports whether the first error was that the bytes ran out.
func (c *Cursor) Early() bool { return errors.Is(c.Err, ErrEarlyEnd) }

// Left returns how many bytes have not been read.
func (c *Cursor) Left() int { return len(c.Data) - c.At }

// Count checks a number of items that the payload states, each at least size bytes long, against what is left.
func (c *Cursor) Count(n int64, size int) int {
	if n < 0 {
		c.Fail(ErrSyntax)
	} else if n > int64(c.Left()/size) {
		c.Fail(ErrEarlyEnd)
	}
	if c.Err != nil {
		return 0
	}
	return int(n)
}

// Take returns the next n bytes, or none.
func (c *Cursor) Take(n int64) []byte {
	start := c.At
	c.At += c.Count(n, 1)
	return c.Data[start:c.At]
}

var zeros [8]byte

func (c *Cursor) fixed(n int64) []byte {
	data := c.Take(n)
	if c.Err == nil {
		return data
	}
	return zeros[:n]
}

// U8 reads one byte.
func (c *Cursor) U8() uint8 { return c.fixed(1)[0] }

// U16 reads a number of 16 bits.
func (c *Cursor) U16() uint16 { return c.Order.Uint16(c.fixed(2)) }

// U32 reads a number of 32 bits.
func (c *Cursor) U32() uint32 { return c.Order.Uint32(c.fixed(4)) }

// U64 reads a number of 64 bits.
func (c *Cursor) U64() uint64 { return c.Order.Uint64(c.fixed(8)) }
