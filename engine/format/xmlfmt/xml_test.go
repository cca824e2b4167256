package xmlfmt_test

import (
	"bytes"
	"encoding/xml"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/xmlfmt"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

const sample = `<?xml version="1.0" encoding="utf-16"?>
<!DOCTYPE Save [<!ENTITY e "a > b"> <!-- it's > -->]>
<Save xmlns:xsi="urn:x">
  <!-- <no> -->
  <name>Zoë &amp; 😀</name>
  <items>
    <Item xsi:type='Axe'>1.50</Item>
    <gap/>
    <Item><![CDATA[<b>]]></Item>
  </items>
  <alive>
    true
  </alive>
</Save>`

const sampleTree = `{$root: "Save", @xmlns:xsi: "urn:x", name: "Zoë & 😀", ` +
	`items: {Item: [{@xsi:type: "Axe", #text: 1.50}, "<b>"], gap: ""}, alive: true}`

// show is a summary that leaves keys as they are.
func show(n *tree.Node) string {
	if !n.Branch() {
		return n.Summary(1 << 20)
	}
	var parts []string
	for i, child := range n.Children {
		parts = append(parts, strings.TrimPrefix(child.Key+": ", ": ")+show(&n.Children[i]))
	}
	if n.Kind == tree.List {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func wantTree(t *testing.T, src string, proof format.Proof, want string) format.Document {
	t.Helper()
	doc := formattest.Want(t, []byte(src), "xml", proof, "")
	if doc.Tree == nil || show(doc.Tree) != want {
		t.Errorf("%q reads as\n%+v, want\n%s", src, doc.Tree, want)
	}
	return doc
}

func TestXMLSpellingsGiveOneTree(t *testing.T) {
	for _, src := range []string{
		sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"),
		strings.NewReplacer("\n    ", "", "\n  ", "", "\n", "").Replace(sample),
		formattest.UTF16(t, sample, unicode.LittleEndian, unicode.UseBOM),
		formattest.UTF16(t, sample, unicode.BigEndian, unicode.UseBOM),
		formattest.UTF16(t, sample, unicode.LittleEndian, unicode.IgnoreBOM),
		formattest.UTF16(t, sample, unicode.BigEndian, unicode.IgnoreBOM),
	} {
		wantTree(t, src, format.Whole, sampleTree)
		wantTree(t, src+"\x00\x00\x00\x00", format.Whole, sampleTree)
		formattest.WantCuts(t, []byte(src), 12, format.Broken)
	}
}

func TestXMLValues(t *testing.T) {
	for src, want := range map[string]string{
		`<r>5</r>`: `#text: 5`,
		`<r><v>007</v><v>-1e3</v><v>1.</v><v>True</v><v> </v><v> x </v></r>`: `v: ["007", -1e3, "1.", ` +
			`"True", " ", " x "]`,

		`<r>one <e/> two<!-- c --> three<e>x</e></r>`: `e: ["", "x"], #text: "one two three"`,

		`<r><v>&#x0;&#65;&#xD83D;&#xDE00;&#xD83D;&lt;&#x110000; & &amp;lt;</v></r>`: `v: "\x00A😀&#xD83D;` +
			`<&#x110000; & &lt;"`,
		"<r k='a\r\nb&#xA;'><v>a\r\nb&#xD;<![CDATA[&lt;]]></v></r>":                `@k: "a b\n", v: "a\nb\r&lt;"`,
		`<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><r><v>&b;</v></r>`:      `v: "&b;"`,
		"<?xml version='1.0' encoding='ISO-8859-1'?><r><\xe9>\xeb</\xe9></r>":      `é: "ë"`,
		"<?xml version='1.0' encoding='windows-1251'?><r k='\xff'/>\n<!-- end -->": `@k: "я"`,
	} {
		wantTree(t, src, format.Whole, `{$root: "r", `+want+"}")
	}
	doc := wantTree(t, "<r>\xe9</r>", format.Whole, `{$root: "r", #text: <1 B> e9}`)
	if !strings.Contains(doc.Cause, "not UTF-8") {
		t.Errorf("the cause is %q", doc.Cause)
	}
}

func TestXMLThatIsNotWhole(t *testing.T) {
	wantTree(t, "<save><hp>1</hp><mp>2", format.Broken, `{$root: "save", hp: 1}`)
	wantTree(t, "<save><hp>1</hp><mp>2\x00\x00\x00", format.Broken, `{$root: "save", hp: 1}`)
	wantTree(t, "<save><hp>1", format.Unparsed, `{$root: "save"}`)
	wantTree(t, "<save><hp>1</hp><mp>\x00\x002</mp></save>", format.Broken, `{$root: "save", hp: 1}`)
	wantTree(t, "<save><hp>1</hp><mp>2</hp></save>", format.Unparsed, `{$root: "save", hp: 1}`)
	wantTree(t, "<save><hp>1</hp></save>ab", format.Unparsed, `{$root: "save", hp: 1, $trailing: <2 B> 61 62}`)
	formattest.Want(t, bytes.Repeat([]byte("<e/><e>"), 1e5)[4:], "xml", format.Opaque, "")
	for _, other := range []string{
		"<", "<3 you", "<Alice> hi\n<Bob> hello", "<Alice> hi <b>you</b> <i>two</i>", "<color=red>hp",
		"<b>bold</b> and so on",
		"<!DOCTYPE html><html><head><title>x</title></head><body><p>hi", `<div id="a"><img src="b"/><br>`,
		"<?php echo 1;", "<\x01\x00\x00",
	} {
		formattest.Want(t, []byte(other), format.Binary, format.Opaque, "")
	}
}

// set edits the value at a path of keys and indexes.
func set(src, path, value string) (string, error) {
	doc := format.Open([]byte(src), layer.Options{})
	var at tree.Trail
	for step := range strings.SplitSeq(path, ".") {
		for i, child := range doc.Tree.At(at).Children {
			if child.Key == step || strconv.Itoa(i) == step {
				at = append(at, i)
			}
		}
	}
	edited, err := doc.Set(at, value)
	return string(edited), err
}

func TestXMLEditChangesOnlyTheValue(t *testing.T) {
	for _, c := range []struct{ path, value, old, now string }{
		{"name", "a<b&\n", "Zoë &amp; 😀", "a&lt;b&amp;&#xA;"},
		{"items.Item.0.@xsi:type", `"it's"`, "Axe", `"it&apos;s"`},
		{"items.Item.0.#text", "many", "1.50", "many"},
		{"items.Item.1", "<i>", "<b>", "<i>"},
		{"items.Item.1", "]]>", "<![CDATA[<b>]]>", "]]&gt;"},
		{"items.gap", "é", "<gap/>", "<gap>é</gap>"},
		{"items.gap", "", "<gap/>", "<gap/>"},
		{"alive", "false", "true", "false"},
	} {
		for _, encode := range []func(string) string{
			func(s string) string { return s },
			func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") + "\x00" },
			func(s string) string { return formattest.UTF16(t, s, unicode.BigEndian, unicode.UseBOM) },
			func(s string) string { return formattest.UTF16(t, s, unicode.LittleEndian, unicode.IgnoreBOM) },
		} {
			got, err := set(encode(sample), c.path, c.value)
			if err != nil || got != encode(strings.Replace(sample, c.old, c.now, 1)) {
				t.Errorf("setting %s to %q gives %q, %v", c.path, c.value, got, err)
			}
		}
	}
	const latin = "<?xml version='1.0' encoding='latin1'?><r k='\xeb'><v>"
	if got, err := set(latin+"</v></r>", "v", "éя"); err != nil || got != latin+"\xe9&#1103;</v></r>" {
		t.Errorf("in Latin-1 it gives %q, %v", got, err)
	}
}

func TestXMLEditRefuses(t *testing.T) {
	for _, c := range []struct{ src, path, value, reason string }{
		{sample, "items", "x", "fields of its own"},
		{sample, "$root", "x", "document element"},
		{sample, "name", "\x1b", "U+001B"},
		{sample, "name", "\xff", "not UTF-8"},
		{sample + "sum", "name", "x", "checksum"},
		{"<r>a<e/>b</r>", "#text", "x", "several parts"},
		{"<r><v>1</v><e></r>", "v", "x", "to its end"},
	} {
		if _, err := set(c.src, c.path, c.value); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("setting %s to %q gives %v, want %q", c.path, c.value, err, c.reason)
		}
	}
}

func TestXMLAgreesWithTheLibrary(t *testing.T) {
	type save struct {
		K string `xml:",attr"`
		V string
	}
	texts := rapid.StringOf(rapid.RuneFrom([]rune("a1 \t\r\n<>&;#'\"]é😀")))
	testkit.Check(t, func(r *rapid.T) {
		before := save{texts.Draw(r, "k"), texts.Draw(r, "v")}
		after := save{texts.Draw(r, "new k"), texts.Draw(r, "new v")}
		data, err := xml.MarshalIndent(before, "", "\t")
		testkit.Must(t, err)
		root := formattest.Open(t, data).Tree
		if root.Child("@K").Text != before.K || root.Child("V").Text != before.V {
			r.Fatalf("%q reads as %s", data, show(root))
		}
		edited, err := set(string(data), "@K", after.K)
		testkit.Must(t, err)
		edited, err = set(edited, "V", after.V)
		testkit.Must(t, err)
		var got save
		if err := xml.Unmarshal([]byte(edited), &got); err != nil || got != after {
			r.Fatalf("the library reads %q as %q, %v", edited, got, err)
		}
	})
}

func TestXMLCheckAllocatesNothingPerElement(t *testing.T) {
	allocations := func(items int) uint64 {
		data := []byte("<r>" + strings.Repeat(`<item id="1"><name>a &amp; b</name></item>`, items) + "</r>")
		return testkit.Allocated(func() { format.Check(data, layer.Options{}) }).Objects
	}
	if few, many := allocations(100), allocations(10_000); many > few+50 {
		t.Errorf("checking allocates %v times, and %v for a hundred times as much", few, many)
	}
}

func TestXMLCorpus(t *testing.T) {
	for name, money := range map[string]string{"old.xml": "1305000", "new.xml": "1447848"} {
		data := testkit.Read(t, testkit.Corpus(t, "pairs/stardew-savegameinfo/"+name)[0])
		field := formattest.Want(t, data, "xml", format.Whole, "").Tree.Child("money")
		if field.Text != money || field.Kind != tree.Number {
			t.Errorf("%s has money %+v", name, field)
		}
		got, err := set(string(data), "money", "7")
		if err != nil || got != strings.Replace(string(data), "<money>"+money, "<money>7", 1) {
			t.Errorf("editing %s changes other bytes, or fails: %v", name, err)
		}
	}
}

func FuzzXML(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("<?xml version='1.0' encoding='latin1'?><r>a<e k='&#x0;'/>\xe9<?p?></r>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc := formattest.Open(t, data)
		if doc.Format != "xml" || doc.Tree == nil {
			return
		}
		var at tree.Trail
		for n := doc.Tree; len(n.Children) > 0; n = doc.Tree.At(at) {
			at = append(at, len(n.Children)-1)
		}
		edited, err := doc.Set(at, "x<'y")
		if err != nil {
			return
		}
		if got := formattest.Open(t, edited).Tree.At(at).Text; strings.TrimSpace(got) != "x<'y" {
			t.Errorf("the edit reads back as %q", got)
		}
	})
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	for _, payload := range []string{sample, formattest.UTF16(t, sample, unicode.LittleEndian, unicode.IgnoreBOM)} {
		formattest.WantSpans(t, xmlfmt.Read, []byte(payload), map[string]string{
			"$root": "Save", "@xmlns:xsi": "urn:x", "name": "Zoë &amp; 😀", "items.Item[0].@xsi:type": "Axe",
			"items.Item[0].#text": "1.50", "items.Item[1]": "<![CDATA[<b>]]>", "items.gap": "/>", "alive": "true",
		})
	}
}
