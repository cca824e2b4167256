//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// showsLongText puts two versions of a save with gold and one long text through all that prints or draws it.
func (c capped) showsLongText(save func(gold int) string) {
	c.t.Helper()
	c.put("a/one.sav", []byte(save(1)))
	c.put("a/two.sav", []byte(save(2)))
	c.run(0, `^1\n$`, "inspect", "a/one.sav", "--path", "gold")
	c.run(0, `^# json, .*\ngold = 1\n`, "inspect", "a/one.sav")
	c.run(0, `"gold": 1`, "inspect", "a/one.sav", "--json")
	c.run(0, `^\S{100}`, "inspect", "a/one.sav", "--path", "text")
	c.run(0, `gold +1 → 2`, "diff", "a/one.sav", "a/two.sav")
	c.run(0, `"by_field": true`, "diff", "a/one.sav", "a/two.sav", "--json")
	c.run(0, `gold: 1 → 7`, "set", "a/one.sav", "gold", "7")
}

// withText returns saves in which the text differs too.
func withText(layout, part string, size int) func(gold int) string {
	return func(gold int) string { return fmt.Sprintf(layout, gold, strings.Repeat(part, size), gold) }
}

func TestALongStringCountsOnlyAsItsOwnSize(t *testing.T) {
	t.Parallel()
	c := newCapped(t, 200_000_000)
	c.env = append(c.env, "GOMAXPROCS=2") // each thread maps a stack
	c.configure("a", "max_memory", "16MiB")
	c.showsLongText(withText(`{"gold":%d,"text":"%s%d"}`, "\x80", 1<<20))
}

func TestProofALongTextIsShownWithinTheLimits(t *testing.T) {
	size := byProofPass(t, 16_000_000, 100_000_000)
	for name, save := range map[string]func(int) string{
		"string": withText(`{"gold":%d,"text":"%s%d"}`, "\x80", size),
		"number": withText(`{"gold":%d,"text":%s%d}`, "1", size),
		"key":    withText(`{"gold":%d,"text":{"%s":%d}}`, "k", size),
	} {
		t.Run(name, func(t *testing.T) {
			c := newCapped(t, defaultCap)
			c.configure("a")
			c.showsLongText(save)
			screen := programOnTerminal(t, c.world, "prlimit", c.limit, "savescope", "a")
			screen.shows(`one\.sav@\d`)
			screen.press("2]")
			screen.shows(`text .*(x80|1111|kkkk)`)
			screen.press("/absent")
			screen.shows(`no match`)
			screen.press("\rq")
			screen.exits(0)
		})
	}
}

func TestDeepPathsPrintNoMoreThanAMultipleOfTheSave(t *testing.T) {
	t.Parallel()
	c := newCapped(t, defaultCap)
	deep := func(first string) []byte {
		const depth, values = 500, 45_000
		above := strings.Repeat(`{"`+strings.Repeat("k", 30)+`":`, depth)
		return []byte(above + "[" + first + strings.Repeat(",0", values) + "]" + strings.Repeat("}", depth))
	}
	c.put("one.sav", deep("1"))
	c.put("two.sav", deep("2"))
	room := 33<<20 + 64*len(deep("1"))
	for args, pattern := range map[string]string{
		"inspect one.sav":        `\n# the list stops at .* leaves out [\d,]+ fields\n# .* --all-bytes prints.*\n$`,
		"inspect one.sav --json": `"data":\{`,
		"diff one.sav two.sav":   `the start of 1 long path is left out`,
	} {
		if out := c.run(0, pattern, strings.Fields(args)...); out.size > room {
			t.Errorf("%s printed %d bytes", args, out.size)
		}
	}
}
