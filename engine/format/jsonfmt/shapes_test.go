package jsonfmt_test

import (
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestNoCutOfJSONIsWhole(t *testing.T) {
	for _, save := range []string{
		string(testkit.Save(3, 0)),
		`{"s":"a\"}\\","inner":"{\"a\":[1]}",1:NaN,{"x":1}:[-Infinity,1e5,true,],/* } */"z":{}} `,
		"\xef\xbb\xbf[ // ]\n[\"é\"], []]",
		"{\"a\":1} /* the end */",
		"{\"a\":1}\n{\"b\":[2]}\n{\"c\":\"}\"}\n",
		"[1]\r\n[2,3]\r\n{}\r\n",
	} {
		for size := range len(save) {
			cut := save[:size]
			// Where the first document ends, nothing can tell that more was to come.
			first := strings.TrimSpace(cut)
			untellable := first == strings.TrimSpace(save) || first == `{"a":1}` || first == "[1]"
			if doc := formattest.Open(t, []byte(cut)); doc.Proof == format.Whole && !untellable {
				t.Errorf("%q is whole", cut)
			}
		}
	}
	for _, cut := range []string{"{\"a\":1}\n{\"b", "[1]\n[2]\n[3", "{}{}{\"a\":"} {
		if v := format.Check([]byte(cut), layer.Options{}); v.Proof != format.Broken {
			t.Errorf("%q: %+v", cut, v)
		}
	}
}

func TestWhatOnlyStartsLikeJSONIsNotBroken(t *testing.T) {
	files := []string{
		"[/*.txt]\nindent=2\n", "[1]\nhp=3\n", "[12:00:01] started\n", `{["hp"]=3}`, `{"a","b"}`,
		`{\rtf1 notes}`, "{'a': 1}",
		"{\"a\":1}\n{\"b\":2}\n4021", "{\"a\":1}\n{\"b\":2}\nf", `{"a":1}{9f2`, "{\"a\":1}{\"\x9c\x01",
		"{\"\x01\x02\x03\x04\x05",
	}
	for seed := range uint64(2000) {
		files = append(files, []string{`{"`, `["`, "{", "["}[seed%4]+string(testkit.Noise(seed, 30)))
	}
	for _, file := range files {
		if v := format.Check([]byte(file), layer.Options{}); v.Proof == format.Broken {
			t.Errorf("%q: %s", file, v.Cause)
		}
	}
	if v := format.Check([]byte("{\x00\x00\x00\x07\x00\x00\x00level"), layer.Options{}); v.Format != format.Binary {
		t.Errorf("a file that starts with the number 123 is %s", v.Format)
	}
}

func TestCheckingJSONAllocatesNothingForItsValues(t *testing.T) {
	save := testkit.Save(1000, 0)
	if n := testkit.Allocated(func() { format.Check(save, layer.Options{}) }).Objects; n > 20 {
		t.Errorf("%v allocations", n)
	}
}
