package formattest

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// Password opens the encrypted files that commands are run on.
const Password = "secret"

// run carries out "set FIELD VALUE", "add FIELD VALUE" or "remove FIELD".
func run(data []byte, command string) ([]byte, error) {
	verb, rest, _ := strings.Cut(command, " ")
	path, value, _ := strings.Cut(rest, " ")
	field, err := tree.ParseField(path)
	if err != nil {
		return nil, err
	}
	doc := OpenWithPassword(data)
	op := map[string]format.Op{"set": format.Set, "add": format.Add, "remove": format.Remove}[verb]
	request, err := format.NewRequest(doc.Tree, op, field)
	if err != nil {
		return nil, err
	}
	request.Value = value
	edited, err := doc.Edit(request)
	return edited.Data, err
}

// AfterCommands returns a file after commands such as "set hp 5", "add items[0] axe" and "remove pet".
func AfterCommands(t testing.TB, data []byte, commands ...string) []byte {
	t.Helper()
	for _, command := range commands {
		var err error
		if data, err = run(data, command); err != nil {
			t.Fatalf("%.80s: %v", command, err)
		}
	}
	return data
}

// WantCommand checks the bytes that a command leaves.
func WantCommand(t testing.TB, data []byte, command string, want []byte) {
	t.Helper()
	if got, err := run(data, command); err != nil {
		t.Errorf("%.80s: %v", command, err)
	} else if !bytes.Equal(got, want) {
		t.Errorf("%.80s gives\n%q, want\n%q", command, got, want)
	}
}

// WantCommandRefused checks that a command fails, for a reason that has some words.
func WantCommandRefused(t testing.TB, data []byte, command, words string) {
	t.Helper()
	if _, err := run(data, command); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("%.80s gives the error %v, want one with %q", command, err, words)
	}
}

// WantCommandsMerged checks that the merge of two saves, each made by some commands, is the save after all of them.
func WantCommandsMerged(t testing.TB, base []byte, ours, theirs []string) {
	t.Helper()
	merged := MergedSaves(t, base, AfterCommands(t, base, ours...), AfterCommands(t, base, theirs...))
	if want := AfterCommands(t, base, slices.Concat(ours, theirs)...); !bytes.Equal(merged, want) {
		t.Errorf("the merge is\n%s, want\n%s", Summary(t, merged), Summary(t, want))
	}
}

// OpenAndChange is Open, and then tries each kind of edit at a place that the bytes choose. An edit may be refused,
// but one that is made has to leave a file that is not damaged. Plain lines are the exception: they may come to look
// like the start of any format, and it is package inspect that refuses such an edit.
func OpenAndChange(t testing.TB, data []byte) {
	t.Helper()
	doc := Open(t, data)
	if doc.Tree == nil || len(doc.Tree.Children) == 0 {
		return
	}
	var at tree.Trail
	for n, dice := doc.Tree, len(data); len(n.Children) > 0; n, dice = &n.Children[at[len(at)-1]], dice/2 {
		at = append(at, dice%len(n.Children))
	}
	parent := at[:len(at)-1]
	for _, request := range []format.Request{
		{Op: format.Set, At: at, Value: "77"}, {Op: format.Remove, At: at},
		{Op: format.Add, At: parent, Key: "9", Value: "77"}, {Op: format.Add, At: parent, Key: "k", Value: `{"a":[1]}`},
	} {
		if doc.Tree.At(parent).Kind == tree.List {
			request.Key = ""
		}
		edited, err := doc.Edit(request)
		if err == nil && Open(t, edited.Data).Proof == format.Broken && !doc.IsLines() {
			t.Errorf("%+v leaves a damaged file", request)
		}
	}
}

// WantRefusals is WantCommandRefused for several commands, each with the words of its reason.
func WantRefusals(t *testing.T, data []byte, refusals map[string]string) {
	t.Helper()
	for command, words := range refusals {
		WantCommandRefused(t, data, command, words)
	}
}

// WantReplacements checks what commands do to a text, each by itself. A row is a command, a part of the text, and
// what is to take the place of that part.
func WantReplacements(t *testing.T, text string, rows [][3]string) {
	t.Helper()
	for _, row := range rows {
		WantCommand(t, []byte(text), row[0], []byte(strings.Replace(text, row[1], row[2], 1)))
	}
}

// OpenWithPassword opens a file that may be encrypted.
func OpenWithPassword(data []byte) *format.Document {
	return new(format.Open(data, layer.Options{Password: layer.NewPassword(Password)}))
}

// MergedSaves merges two saves with their ancestor.
func MergedSaves(t testing.TB, base, ours, theirs []byte) []byte {
	t.Helper()
	merged, err := format.Merge(OpenWithPassword(base), OpenWithPassword(ours), OpenWithPassword(theirs))
	testkit.Must(t, err)
	return merged
}
