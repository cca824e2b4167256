package cli

import (
	"bufio"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// fieldLister writes a whole path on every line, so that grep and a line diff make sense of each.
type fieldLister struct {
	out      *bufio.Writer
	sorted   bool
	muted    tree.Patterns
	allBytes bool
	room     int64 // how many bytes it may write before it leaves out the other fields, unless allBytes is set

	written int64
	leftOut int // fields
	err     error
}

// listAll lists the fields of a value, and then says what it has left out.
func (l *fieldLister) listAll(n *tree.Node, path string) error {
	l.list(n, path)
	if l.leftOut > 0 {
		l.write(fmt.Sprintf("# the list stops at %s, which is far more than the save holds, and leaves out %s\n",
			words.Size(l.written), words.Count(l.leftOut, "field")))
		l.write("# --path FIELD prints a part, --json prints all with no paths, and --all-bytes prints every line\n")
	}
	return l.err
}

func isOneLine(n *tree.Node) bool { return len(n.Children) == 0 || n.IsVector() }

func countLines(n *tree.Node) (lines int) {
	if isOneLine(n) {
		return 1
	}
	for i := range n.Children {
		lines += countLines(&n.Children[i])
	}
	return lines
}

func (l *fieldLister) list(n *tree.Node, path string) {
	if isOneLine(n) {
		l.line(n, path)
		return
	}
	stepOf := n.ChildSteps()
	for i := range l.order(n) {
		child := &n.Children[i]
		if l.err != nil {
			return
		}
		if l.written > l.room && !l.allBytes {
			l.leftOut += countLines(child)
		} else if inner := tree.Join(path, stepOf(i)); !l.muted.Match(inner) {
			l.list(child, inner)
		}
	}
}

func (l *fieldLister) order(n *tree.Node) iter.Seq[int] {
	inFile := func(yield func(int) bool) {
		for i := range n.Children {
			if !yield(i) {
				return
			}
		}
	}
	if !l.sorted || n.Kind != tree.Object {
		return inFile
	}
	byKey := func(i, j int) int { return strings.Compare(n.Children[i].Key, n.Children[j].Key) }
	return slices.Values(slices.SortedStableFunc(inFile, byKey))
}

// listedBytes is how many opaque bytes of one value are on its line.
const listedBytes = 4 << 10

func (l *fieldLister) line(n *tree.Node, path string) {
	if path != "" {
		l.write(words.Safe(path))
		l.write(" = ")
	}
	switch {
	case n.Kind == tree.Bytes && len(n.Text) > listedBytes:
		l.longBytes(n.Text)
	case len(n.Text) <= inspect.PieceSize:
		l.write(words.Safe(n.Summary(3*len(n.Text) + 200)))
	case n.Kind == tree.String:
		l.longString(n.Text)
	default:
		for piece := range inspect.Pieces(n.Text) {
			l.write(words.Safe(piece))
		}
	}
	l.write("\n")
}

func (l *fieldLister) longString(text string) {
	l.write(`"`)
	for piece := range inspect.Pieces(text) {
		quoted := strconv.Quote(piece)
		l.write(words.Safe(quoted[1 : len(quoted)-1]))
	}
	l.write(`"`)
}

func (l *fieldLister) longBytes(data string) {
	shown := data
	if !l.allBytes {
		shown = data[:listedBytes]
	}
	l.write(fmt.Sprintf("<%d B>", len(data)))
	for at := 0; at < len(shown) && l.err == nil; at += listedBytes {
		l.write(fmt.Sprintf(" % x", shown[at:min(at+listedBytes, len(shown))]))
	}
	if rest := len(data) - len(shown); rest > 0 {
		l.write(fmt.Sprintf("… (the other %s are left out; --all-bytes prints them)", words.Size(rest)))
	}
}

func (l *fieldLister) write(text string) {
	if l.err == nil {
		_, l.err = l.out.WriteString(text)
		l.written += int64(len(text))
	}
}
