package format

import (
	"encoding/base64"
	"slices"
	"strings"
	"unsafe"

	"savescope/engine/tree"
)

// A nested document is one that a save holds in a string or a byte array. The tree shows its fields in place of that
// value, and an edit to one of them sets that value.

// mostMisses is how many values of one file may look like a document and be none, before the rest are left closed.
const mostMisses = 1000

// refusedMisses is what a value counts as if it is past a limit, since to find that out may take a second.
const refusedMisses = mostMisses / 2

// nestedStarts are what a value has to start with to be tried, since to try every one would take too long.
var nestedStarts = []string{
	"{", "[", "\xef\xbb\xbf", "\xff\xfe", "<?xml", "return",
	"\x1f\x8b", "\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda", "\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18", // compressed
	"PK\x03\x04", "\xc1\x83\x2a\x9e", "GCPF",
	"\x00\x01\x00\x00\x00\xff", "GVAS", "\x04\x08", "\x0a\x00", "HDTB", "RSRC", "RSCC", "bplist", "SQLite",
	"\x80\x02", "\x80\x03", "\x80\x04\x95", "\x80\x05\x95", // pickle
	"\x12\x00\x00\x00", "\x13\x00\x00\x00", "\x1b\x00\x00\x00", "\x1c\x00\x00\x00", // Godot's dictionaries and arrays
}

func startsAsDocument(data string) bool {
	const mapOfFew, shortString = 0x80, 0xa0 // in MessagePack
	if len(data) > 8 && data[0]&0xf0 == mapOfFew && data[1]&0xe0 == shortString {
		return true
	}
	if len(data) > 8 && data[4:7] == "\x1f\x8b\x08" { // C# games often put the size before gzip
		return true
	}
	return slices.ContainsFunc(nestedStarts, func(start string) bool { return strings.HasPrefix(data, start) })
}

// mayNest reports whether a value is worth opening. In JSON, the reader itself opens JSON in a string.
func mayNest(n *tree.Node, inJSON bool) bool {
	const digits = 12 // of Base64, which are enough for any of nestedStarts
	switch {
	case n.Kind == tree.List:
		return inJSON && mayListDocument(n)
	case n.Kind == tree.Bytes:
		return !strings.HasPrefix(n.Key, "$") && startsAsDocument(n.Text) // "$trailing" is no part of the save
	case n.Kind != tree.String || len(n.Text) < len("{}") || n.Key == "$ref": // a path such as [3] is no JSON
		return false
	case n.Text[0] == '{', n.Text[0] == '[':
		return !inJSON && strings.HasSuffix(strings.TrimSpace(n.Text), string(n.Text[0]+2)) // the closing bracket
	case len(n.Text) < digits:
		return false
	}
	var start [digits / 4 * 3]byte
	size, err := base64.StdEncoding.Decode(start[:], bytesOf(n.Text[:digits]))
	return err == nil && startsAsDocument(string(start[:size])) || strings.HasPrefix(n.Text, "<?xml")
}

// bytesOf shares a text's memory, for code that only reads.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// nests reports whether the document that a value opens as is sure enough to take its place in the tree.
// One that was encrypted never does, so that a bundle cannot give it away.
func (d *Document) nests(in tree.Kind) bool {
	if d.Fields() == nil || !d.Tree.Branch() || d.Cause != "" || d.Decrypted() {
		return false
	}
	if in == tree.String && len(d.Layers) == 0 { // else a name in brackets could pass for a list in some format
		return d.Proof == Whole && d.format.firstValue != nil
	}
	return !d.Lenient()
}

// openNested puts the trees of nested documents in a document's tree.
func (o *opener) openNested(doc *Document) {
	if doc.Tree == nil || o.archives >= maxArchives {
		return
	}
	children := doc.Tree.Children
	if doc.ended && len(children) > 0 {
		children = children[:len(children)-1] // the bytes after the end
	}
	o.archives++
	if !doc.Tree.Branch() && o.misses < mostMisses && mayNest(doc.Tree, false) {
		o.nest(doc.Tree, 0)
	} else {
		o.nestIn(children, 1, doc.IsJSON())
	}
	o.archives--
	if o.crowded != nil { // else the tree would depend, unseen, on what else is open
		doc.refuse(o.crowded)
		o.crowded = nil
	}
}

func (o *opener) nestIn(nodes []tree.Node, depth int, inJSON bool) {
	for i := range nodes {
		if n := &nodes[i]; o.misses < mostMisses && mayNest(n, inJSON) {
			o.nest(n, depth)
		} else if n.Branch() {
			o.nestIn(n.Children, depth+1, inJSON)
		}
	}
}

// nest opens one value, and leaves it as it is unless that is a document.
func (o *opener) nest(n *tree.Node, depth int) {
	claim := o.opts.Claim()
	inUse := claim.Taken()
	inner := opener{opts: o.opts, limits: o.limits, build: true, archives: o.archives, misses: o.misses}
	inner.opts.Salvage = false
	doc := inner.open(heldBytes(n))
	o.misses = inner.misses
	unwrapped := o.opts.PayloadLimit() - inner.opts.PayloadLimit() // by the documents inside it
	if len(doc.Layers) > 0 {
		unwrapped = max(unwrapped, doc.ContentSize())
	}
	o.opts = o.opts.After(unwrapped)
	if doc.Refusal != nil {
		o.misses += refusedMisses
		if doc.Refusal.Crowded {
			o.crowded = doc.Refusal
		}
	}
	if !doc.nests(n.Kind) || depth+height(doc.Tree) > tree.MaxDepth {
		o.misses++
		claim.DropTo(inUse)
		return
	}
	o.treeSize += claim.Taken() - inUse
	*n = tree.Node{Key: n.Key, Kind: doc.Tree.Kind, Children: doc.Tree.Children, Embedded: true, SpanID: n.SpanID}
}

// height returns how many levels lie below a node.
func height(n *tree.Node) (levels int) {
	for i := range n.Children {
		levels = max(levels, 1+height(&n.Children[i]))
	}
	return levels
}
