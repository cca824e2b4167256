package history

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"io"
	"os"
	"slices"
)

// bbolt's layout, from its internal/common package. bbolt trusts its pages, and so panics, faults or loops on a
// damaged one. This file reads them with every length checked.
const (
	boltMagic   = 0xED0CDAED
	boltVersion = 2
	noFreelist  = 1<<64 - 1

	pageHeader   = 16 // id, flags, count, overflow
	elementSize  = 16
	bucketHeader = 16 // root page, sequence

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10

	magicAt       = 16
	versionAt     = 20
	pageSizeAt    = 24
	treeAt        = 32
	freelistAt    = 48
	pagesAt       = 56
	transactionAt = 64
	checksumAt    = 72
	rootSize      = 80

	leastPage = 1 << 10
	mostPage  = 1 << 16
)

var native = binary.NativeEndian

// root is one of the two pages that start an index. Each transaction ends by replacing the older of them.
type root struct {
	valid       bool
	pageSize    int64
	tree        uint64
	freelist    uint64
	pages       uint64 // how many the file must have
	transaction uint64
}

func readRoot(file io.ReaderAt, at int64) root {
	var b [rootSize]byte
	if _, err := file.ReadAt(b[:], at); err != nil {
		return root{}
	}
	sum := fnv.New64a()
	sum.Write(b[magicAt:checksumAt])
	size := int64(native.Uint32(b[pageSizeAt:]))
	known := native.Uint32(b[magicAt:]) == boltMagic && native.Uint32(b[versionAt:]) == boltVersion
	if !known || sum.Sum64() != native.Uint64(b[checksumAt:]) || size < leastPage || size > mostPage {
		return root{}
	}
	return root{
		valid: true, pageSize: size, tree: native.Uint64(b[treeAt:]), freelist: native.Uint64(b[freelistAt:]),
		pages: native.Uint64(b[pagesAt:]), transaction: native.Uint64(b[transactionAt:]),
	}
}

// pageFile is an index as a run of pages. Nothing may write to it meanwhile.
type pageFile struct {
	file      io.ReaderAt
	size      int64
	pageSize  int64
	root      root // the newer of those that are valid
	bothRoots bool
}

func readPageFile(file *os.File) (pageFile, error) {
	info, err := file.Stat()
	if err != nil {
		return pageFile{}, err
	}
	first := readRoot(file, 0)
	var second root
	for at := int64(leastPage); at <= mostPage && !second.valid; at *= 2 {
		if found := readRoot(file, at); found.pageSize == at {
			second = found
		}
	}
	p := pageFile{file: file, size: info.Size(), root: first, bothRoots: first.valid && second.valid}
	if !first.valid || second.transaction > first.transaction {
		p.root = second
	}
	p.pageSize = p.root.pageSize
	if !p.root.valid {
		p.pageSize = int64(os.Getpagesize())
	}
	return p, nil
}

// otherBoltVersion reports a file whose two roots agree that another version of bbolt wrote it.
func (p pageFile) otherBoltVersion() (version uint32, found bool) {
	first, second := p.read(nil, 0, pageSizeAt), p.read(nil, p.pageSize, pageSizeAt)
	if len(first) < pageSizeAt || len(second) < pageSizeAt || !bytes.Equal(first[magicAt:], second[magicAt:]) {
		return 0, false
	}
	version = native.Uint32(first[versionAt:])
	return version, native.Uint32(first[magicAt:]) == boltMagic && version > boltVersion
}

// count returns how many pages there are, counting one that was cut short.
func (p pageFile) count() uint64 { return uint64((p.size + p.pageSize - 1) / p.pageSize) }

// read returns the bytes at an offset, up to the end of the file or to a part that the disk cannot read.
// It uses buffer if that has room.
func (p pageFile) read(buffer []byte, at, length int64) []byte {
	size := int(max(0, min(length, p.size-at)))
	data := slices.Grow(buffer[:0], size)[:size]
	n, _ := p.file.ReadAt(data, at) // the caller finds it short, and reports that as damage
	return data[:n]
}

// node is a page with those that it overflows into, or a small bucket that is stored inside its parent's page.
type node struct {
	data  []byte
	at    int64 // in the file
	pages uint64
}

// node returns false unless the page says that it is the one that was asked for.
func (p pageFile) node(buffer []byte, id uint64) (node, bool) {
	if id < 2 || id >= p.count() {
		return node{}, false
	}
	n := node{at: int64(id) * p.pageSize}
	n.data = p.read(buffer, n.at, p.pageSize)
	if len(n.data) < pageHeader || native.Uint64(n.data) != id {
		return node{}, false
	}
	n.pages = 1 + uint64(native.Uint32(n.data[12:]))
	if n.pages > 1 {
		n.data = p.read(n.data, n.at, int64(n.pages)*p.pageSize)
	}
	return n, len(n.data) >= pageHeader
}

func (n node) kind() uint16 { return native.Uint16(n.data[8:]) }
func (n node) count() int   { return int(native.Uint16(n.data[10:])) }

// element is a key with its value in a leaf, or with its child in a branch.
type element struct {
	key, value []byte
	at         int64 // of the value, in the file
	child      uint64
	isBucket   bool
}

// element returns false for one that does not lie within the node.
func (n node) element(i int) (element, bool) {
	start := int64(pageHeader + i*elementSize)
	if start+elementSize > int64(len(n.data)) {
		return element{}, false
	}
	field := func(i int64) int64 { return int64(native.Uint32(n.data[start+4*i:])) }
	var e element
	var keyAt, keySize, valueSize int64
	if n.kind() == branchPage {
		keyAt, keySize, e.child = start+field(0), field(1), native.Uint64(n.data[start+8:])
	} else {
		keyAt, keySize, valueSize, e.isBucket = start+field(1), field(2), field(3), field(0) == 1
	}
	valueAt := keyAt + keySize
	if keySize == 0 || valueAt+valueSize > int64(len(n.data)) {
		return element{}, false
	}
	e.key, e.value, e.at = n.data[keyAt:valueAt], n.data[valueAt:][:valueSize], n.at+valueAt
	return e, true
}

// bucket returns the page at which a bucket's tree starts or, if that is 0, the node that holds all of it.
func (e element) bucket() (page uint64, inline node, ok bool) {
	if !e.isBucket || len(e.value) < bucketHeader {
		return 0, node{}, false
	}
	if page = native.Uint64(e.value); page != 0 {
		return page, node{}, true
	}
	inline = node{data: e.value[bucketHeader:], at: e.at + bucketHeader}
	return 0, inline, len(inline.data) >= pageHeader && inline.kind() == leafPage
}

// blank reports whether the part of the value that lies in some page has nothing but zeros. Pages that a node
// overflows into have no header, so there is no other sign that one was wiped.
func (e element) blank(pageSize int64) bool {
	firstBreak := (pageSize - e.at%pageSize) % pageSize
	if firstBreak >= int64(len(e.value)) {
		return false
	}
	for part := range slices.Chunk(e.value[firstBreak:], int(pageSize)) {
		if len(bytes.TrimLeft(part, "\x00")) == 0 {
			return true
		}
	}
	return false
}

// freePages returns the ids that a freelist node lists.
func (n node) freePages() (ids []uint64, ok bool) {
	const longList = 0xFFFF // the real count then comes first
	list, count := n.data[pageHeader:], uint64(n.count())
	if count == longList && len(list) >= 8 {
		list, count = list[8:], native.Uint64(list)
	}
	if n.kind() != freelistPage || count > uint64(len(list)/8) {
		return nil, false
	}
	for id := range slices.Chunk(list[:8*count], 8) {
		ids = append(ids, native.Uint64(id))
	}
	return ids, true
}
