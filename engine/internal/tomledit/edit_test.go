package tomledit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"savescope/engine/internal/testkit"
)

// check makes an edit with both kinds of line ending.
func check(t *testing.T, before, want string, edit func(*Document)) {
	t.Helper()
	for _, newline := range []string{"\n", "\r\n"} {
		if !strings.Contains(before, "\n") && newline != "\n" {
			continue
		}
		d := Parse(strings.ReplaceAll(before, "\n", newline))
		edit(d)
		got, err := d.Text()
		if err != nil || got != strings.ReplaceAll(want, "\n", newline) {
			t.Errorf("%q became\n%q (%v), want\n%q", before, got, err, want)
		}
	}
}

func TestSet(t *testing.T) {
	for _, c := range []struct{ name, before, want string }{
		{"a_b", "", "a_b = 9\n"},
		{"a_b", "# only this", "# only this\na_b = 9\n"},
		{"a_b", "# one\n  \"A-b\"\t=  1 # two\nc = 2", "# one\n  \"A-b\"\t=  9 # two\nc = 2"},
		{"a_b", "c = '''\n[t]\n''' # one\n\n# two\n[t]\na_b = 1\n",
			"c = '''\n[t]\n''' # one\na_b = 9\n\n# two\n[t]\na_b = 1\n"},
		{"a_b", "# one\n\n# two\n[[t]]\n", "# one\n\na_b = 9\n\n# two\n[[t]]\n"},
		{"t.k", "a = true", "a = true\n\n[t]\nk = 9\n"},
		{"t.k", "[t]\nk = 1 # one\n", "[t]\nk = 9 # one\n"},
		{"t.k", "[ t ]\nj = 1\n\n# one\n[[u]]\n", "[ t ]\nj = 1\nk = 9\n\n# one\n[[u]]\n"},
		{"t.k", "t . k = 1\n", "t . k = 9\n"},
		{"t.k", "t.j = 1\n[[u]]\n", "t.j = 1\nt.k = 9\n[[u]]\n"},
		{"t.k", "t = { k = 1 } # one\n", "t = { k = 9 } # one\n"},
		{"t.k", "t = { j = '}' }\n", "t = { j = '}', k = 9 }\n"},
		{"t.k", "t = {}\n", "t = {k = 9}\n"},
	} {
		check(t, c.before, c.want, func(d *Document) { d.Set(c.name, "9") })
	}
}

func TestSetList(t *testing.T) {
	const (
		lines  = "l = [ # zero\n  # one\n  'a', # two\n  \"b\",\n]\n"
		tables = "x = 1\n\n# one\n[[L]]\nk = 1 # two\n\n[[L]]\nk = 2\n\n[t]\n"
	)
	for _, c := range []struct{ before, has, items, want string }{
		{"x = 1\n", "", "'a' 'b'", "x = 1\nl = ['a', 'b']\n"},
		{"l = [\"a\", 'b'] # one\n", "'a' 'b'", "'a'", "l = [\"a\"] # one\n"},
		{"l = ['a', 'b']\n", "'a' 'b'", "'c' 'b' 'd'", "l = ['c', 'b', 'd']\n"},
		{"l = 'a,b' # one\n", "'a' 'b'", "'a' 'b' 'c'", "l = ['a', 'b', 'c'] # one\n"},
		{"l = [\n  'a' # one\n]\n", "'a'", "'a' 'b'", "l = [\n  'a', # one\n  'b'\n]\n"},
		{"l = [\n]\n", "", "'a'", "l = [\n  'a',\n]\n"},
		{lines, "'a' 'b'", "'a' 'b' 'c'", "l = [ # zero\n  # one\n  'a', # two\n  \"b\",\n  'c',\n]\n"},
		{lines, "'a' 'b'", "'c' 'a'", "l = [ # zero\n  'c',\n  # one\n  'a', # two\n]\n"},
		{lines, "'a' 'b'", "'b'", "l = [ # zero\n  # one\n  # two\n  \"b\",\n]\n"},
		{lines, "'a' 'b'", "'c' 'b'", "l = [ # zero\n  # one\n  'c', # two\n  \"b\",\n]\n"},
		{"[t]\nx = 1", "", "{k=1,j=2}", "[t]\nx = 1\n\n[[l]]\nk=1\nj=2\n"},
		{"l = {k = 1} # one\n", "{k=1}", "{k=1} {k=2}", "l = [{k = 1}, {k=2}] # one\n"},
		{"[l] # one\nk = 1\n", "{k=1}", "{k=1} {k=2}", "[[l]] # one\nk = 1\n\n[[l]]\nk=2\n"},
		{"l.k = 1 # one\n", "{k=1}", "{k=1} {k=2}", "# one\n\n[[l]]\nk=1\n\n[[l]]\nk=2\n"},
		{tables, "{k=1} {k=2}", "{k=1}", "x = 1\n\n# one\n[[L]]\nk = 1 # two\n\n[t]\n"},
		{tables, "{k=1} {k=2}", "{k=2}", "x = 1\n\n# one\n# two\n\n[[L]]\nk = 2\n\n[t]\n"},
		{tables, "{k=1} {k=2}", "{k=3} {j=2}", "x = 1\n\n# one\n[[L]]\nk = 3 # two\n\n[[L]]\nj = 2\n\n[t]\n"},
		{tables, "{k=1} {k=2}", "{k=1} {k=2} {k=3}", strings.Replace(tables, "[t]", "[[L]]\nk=3\n\n[t]", 1)},
	} {
		check(t, c.before, c.want, func(d *Document) { d.SetList("l", strings.Fields(c.has), strings.Fields(c.items)) })
	}
}

func TestAnyLayoutKeepsItsCommentsAndGetsTheItems(t *testing.T) {
	numbers := rapid.SliceOfN(rapid.IntRange(0, 4), 0, 4)
	spell := func(list []int) (items []string) {
		for _, n := range list {
			items = append(items, fmt.Sprintf("{k = [%d], s = '#]'}", n))
		}
		return items
	}
	testkit.Check(t, func(t *rapid.T) {
		has, want, comments := numbers.Draw(t, "has"), numbers.Draw(t, "want"), 0
		gap := func() string {
			comments++
			comment := fmt.Sprintf(" # note %d, ] }\n", comments)
			return rapid.SampledFrom([]string{"", " ", "\n", "\n  ", comment, "\n" + comment}).Draw(t, "gap")
		}
		text := ""
		if rapid.Bool().Draw(t, "inline") {
			text = "l = [" + gap()
			for i, n := range has {
				text += fmt.Sprintf("{k = [%s%d%s], s = '#]'}%s", gap(), n, gap(), gap())
				if i < len(has)-1 || rapid.Bool().Draw(t, "comma") {
					text += "," + gap()
				}
			}
			text += "]" + gap()
		} else {
			for _, n := range has {
				text += fmt.Sprintf("%s\n[[l]]%s\nk = [%s%d%s]%s\ns = '#]'%s",
					gap(), gap(), gap(), n, gap(), gap(), gap())
			}
		}
		d := Parse(text)
		d.SetList("l", spell(has), spell(want))
		edited, err := d.Text()
		var doc struct{ L []struct{ K [1]int } }
		if err == nil {
			err = toml.Unmarshal([]byte(edited), &doc)
		}
		var got []int
		for _, item := range doc.L {
			got = append(got, item.K[0])
		}
		notes := func(text string) []string {
			return slices.Sorted(slices.Values(regexp.MustCompile(`# note.*`).FindAllString(text, -1)))
		}
		if err != nil || !slices.Equal(got, want) || !slices.Equal(notes(text), notes(edited)) {
			t.Fatalf("%s\nbecame\n%s\nwith %v (%v), want %v", text, edited, got, err, want)
		}
	})
}
