package saves

import (
	"os"
	"path/filepath"
	"testing"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/testkit"
	"savescope/engine/slot"
)

// leaveIntent leaves the slot as a node does that dies while it writes two over one, with this in its temporary file.
func (f *fixture) leaveIntent(inTemp string) (temp string) {
	f.t.Helper()
	f.put(one)
	f.apply(Refresh{})
	f.history.fails = func(c history.Change) bool { return len(c.Entries) > 0 }
	result := f.apply(Write{Data: []byte(two), Replaces: envelope.Sum([]byte(one))})
	equal(f.t, "there being an intent", result.View.Record.Intent != nil, true)
	f.history.fails = nil
	temp = filepath.Join(f.dir, slot.Temp(WriterName, name))
	testkit.Must(f.t, os.WriteFile(temp, []byte(inTemp), 0o600))
	return temp
}

func TestASaveThatAnUnrecordedSwapDisplacedIsKept(t *testing.T) {
	const displaced = `{"level":7}`
	for what, afterwards := range map[string]func(*fixture){
		"the slot is left alone":    func(*fixture) {},
		"the game saves again":      func(f *fixture) { f.put(`{"level":3}`) },
		"the old save is put back":  func(f *fixture) { f.put(one) },
		"the game deletes its save": func(f *fixture) { testkit.Must(f.t, os.Remove(filepath.Join(f.dir, name))) },
	} {
		t.Run(what, func(t *testing.T) {
			f := newFixture(t)
			temp := f.leaveIntent(displaced)
			afterwards(f)
			result := f.apply(Refresh{})
			testkit.Must(t, result.Err)
			rivals := result.View.Record.State.Rivals
			if len(rivals) != 1 {
				t.Fatalf("the conflict's other sides are %+v, want the displaced save", rivals)
			}
			kept, err := f.history.LoadUncached(name, rivals[0].Hash)
			testkit.Must(t, err)
			equal(t, "the other side", string(kept), displaced)
			_, err = os.Lstat(temp)
			equal(t, "the temporary file's being gone", os.IsNotExist(err), true)
		})
	}
}

func TestTheNodesOwnTemporaryFileNeverPassesForASave(t *testing.T) {
	for what, inTemp := range map[string]string{
		"empty": "", "cut short": two[:5], "with zeros": "\x00\x00\x00" + two[3:], "whole": two, "the old save": one,
	} {
		t.Run(what, func(t *testing.T) {
			f := newFixture(t)
			f.leaveIntent(inTemp)
			f.put(`{"level":3}`)
			record := f.apply(Refresh{}).View.Record
			equal(t, "the number of versions", record.Last, 2)
			equal(t, "the number of rivals", len(record.State.Rivals), 0)
			equal(t, "the intent's being dropped", record.Intent == nil, true)
		})
	}
}
