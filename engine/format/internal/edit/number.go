package edit

import "encoding/binary"

// LittleEndian returns the lowest bytes of a number, at most 8, with the lowest first.
func LittleEndian(n uint64, size int) []byte { return binary.LittleEndian.AppendUint64(nil, n)[:size] }

// AppendBigEndian appends the lowest bytes of a number, at most 8, with the lowest last.
func AppendBigEndian(out []byte, n uint64, size int) []byte {
	return append(out, binary.BigEndian.AppendUint64(nil, n)[8-size:]...)
}
