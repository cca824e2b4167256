package sqlitefile

import "encoding/binary"

// The kinds of page in a table's b-tree.
const interiorPage, leafPage = 5, 13

// SchemaSize adds up the rows of a database's schema, and stops once that passes limit. SQLite parses all of them
// before it answers anything, and keeps the result in memory. A page that makes no sense is left for it to report.
func (h Header) SchemaSize(db []byte, limit int64) (size int64) {
	const leastCost = 16 // Of a page or a row, so that a tree which loops runs into the limit too.
	for pending := []uint32{1}; len(pending) > 0 && size <= limit; pending = pending[1:] {
		content := page(db, h.PageSize, pending[0])
		if content == nil {
			continue
		}
		header := content
		if pending[0] == 1 {
			header = content[HeaderSize:]
		}
		switch header[0] {
		case interiorPage:
			pending = append(pending, number(header, 8))
			size += leastCost
			for _, cell := range cells(content, header, 12) {
				pending = append(pending, number(cell, 0))
				size += leastCost
			}
		case leafPage:
			for _, cell := range cells(content, header, 8) {
				size += max(rowSize(cell), leastCost)
			}
		}
	}
	return size
}

// cells returns the page from the start of each of its cells on. Each has at least four bytes.
func cells(content, header []byte, headerSize int) (found [][]byte) {
	offsets := header[headerSize:]
	for i := range min(int(binary.BigEndian.Uint16(header[3:])), len(offsets)/2) {
		at := int(binary.BigEndian.Uint16(offsets[2*i:])) & (len(content) - 1) // SQLite masks it in the same way.
		if at+4 <= len(content) {
			found = append(found, content[at:])
		}
	}
	return found
}

// rowSize reads the number that starts a leaf's cell. One of more than four bytes is only known to be large.
func rowSize(cell []byte) (size int64) {
	for _, b := range cell[:4] {
		size = size<<7 | int64(b&0x7f)
		if b < 0x80 {
			return size
		}
	}
	return 1 << 28
}
