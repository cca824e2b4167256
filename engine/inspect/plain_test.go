package inspect_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/inspect"
	"savescope/engine/tree"
)

type largestWrite struct{ size int }

func (w *largestWrite) Write(data []byte) (int, error) {
	w.size = max(w.size, len(data))
	return len(data), nil
}

func TestLongTextsAreEncodedInPiecesToTheSameJSON(t *testing.T) {
	text := strings.Repeat("é\x80\"😀\x01<.", inspect.PieceSize)
	root := &tree.Node{Kind: tree.Object, Children: []tree.Node{
		{Key: "k" + text, Kind: tree.String, Text: text},
		{Key: "short", Kind: tree.String, Text: "a"},
		{Key: "digits", Kind: tree.Number, Text: strings.Repeat("12345", inspect.PieceSize)},
	}}
	want, err := json.Marshal(inspect.Plain{Node: root}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := inspect.JSON(root, math.MaxInt); err != nil || got != string(want) {
		t.Errorf("got %d bytes (%v), want %d", len(got), err, len(want))
	}
	var largest largestWrite
	if err := inspect.WriteJSON(&largest, inspect.Plain{Node: root}); err != nil || largest.size > 3*inspect.PieceSize {
		t.Errorf("%d bytes came at once (%v)", largest.size, err)
	}
	if _, err := inspect.JSON(root, 1000); !errors.Is(err, inspect.ErrTooLong) {
		t.Errorf("with no room, got %v", err)
	}
}
