package cli

import (
	"bufio"
	"strconv"
	"strings"
	"testing"

	"savescope/engine/inspect"
	"savescope/engine/tree"
)

func TestALongStringIsListedAsAShortOneIs(t *testing.T) {
	text := strings.Repeat("é\x80\"😀\u202e\n.", inspect.PieceSize)
	var listed strings.Builder
	lister := fieldLister{out: bufio.NewWriter(&listed)}
	if err := lister.listAll(&tree.Node{Kind: tree.String, Text: text}, "a"); err != nil {
		t.Fatal(err)
	}
	if err := lister.out.Flush(); err != nil || listed.String() != "a = "+strconv.Quote(text)+"\n" {
		t.Errorf("it is listed in %d other bytes (%v)", listed.Len(), err)
	}
}

func TestAListThatOutgrowsItsRoomStopsUnlessAllIsAskedFor(t *testing.T) {
	one := tree.Node{Kind: tree.Number, Text: "1"}
	pair := tree.Node{Kind: tree.List, Children: []tree.Node{one, one}}
	root := &tree.Node{Kind: tree.List, Children: []tree.Node{pair, pair}}
	for all, want := range map[bool]string{false: "leaves out 3 fields\n", true: "[1][1] = 1\n"} {
		var listed strings.Builder
		lister := fieldLister{out: bufio.NewWriter(&listed), allBytes: all, room: 1}
		if err := lister.listAll(root, ""); err != nil {
			t.Fatal(err)
		}
		if err := lister.out.Flush(); err != nil || !strings.Contains(listed.String(), want) {
			t.Errorf("got %q (%v), want %q in it", listed.String(), err, want)
		}
	}
}
