package format_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// editField makes one change to a file, as a user would name it.
func editField(t *testing.T, file string, op format.Op, path, value string) (string, error) {
	t.Helper()
	doc := format.Open([]byte(file), layer.Options{})
	field, err := tree.ParseField(path)
	testkit.Must(t, err)
	request, err := format.NewRequest(doc.Tree, op, field)
	if err != nil {
		return "", err
	}
	request.Value = value
	edited, err := doc.Edit(request)
	return string(edited.Data), err
}

func mergeFiles(base, ours, theirs string) (string, error) {
	doc := func(file string) *format.Document { return new(format.Open([]byte(file), layer.Options{})) }
	merged, err := format.Merge(doc(base), doc(ours), doc(theirs))
	return string(merged), err
}

const odinList = `{"$id":0,"l":{"$id":1,"$type":"0|List","$rlength":%d,"$rcontent":[%s]}}`

func TestAddIsSpacedAsItsNeighboursAre(t *testing.T) {
	for _, c := range []struct{ before, path, value, after string }{
		{`{"a":1}`, "b", "2", `{"a":1,"b":2}`},
		{`{"a":{}}`, "a.b", "a word", `{"a":{"b":"a word"}}`},
		{"{\r\n\t\"a\" : 1\r\n}", `"b\"."`, "[1]", "{\r\n\t\"a\" : 1,\r\n\t\"b\\\".\" : [1]\r\n}"},
		{`{"l":[1, 2]}`, "l", "3", `{"l":[1, 2, 3]}`},
		{`{"l":[1, 2]}`, "l[0]", "0", `{"l":[0, 1, 2]}`},
		{`{"l":[1, 2,]}`, "l[1]", "null", `{"l":[1, null, 2,]}`},
		{`{"l":["a"]}`, "l[1]", "7", `{"l":["a","7"]}`},
		{`[]`, ".", "1", `[1]`},
		{`{"d":{"__type":"D","value":{1:"a"}}}`, "d.2", "b", `{"d":{"__type":"D","value":{1:"a",2:"b"}}}`},
		{`{"s":"{\"a\":\"\u00e9\"}"}`, "s.b", `x"`, `{"s":"{\"a\":\"\u00e9\",\"b\":\"x\\\"\"}"}`},
		{fmt.Sprintf(odinList, 1, "5"), "l", "6", fmt.Sprintf(odinList, 2, "5,6")},
		{"{\"n\":1}\r\n{\"n\":2}\r\n", ".", "{\n\"n\": 3}", "{\"n\":1}\r\n{\"n\":2}\r\n{\"n\":3}\r\n"},
		{"<s>\n <a>1</a>\n</s>", "b", "x<", "<s>\n <a>1</a>\n <b>x&lt;</b>\n</s>"},
		{"<s>\n <a>1</a>\n <z/>\n</s>", "a", "2", "<s>\n <a>1</a>\n <a>2</a>\n <z/>\n</s>"},
		{"<s><a>1</a><a>2</a><z/></s>", "a[0]", "0", "<s><a>0</a><a>1</a><a>2</a><z/></s>"},
		{"<s><a>1</a><a>2</a><z/></s>", "a", "3", "<s><a>1</a><a>2</a><a>3</a><z/></s>"},
		{`<s><bag /></s>`, "bag.i", `{"@id":"k","n":[1,2]}`, `<s><bag ><i id="k"><n>1</n><n>2</n></i></bag></s>`},
		{`<s a="1" ><b/></s>`, "@c", `"`, `<s a="1" c="&quot;" ><b/></s>`},
	} {
		if got, err := editField(t, c.before, format.Add, c.path, c.value); err != nil || got != c.after {
			t.Errorf("adding %s to %q gives %q (%v), want %q", c.path, c.before, got, err, c.after)
		}
	}
}

func TestRemoveTakesItsCommaAndItsLine(t *testing.T) {
	for _, c := range []struct{ before, path, after string }{
		{`{"a":1, "b":2, "c":3}`, "a", `{"b":2, "c":3}`},
		{`{"a":1, "b":2, "c":3}`, "b", `{"a":1, "c":3}`},
		{"{\n \"a\":1,\n \"c\":3\n}", "c", "{\n \"a\":1\n}"},
		{"[1, // one\n 2,\n 3]", "[1]", "[1, // one\n 3]"},
		{`{"l":[ {"id":"k"} ]}`, "l[id=k]", `{"l":[]}`},
		{`{"g":{"__type":"int","value":1},"h":2}`, "g", `{"h":2}`},
		{`{"s":"[\"\u00e9\",2]"}`, "s[1]", `{"s":"[\"\u00e9\"]"}`},
		{fmt.Sprintf(odinList, 2, "5,6"), "l[0]", fmt.Sprintf(odinList, 1, "6")},
		{"{\"n\":1}\n{\"n\":2}\n{\"n\":3}\n", "[1]", "{\"n\":1}\n{\"n\":3}\n"},
		{"<s>\n <a>1</a>\n <a>2</a>\n</s>", "a[0]", "<s>\n <a>2</a>\n</s>"},
		{"<s><a>1</a><b/><a>2</a></s>", "a", "<s><b/></s>"},
		{"<s><b>\n <c>1</c>\n</b></s>", "b.c", "<s><b>\n</b></s>"},
		{`<s><b x="1" y="2"/></s>`, "b.@x", `<s><b y="2"/></s>`},
		{`<s><b x="1">text</b></s>`, "b.@x", `<s><b>text</b></s>`},
	} {
		if got, err := editField(t, c.before, format.Remove, c.path, ""); err != nil || got != c.after {
			t.Errorf("removing %s from %q gives %q (%v), want %q", c.path, c.before, got, err, c.after)
		}
	}
}

func TestAddAndRemoveRefuse(t *testing.T) {
	for _, c := range []struct {
		op               format.Op
		save, path, want string
	}{
		{format.Add, `{"a":1}`, "a", "there already"},
		{format.Add, `{"a":1}`, "a.b", "has no fields"},
		{format.Add, `{"a":1}`, "b.c", "has no b"},
		{format.Add, `{"a":[1]}`, "a[2]", "from [0] to [1]"},
		{format.Add, `{"a":[]}`, "a.b", "no names"},
		{format.Add, `{"a":{}}`, "a", "needs a name"},
		{format.Add, `<s><a/></s>`, `"a b"`, "cannot be a name"},
		{format.Remove, `<s><a/></s>`, "$root", "only an element or an attribute"},
		{format.Remove, `{"$id":0,"a":{"$id":1},"b":$iref:1}`, "a", "another value refers"},
		{format.Remove, `{"a":{"$id":"1"},"b":{"$ref":"1"}}`, "a", "another value refers"},
		{format.Remove, `{"$id":0,"a":{"$type":"3|T"},"b":{"$type":3}}`, "a", "lack the type 3"},
	} {
		if got, err := editField(t, c.save, c.op, c.path, "1"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s in %q gives %q (%v), want %q", c.path, c.save, got, err, c.want)
		}
	}
}

func TestXMLMerges(t *testing.T) {
	const around = "<s v='%d'>\n <gold>%d</gold>\n <bag>%s\n </bag>\n</s>"
	const axe, key = "\n  <item id='axe'/>", "\n  <item id='key'><n>2</n></item>"
	for _, bags := range [][2]string{{axe, axe + key}, {axe + key, key}, {axe + key, key + axe}} {
		base, ours := fmt.Sprintf(around, 1, 1, bags[0]), fmt.Sprintf(around, 1, 2, bags[0])
		got, err := mergeFiles(base, ours, fmt.Sprintf(around, 2, 1, bags[1]))
		want := fmt.Sprintf(around, 2, 2, bags[1])
		if err != nil || formattest.Summary(t, []byte(got)) != formattest.Summary(t, []byte(want)) {
			t.Errorf("the merge is %q (%v), want %q", got, err, want)
		}
	}
}

func listOfBytes(data []byte) string { return strings.ReplaceAll(fmt.Sprintf("%d", data), " ", ",") }

func TestAnEditInOdinsBytesCorrectsTheirCount(t *testing.T) {
	holding := func(inner string) string {
		return fmt.Sprintf(`{"data":{"$plength":%d,"$pcontent":%s}}`, len(inner), listOfBytes([]byte(inner)))
	}
	got, err := editField(t, holding(`{"gold":5,"hp":1}`), format.Set, "data.gold", "999")
	if want := holding(`{"gold":999,"hp":1}`); err != nil || got != want {
		t.Errorf("it gives %s (%v), want %s", got, err, want)
	}
}

func TestASaveThatIsOneStringOpensAsTheDocumentInIt(t *testing.T) {
	for name, holding := range map[string]func(inner string) string{
		"BinaryFormatter": func(inner string) string {
			const header = "\x00\x01\x00\x00\x00\xff\xff\xff\xff\x01\x00\x00\x00\x00\x00\x00\x00\x06\x01\x00\x00\x00"
			return header + string(rune(len(inner))) + inner + "\x0b"
		},
		"store_var": func(inner string) string {
			padded := inner + strings.Repeat("\x00", -len(inner)&3)
			return fmt.Sprintf("%c\x00\x00\x00\x04\x00\x00\x00%c\x00\x00\x00%s", 8+len(padded), len(inner), padded)
		},
	} {
		base := holding(`{"gold":5}`)
		richer, err := editField(t, base, format.Set, "gold", "99999")
		testkit.Must(t, err)
		armed, err := editField(t, base, format.Add, "axe", "true")
		testkit.Must(t, err)
		if merged, err := mergeFiles(base, richer, armed); merged != holding(`{"gold":99999,"axe":true}`) {
			t.Errorf("%s: the merge gives %q, %v", name, merged, err)
		}
	}
}

func TestListsOfNumbersThatHoldNoDocumentStayLists(t *testing.T) {
	for _, list := range []string{
		"[123,125]", "[10,0,0,3,0,1,5,0,0,0,7,0]", "[18,0,0,0,1,0,0,0,2,0,0,0,1,0,0,0,2,0,0,0,3,0,0,0]",
		"[123,100,100,100,5,6,7,8,9,10,11,12]",
		strings.Replace(listOfBytes([]byte(`{"gold":5,"hp":1}`)), "]", ",256]", 1),
	} {
		doc := formattest.Open(t, []byte(`{"data":`+list+`}`))
		if data := doc.Tree.Child("data"); data.Embedded || len(data.Children) != strings.Count(list, ",")+1 {
			t.Errorf("%s opens as %s", list, data.Summary(80))
		}
	}
}

func TestNestedDocumentsOpenEditAndMerge(t *testing.T) {
	packed := func(text string) string { return base64.StdEncoding.EncodeToString(testkit.Gzip(t, []byte(text))) }
	plain := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for name, holding := range map[string]func(inner string) string{
		"Base64 and gzip in JSON": func(inner string) string { return `{"n":1,"data":"` + packed(inner) + `"}` },
		"a list of bytes":         func(inner string) string { return `{"data":` + listOfBytes([]byte(inner)) + `}` },
		"a size and gzip": func(inner string) string {
			sized := binary.LittleEndian.AppendUint32(nil, uint32(len(inner)))
			return `{"data":"` + plain(string(sized)+string(testkit.Gzip(t, []byte(inner)))) + `"}`
		},
		"Base64 in XML": func(inner string) string { return "<s><data>" + plain(inner) + "</data></s>" },
		"JSON in XML":   func(inner string) string { return "<s><data>" + inner + "</data></s>" },
		"twice": func(inner string) string {
			return `{"data":"` + plain(`{"value":"`+packed(inner)+`","$v":1}`) + `"}`
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantSame := func(got string, err error, inner string) {
				t.Helper()
				testkit.Must(t, err)
				want := formattest.Summary(t, []byte(holding(inner)))
				if got := formattest.Summary(t, []byte(got)); got != want || !strings.Contains(got, "gold: ") {
					t.Errorf("it reads as %s, want %s", got, want)
				}
			}
			base := holding(`{"gold":5,"bag":["axe"]}`)
			richer, err := editField(t, base, format.Set, "data.gold", "999")
			wantSame(richer, err, `{"gold":999,"bag":["axe"]}`)
			armed, err := editField(t, base, format.Add, "data.bag", "bow")
			wantSame(armed, err, `{"gold":5,"bag":["axe","bow"]}`)
			merged, err := mergeFiles(base, richer, armed)
			wantSame(merged, err, `{"gold":999,"bag":["axe","bow"]}`)
			if same, err := editField(t, base, format.Set, "data.gold", "5"); err != nil || same != base {
				t.Errorf("the same value gives %q (%v)", same, err)
			}
		})
	}
}

func TestOrdinaryStringsStayStrings(t *testing.T) {
	for _, text := range []string{
		"[boss]", "{player} wins", "[1] and [2]", "{a=1}", "<b>bold</b>", "eyJnb2xkIjo", "ewoksAreNotDocuments",
		"H4sIAAAAAAAAAAAA",
	} {
		doc := format.Open(fmt.Appendf(nil, `{"s":%q}`, text), layer.Options{})
		if got := doc.Tree.Children[0]; got.Kind != tree.String || got.Text != text {
			t.Errorf("%q reads as %s", text, got.Summary(80))
		}
	}
}

func TestASkimmedSaveHasItsNestedDocuments(t *testing.T) {
	skimmer := format.NewSkimmer(tree.NewReach("data.gold"))
	for _, gold := range []string{"1", "1", "2"} {
		inner := fmt.Appendf(nil, `{"gold":%s,"pad":"%s"}`, gold, bytes.Repeat([]byte("x"), 600))
		outer := fmt.Appendf(nil, `{"data":"%s"}`, base64.StdEncoding.EncodeToString(inner))
		doc := skimmer.Open(outer, layer.Options{})
		if got := doc.Tree.At(formattest.TrailTo(t, doc, "data.gold")).Text; got != gold {
			t.Errorf("gold is %s, want %s", got, gold)
		}
	}
}
