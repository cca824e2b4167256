package tree_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// objectsPerMB is how many objects make a megabyte of testkit.Save.
const objectsPerMB = 7100

// withOneMore inserts an object in the middle of a testkit.Save.
func withOneMore(save []byte) []byte {
	at := len(save)/2 + bytes.Index(save[len(save)/2:], []byte(`{"guid"`))
	return slices.Concat(save[:at], []byte(`{"guid":"new","hp":1},`), save[at:])
}

func BenchmarkDiff(b *testing.B) {
	for _, mb := range []int{1, 10} {
		first := testkit.Save(mb*objectsPerMB, 0)
		for _, c := range []struct {
			name  string
			later []byte
		}{
			{"changed", testkit.Save(mb*objectsPerMB, 1)}, {"inserted", withOneMore(first)},
			{"both", withOneMore(testkit.Save(mb*objectsPerMB, 1))},
		} {
			for _, key := range []string{"guid", "text"} { // the second is no identity
				b.Run(fmt.Sprintf("%dMB/%s/%s", mb, c.name, key), func(b *testing.B) {
					rename := func(save []byte) []byte { return bytes.ReplaceAll(save, []byte("guid"), []byte(key)) }
					benchmarkDiff(b, rename(first), rename(c.later))
				})
			}
		}
	}
}

// benchmarkDiff reports what a diff of two open saves takes, in opens of one.
func benchmarkDiff(b *testing.B, first, later []byte) {
	before := format.Open(first, layer.Options{}).Tree
	var opening time.Duration
	var changes []tree.Change
	for b.Loop() {
		b.StopTimer()
		runtime.GC()
		start := time.Now()
		after := format.Open(later, layer.Options{}).Tree
		opening += time.Since(start)
		b.StartTimer()
		changes = tree.Diff(before, after)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(opening), "x-open")
	b.ReportMetric(float64(len(changes)), "changes")
}

// BenchmarkShapes opens and compares pairs of about 4 MB that are made to be slow.
func BenchmarkShapes(b *testing.B) {
	const n = 2 << 20
	zeros := strings.Repeat("0,", n)
	members := func(format string, count int) string {
		var out strings.Builder
		for i := range count {
			fmt.Fprintf(&out, format, i)
		}
		return out.String()
	}
	around := func(open, inner, end string) string {
		return strings.Repeat(open, 500) + "[" + inner + "]" + strings.Repeat(end, 500)
	}
	ids, longKey := "{"+members(`"a%dId":1,`, n/16)+"}", `{"`+strings.Repeat("k", n)+`":[`
	for _, c := range []struct{ name, before, after string }{
		{"deep lists", around("[", zeros+"1", "]"), around("[", zeros+"2", "]")},
		{"deep objects", around(`{"a":`, zeros+"1", "}"), around(`{"a":`, zeros+"2", "}")},
		{"deep, all changed", around(`{"a":`, zeros, "}"), around(`{"a":`, strings.Repeat("1,", n), "}")},
		{"wide", "{" + members(`"k%d":1,`, n/4) + "}", `{"new":1,` + members(`"k%d":1,`, n/4) + "}"},
		{"long key", longKey + zeros[:n] + "]}", longKey + strings.Repeat("1,", n/2) + "]}"},
		{"duplicate keys", "{" + strings.Repeat(`"a":1,`, n/4) + "}", `{"b":1,` + strings.Repeat(`"a":1,`, n/4) + "}"},
		{"all equal", "[" + zeros + "]", "[" + strings.Repeat(zeros[:2*n/512]+"1,", 512) + "]"},
		{"many would-be identities", "[" + ids + "," + ids + "]", "[" + ids + "," + ids + ",1]"},
		{
			"many lists", "[" + strings.Repeat("["+zeros[:1000]+"],", n/500) + "]",
			"[" + strings.Repeat("["+strings.Repeat("1,", 500)+"],", n/500) + "]",
		},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkDiff(b, []byte(c.before), []byte(c.after)) })
	}
}
