package history

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// span is the keys of a bucket from low up to, but not including, high. A nil high is no limit.
// With no bucket it is the names of the buckets themselves.
type span struct {
	bucket    string
	low, high []byte
}

func (s span) has(key []byte) bool {
	return bytes.Compare(key, s.low) >= 0 && (s.high == nil || bytes.Compare(key, s.high) < 0)
}

// holes are the parts of an index that cannot be read.
type holes []span

// touch reports whether any key from low up to high may have been in a hole. A nil high is no limit.
func (h holes) touch(bucket, low, high []byte) bool {
	return slices.ContainsFunc(h, func(s span) bool {
		if s.bucket == "" {
			return s.has(bucket)
		}
		return s.bucket == string(bucket) && (s.has(low) || span{low: low, high: high}.has(s.low))
	})
}

// hide reports whether the key may have been in a hole.
func (h holes) hide(bucket, key []byte) bool { return h.touch(bucket, key, key) }

// walk goes through an index's tree, past whatever is damaged. It reads each page once at most.
type walk struct {
	pageFile
	only  []byte                         // if set, the one bucket to enter
	visit func(bucket string, e element) // it must copy any bytes that it keeps

	fault   string // the first that was met
	holes   holes
	buckets []string
	reached []bool // by page
	spare   []byte // the last node's buffer, since a start waits for the walk
}

func (w *walk) run() {
	w.reached = make([]bool, w.count())
	switch {
	case w.size == 0:
		w.lose(span{}, emptyFile)
	case w.root.valid && w.root.pages > uint64(w.size/w.pageSize):
		w.note(fmt.Sprintf("it is cut short, at %d bytes", w.size))
	case !w.bothRoots:
		w.note(unreadableRoots)
	}
	w.enter(w.root.tree, span{})
}

func (w *walk) note(fault string) {
	if w.fault == "" {
		w.fault = fault
	}
}

func (w *walk) lose(keys span, fault string) {
	w.note(fault)
	w.holes = append(w.holes, keys)
}

func unreadablePage(id uint64) string { return fmt.Sprintf("page %d is unreadable", id) }

// claim returns the node at a page, unless it has a page that is out of bounds or that another node has.
func (w *walk) claim(id uint64) (node, bool) {
	if id >= w.count() || w.reached[id] {
		return node{}, false
	}
	n, ok := w.node(w.spare, id)
	w.spare = nil
	if !ok || id+n.pages > w.root.pages {
		return node{}, false
	}
	pages := w.reached[id:min(id+n.pages, w.count())]
	if slices.Contains(pages, true) {
		return node{}, false
	}
	for i := range pages {
		pages[i] = true
	}
	return n, true
}

func (w *walk) enter(id uint64, keys span) {
	n, ok := w.claim(id)
	switch {
	case ok && n.kind() == leafPage:
		w.leaf(n, keys)
	case ok && n.kind() == branchPage && n.count() > 0:
		w.branch(n, keys)
	default:
		w.lose(keys, unreadablePage(id))
	}
	w.spare = n.data
}

// elements yields those of a node that are whole and in order, and notes a hole if that is not all.
func (w *walk) elements(n node, keys span) iter.Seq[element] {
	return func(yield func(element) bool) {
		var previous []byte
		whole := true
		for i := range n.count() {
			e, ok := n.element(i)
			if !ok || !keys.has(e.key) || bytes.Compare(previous, e.key) >= 0 {
				whole = false
				continue
			}
			if !yield(e) {
				return
			}
			previous = e.key
		}
		if !whole {
			w.loseNode(n, keys)
		}
	}
}

func (w *walk) loseNode(n node, keys span) { w.lose(keys, unreadablePage(uint64(n.at/w.pageSize))) }

func (w *walk) branch(n node, keys span) {
	children := slices.Collect(w.elements(n, keys))
	for i, e := range children {
		part := keys
		if i > 0 {
			part.low = bytes.Clone(e.key)
		}
		if i+1 < len(children) {
			part.high = bytes.Clone(children[i+1].key)
		}
		w.enter(e.child, part)
	}
}

func (w *walk) leaf(n node, keys span) {
	for e := range w.elements(n, keys) {
		switch {
		case keys.bucket == "":
			w.bucket(n, e)
		case e.isBucket, keys.bucket != string(contentsBucket) && e.blank(w.pageSize) && wiped(e.value):
			w.loseNode(n, keys)
		default:
			w.visit(keys.bucket, e)
		}
	}
}

// wiped reports whether a blank value is damaged. A value whose last bytes are zeros that fell on a new page is not.
// Contents may end in any bytes, so only their hash can tell.
func wiped(value []byte) bool {
	return cbor.Wellformed(value) != nil || bytes.Contains(value, make([]byte, 8))
}

func (w *walk) bucket(parent node, e element) {
	keys := span{bucket: string(e.key)}
	w.buckets = append(w.buckets, keys.bucket)
	page, inline, ok := e.bucket()
	switch {
	case !ok:
		w.loseNode(parent, keys)
	case w.only != nil && !bytes.Equal(w.only, e.key):
	case page == 0:
		w.leaf(inline, keys)
	default:
		w.enter(page, keys)
	}
}

// checkBuckets notes those that every history has, and this one lacks.
func (w *walk) checkBuckets() {
	for _, name := range mainBuckets {
		if !slices.Contains(w.buckets, string(name)) {
			w.lose(span{bucket: string(name)}, "a part of it is missing")
		}
	}
}

// checkFreelist follows a whole walk. bbolt writes over the pages that the list names, so none may be in use.
func (w *walk) checkFreelist() {
	if w.root.freelist == noFreelist {
		return
	}
	n, ok := w.claim(w.root.freelist)
	var ids []uint64
	if ok {
		ids, ok = n.freePages()
	}
	inUse := func(id uint64) bool { return id < 2 || id >= min(w.root.pages, w.count()) || w.reached[id] }
	if !ok || slices.ContainsFunc(ids, inUse) {
		w.note(unreadablePage(w.root.freelist))
	}
}
