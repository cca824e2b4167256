package scan

import (
	"slices"
	"strings"
	"testing"
)

func TestQueueGivesUrgentNamesFirstAndEachOnce(t *testing.T) {
	q := newQueue()
	for _, name := range []string{"a", "b", "c", "a"} {
		q.add(name, false)
	}
	q.add("c", true)
	var order []string
	for !q.idle() {
		name, _ := q.next()
		if name == "a" && !slices.Contains(order, name) {
			q.add(name, false)
		}
		order = append(order, name)
		q.done(name)
	}
	if got, want := strings.Join(order, ""), "caab"; got != want {
		t.Fatalf("the order is %s, want %s", got, want)
	}
}
