package history

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"savescope/engine/durable"
	"savescope/engine/envelope"
)

// source is an index, sound or not, that a rebuild reads.
type source struct {
	name   string
	file   *os.File
	stamp  stamp
	pages  pageFile
	head   head
	main   bool // it is history.db
	merged bool // an earlier rebuild has read it, so what it has lost is no news

	// What a walk of its tree has found.
	fault   string
	holes   holes
	reached []bool
}

func openSource(dir, name string) (*source, error) {
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	src := &source{name: name, file: file, main: name == indexFile}
	info, err := file.Stat()
	if err == nil {
		src.stamp = stampOf(info)
		src.pages, err = readPageFile(file)
	}
	if err == nil {
		src.head, err = readHead(src.pages)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", name, err), file.Close())
	}
	return src, nil
}

// otherIndexes returns the files beside history.db that are indexes too, or were: those that a rebuild has kept, and
// those that a person has put there under any name.
func otherIndexes(dir string) (map[string]stamp, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	ours := []string{indexFile, indexFile + durable.TempSuffix, lastWriteFile, lockFile}
	others := map[string]stamp{}
	for _, f := range files {
		if !f.Type().IsRegular() || slices.Contains(ours, f.Name()) {
			continue
		}
		info, err := f.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if strings.Contains(strings.ToLower(f.Name()), "history") || startsAsIndex(dir, info) {
			others[f.Name()] = stampOf(info)
		}
	}
	return others, nil
}

// startsAsIndex is false for a file that cannot be read.
func startsAsIndex(dir string, info fs.FileInfo) bool {
	if info.Size() < firstPages*leastPage {
		return false
	}
	file, err := os.Open(filepath.Join(dir, info.Name()))
	if err != nil {
		return false
	}
	pages, err := readPageFile(file)
	return errors.Join(err, file.Close()) == nil && pages.root.valid
}

// keptPath returns a free name for an index that is being set aside.
func keptPath(dir string) string {
	stem := filepath.Join(dir, indexFile+".damaged-"+time.Now().Format("20060102-150405"))
	path := stem
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d", stem, n)
	}
}

// eachLive visits what the source's tree still leads to.
func (src *source) eachLive(visit func(bucket string, e element)) {
	w := walk{pageFile: src.pages, visit: visit}
	w.run()
	w.checkBuckets()
	w.checkFreelist()
	src.fault, src.reached = w.fault, w.reached
	src.holes = append(src.holes, w.holes...)
}

// eachStale visits the keys of all other leaves: those that damage has cut off from the tree, and earlier states of
// it that bbolt has freed and not yet written over. It follows eachLive.
func (src *source) eachStale(visit func(element)) {
	for id, reached := range src.reached {
		if reached {
			continue
		}
		if n, ok := src.pages.node(nil, uint64(id)); ok && n.kind() == leafPage {
			eachInLeaf(n, visit)
		}
	}
}

func eachInLeaf(n node, visit func(element)) {
	for i := range n.count() {
		e, ok := n.element(i)
		if ok && !e.isBucket {
			visit(e)
		} else if page, inline, ok := e.bucket(); ok && page == 0 {
			eachInLeaf(inline, visit)
		}
	}
}

// eachUnreachedContent visits what looks like stored content in the pages that the tree does not reach. A node may go
// on for many pages after a first one that is lost, and only that said where its values start. It follows eachLive.
func (src *source) eachUnreachedContent(visit func(element)) {
	const window, overlap = 8 << 20, maxInline + 4096
	size := src.pages.pageSize
	for first := 0; first < len(src.reached); {
		count := slices.Index(src.reached[first:], true)
		if count < 0 {
			count = len(src.reached) - first
		}
		end := int64(first+count) * size
		for at := int64(first) * size; at < end; at += window {
			findContents(src.pages.read(nil, at, min(window+overlap, end-at)), at, visit)
		}
		first += count + 1
	}
}

// contentKeyEnd is the length of what follows the slot's name in a content's key.
const contentKeyEnd = 1 + len(envelope.Hash{})

// findContents searches raw bytes for the end of a content's key, which is a zero and a hash, followed by a CBOR map
// whose first key is 1. Nothing tells where the key starts, so each element's key may have other bytes before it.
func findContents(data []byte, at int64, visit func(element)) {
	const smallMap, mostFields, longestKey = 0xA0, 8, 2048
	for i := contentKeyEnd; i+1 < len(data); i++ {
		fields := data[i] - smallMap
		if fields < 2 || fields > mostFields || data[i+1] != 1 || data[i-contentKeyEnd] != 0 {
			continue
		}
		var l link
		if rest, err := decoder.UnmarshalFirst(data[i:], &l); err == nil {
			key, value := data[max(0, i-longestKey):i], data[i:len(data)-len(rest)]
			visit(element{key: key, value: value, at: at + int64(i)})
		}
	}
}

// mayLackEntries reports whether any of a slot's entries may have been in a hole.
func (src *source) mayLackEntries(slot string) bool {
	return src.holes.touch(versionsBucket, key(slot, nil), append([]byte(slot), 1))
}

// loseKey notes a value that the tree leads to, and that cannot be read.
func (src *source) loseKey(bucket string, key []byte) {
	src.holes = append(src.holes, span{bucket, bytes.Clone(key), append(bytes.Clone(key), 0)})
}
