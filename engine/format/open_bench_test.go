package format_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"
	"time"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

// objectsPerMB is how many objects make a megabyte of testkit.Save.
const objectsPerMB = 7100

// againstValid runs json.Valid and some work by turns, so that a busy machine slows both, and reports the ratio.
func againstValid(b *testing.B, data []byte, work func()) {
	var valid time.Duration
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		b.StopTimer()
		runtime.GC()
		start := time.Now()
		if !json.Valid(data) {
			b.Fatal("the save is not JSON")
		}
		valid += time.Since(start)
		b.StartTimer()
		work()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(valid), "x-valid")
}

// openingCost returns the bytes that Open allocates and those that its Document keeps, for each byte of the file.
func openingCost(data []byte) (allocated, live float64) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	doc := format.Open(data, layer.Options{})
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(doc)
	size := float64(len(data))
	return float64(after.TotalAlloc-before.TotalAlloc) / size,
		(float64(after.HeapAlloc) - float64(before.HeapAlloc)) / size
}

func BenchmarkOpen(b *testing.B) {
	for _, mb := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dMB", mb), func(b *testing.B) {
			data := testkit.Save(mb*objectsPerMB, 0)
			againstValid(b, data, func() {
				if doc := format.Open(data, layer.Options{}); doc.Tree == nil {
					b.Fatal(doc.Cause)
				}
			})
			allocated, live := openingCost(data)
			b.ReportMetric(allocated, "x-size-allocated")
			b.ReportMetric(live, "x-size-live")
		})
	}
}

// BenchmarkCheckSmall shows what it costs to turn down every layer and format that a save is not.
func BenchmarkCheckSmall(b *testing.B) {
	data := testkit.Save(objectsPerMB/1000, 0)
	for b.Loop() {
		if v := format.Check(data, layer.Options{}); v.Proof != format.Whole {
			b.Fatal(v.Cause)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, mb := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dMB", mb), func(b *testing.B) {
			data := testkit.Save(mb*objectsPerMB, 0)
			b.ReportAllocs()
			againstValid(b, data, func() {
				if v := format.Check(data, layer.Options{}); v.Proof != format.Whole {
					b.Fatal(v.Cause)
				}
			})
		})
	}
}
