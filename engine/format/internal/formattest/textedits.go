package formattest

import (
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// TextEdit is one edit to a text, and the text that it gives or else a part of its error.
type TextEdit struct {
	Text        string
	Op          format.Op
	Path, Value string
	Want, Err   string
}

// Apply makes the edit.
func (e TextEdit) Apply(t testing.TB) (string, error) {
	t.Helper()
	doc := format.Open([]byte(e.Text), layer.Options{})
	field, err := tree.ParseField(e.Path)
	testkit.Must(t, err)
	request, err := format.NewRequest(doc.Tree, e.Op, field)
	if err != nil {
		return "", err
	}
	request.Value = e.Value
	edited, err := doc.Edit(request)
	return string(edited.Data), err
}

// WantTextEdits makes each edit to a text of some format, as it is and with CRLF.
func WantTextEdits(t *testing.T, name string, edits []TextEdit) {
	t.Helper()
	for _, e := range edits {
		Want(t, []byte(e.Text), name, format.Opaque, "")
		wantTextEdit(t, e)
		if strings.Contains(e.Text, "\n") {
			e.Text, e.Want = strings.ReplaceAll(e.Text, "\n", "\r\n"), strings.ReplaceAll(e.Want, "\n", "\r\n")
			wantTextEdit(t, e)
		}
	}
}

func wantTextEdit(t *testing.T, e TextEdit) {
	t.Helper()
	got, err := e.Apply(t)
	right := err == nil && got == e.Want
	if e.Err != "" {
		right = err != nil && strings.Contains(err.Error(), e.Err)
	}
	if !right {
		t.Errorf("%#v gives\n%q, %v", e, got, err)
	}
}

// MergeTexts merges two texts that have an ancestor.
func MergeTexts(base, ours, theirs string) (string, error) {
	open := func(text string) *format.Document { return new(format.Open([]byte(text), layer.Options{})) }
	merged, err := format.Merge(open(base), open(ours), open(theirs))
	return string(merged), err
}

// TryEveryTextEdit sets, removes and adds at the first values of a file. Each may be refused, and none may leave
// the file empty. Fuzz targets call it.
func TryEveryTextEdit(t *testing.T, doc format.Document, value string) {
	t.Helper()
	const mostValues = 8
	var at tree.Trail
	for range mostValues {
		next, found := doc.Tree.Next(at, true, func(*tree.Node) bool { return true })
		if !found || len(next) == 0 {
			return
		}
		at = next
		add := format.Request{Op: format.Add, At: at[:len(at)-1], Before: at[len(at)-1], Value: value}
		if doc.Tree.At(add.At).Kind == tree.Object {
			add.Key = "added"
		}
		for _, r := range []format.Request{{Op: format.Set, At: at, Value: value}, {Op: format.Remove, At: at}, add} {
			if edited, err := doc.Edit(r); err == nil && len(edited.Data) == 0 {
				t.Errorf("%+v leaves an empty file", r)
			} else if err == nil {
				Open(t, edited.Data)
			}
		}
	}
}
