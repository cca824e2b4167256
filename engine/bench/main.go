// Bench measures a built savescope on loopback, with its default settings, beside rsync where that is installed.
// It reads /proc, and so runs on Linux.
//
//	go build . && go run ./engine/bench ./savescope [latency|gzip|idle|slots|set|peers|large|query]...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// benchmark is one case, run at each of its sizes so that the growth of its cost shows.
type benchmark struct {
	name  string
	sizes []int
	run   func(bed *testbed, size int) (figures string, err error)
}

var benchmarks = []benchmark{
	{"latency", []int{1e6, 1e7}, func(bed *testbed, size int) (string, error) { return latency(bed, size, false) }},
	{"gzip", []int{1e6}, func(bed *testbed, size int) (string, error) { return latency(bed, size, true) }},
	{"idle", []int{1e6}, idle},
	{"slots", []int{1, 1000, 10_000}, manySlots},
	{"set", []int{3, 5, 2000}, oneSet},
	{"peers", []int{10, 100}, manyPeers},
	{"large", []int{1e7, 1e8}, largeSave},
	{"query", []int{200, 2000}, queries},
}

func main() {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	saves := flag.Int("saves", 21, "how many saves each timing is of")
	size := flag.Int("size", 0, "run at this size alone: bytes, files, peers or versions")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [flags] SAVESCOPE [%s]...\n", strings.Join(names, "|"))
		flag.PrintDefaults()
	}
	flag.Parse()
	unknown := func(name string) bool { return !slices.Contains(names, name) }
	if flag.NArg() == 0 || *saves < 1 || slices.ContainsFunc(flag.Args()[1:], unknown) {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), flag.Args()[1:], *saves, *size); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(binary string, chosen []string, saves, only int) error {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, b := range benchmarks {
		if len(chosen) > 0 && !slices.Contains(chosen, b.name) {
			continue
		} else if only > 0 {
			b.sizes = []int{only}
		}
		for _, size := range b.sizes {
			bed, err := newTestbed(ctx, binary, saves)
			if err != nil {
				return err
			}
			figures, err := b.run(bed, size)
			if err == nil && b.name != "set" && b.name != "query" {
				err = bed.checkNoSets()
			}
			if err = errors.Join(err, bed.close()); err != nil {
				return fmt.Errorf("%s at %d: %w", b.name, size, err)
			}
			fmt.Printf("%-8s %9d  %s\n", b.name, size, figures)
		}
	}
	return nil
}

// percentile returns the time that this share of them, in percent, is at or under.
func percentile(times []time.Duration, share int) time.Duration {
	return slices.Sorted(slices.Values(times))[(len(times)*share+99)/100-1].Round(10 * time.Microsecond)
}

func mib(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
