package format

import (
	"slices"
	"strconv"

	"savescope/engine/tree"
)

// JSON has no byte arrays, so Unity's JsonUtility, Odin and Node write one as a list of numbers.

// odinLength and odinContent are the members of an array of primitives in Odin's JSON.
const odinLength, odinContent = "$plength", "$pcontent"

// mayListDocument reports whether a list starts with the bytes of a document. A list of small numbers, such as an
// inventory, may start as a binary format does, but has no letters.
func mayListDocument(list *tree.Node) bool {
	const shortest, tried, leastLetters = 12, 64, 3
	if list.Kind != tree.List || list.Embedded || len(list.Children) < shortest {
		return false
	}
	start, ok := listedBytes(list.Children[:min(len(list.Children), tried)])
	if !ok || !startsAsDocument(string(start)) {
		return false
	}
	return len(slices.DeleteFunc(start, func(c byte) bool { return c < 'A' })) >= leastLetters
}

// listedBytes returns false unless all elements are numbers from 0 to 255.
func listedBytes(elements []tree.Node) (data []byte, ok bool) {
	for i := range elements {
		if elements[i].Kind != tree.Number {
			return nil, false
		}
		number, err := strconv.ParseUint(elements[i].Text, 10, 8)
		if err != nil {
			return nil, false
		}
		data = append(data, byte(number))
	}
	return data, true
}

// heldBytes returns what a string, a byte array or a list of bytes holds, and nil for any other list.
func heldBytes(holder *tree.Node) []byte {
	if holder.Kind != tree.List {
		return bytesOf(holder.Text)
	}
	data, _ := listedBytes(holder.Children)
	return data
}

// withHeldBytes adds the changes that give a holder other bytes, and Odin's count of them.
func withHeldBytes(changes []change, root *tree.Node, at tree.Trail, data []byte) []change {
	holder := root.At(at)
	if holder.Kind != tree.List {
		return append(changes, change{Op: Set, At: at, node: &tree.Node{Kind: holder.Kind, Text: string(data)}})
	}
	list := []byte("[")
	for _, c := range data {
		list = append(strconv.AppendUint(list, uint64(c), 10), ',')
	}
	list[len(list)-1] = ']'
	changes = append(changes, change{Op: Set, At: at, typed: string(list)})

	parent := at[:len(at)-1]
	index := slices.IndexFunc(root.At(parent).Children, func(n tree.Node) bool { return n.Key == odinLength })
	if index < 0 || holder.Key != odinContent {
		return changes
	}
	count := change{Op: Set, At: append(slices.Clip(parent), index), typed: strconv.Itoa(len(data))}
	changes = slices.DeleteFunc(changes, func(c change) bool { return slices.Equal(c.At, count.At) })
	return append(changes, count)
}
