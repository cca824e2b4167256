package format

import (
	"fmt"
	"testing"
)

func TestMergeInDialects(t *testing.T) {
	const around = `{"b":{"__type" : "%s"%d },"p":{"$type":"0|V", %d, %d},"r":$iref:%d}`
	got, err := mergeFiles(fmt.Sprintf(around, "int", 1, 1, 1, 1),
		fmt.Sprintf(around, "long", 1, 2, 1, 1), fmt.Sprintf(around, "int", 3, 1, 3, 3))
	if want := fmt.Sprintf(around, "long", 3, 2, 3, 3); err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
