package planner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/replica"
)

// fakeNode answers from its fields, and notes each change that it is asked for.
type fakeNode struct {
	status    api.Status
	histories map[string][]api.Version
	contents  map[string]string // by the version in a source
	failing   string            // the slot or peer for which a change fails

	mu      sync.Mutex
	changes []string
}

func (n *fakeNode) Status(string) (api.Status, error) { return n.status, nil }
func (n *fakeNode) Config() (config.Config, error)    { return config.Default(), nil }

func (n *fakeNode) Content(s api.Source) ([]byte, error) { return []byte(n.contents[s.Version]), nil }

func (n *fakeNode) History(slot string) (api.History, error) {
	return api.History{Slot: slot, Versions: n.histories[slot]}, nil
}

func (n *fakeNode) SetVersion(api.Source) (api.SetVersion, error) {
	return api.SetVersion{}, errors.New("there is no set")
}

func (n *fakeNode) change(subject, text string) error {
	if subject == n.failing {
		return errors.New("it fails")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.changes = append(n.changes, text)
	return nil
}

func (n *fakeNode) Restore(req api.RestoreRequest) (api.Restored, error) {
	if req.DryRun {
		return api.Restored{From: req.From}, nil
	}
	return api.Restored{From: req.From}, n.change(req.From.Slot, req.From.String())
}

func (n *fakeNode) Resolve(req api.ResolveRequest) (api.Outcome, error) {
	if req.Merged != nil {
		return api.Outcome{}, n.change(req.Slot, string(req.Merged.Data))
	}
	return api.Outcome{}, n.change(req.Slot, string(req.Keep))
}

func (n *fakeNode) Send(req api.SendRequest) (api.Sent, error) {
	return api.Sent{Peer: req.Peer}, n.change(req.Peer, req.Peer)
}

func (n *fakeNode) wantChanges(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(n.changes, want) {
		t.Errorf("the changes are %q, want %q", n.changes, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hour is a time on one day in the past.
func hour(h int) time.Time { return time.Date(2020, time.March, 1, h, 0, 0, 0, time.Local) }

func savedAt(number, h int) api.Version {
	return api.Version{Version: number, InSlot: true, Time: hour(h), Recorded: hour(h), Saved: hour(h)}
}

func TestARestoreGoesOnPastASlotThatFails(t *testing.T) {
	node := &fakeNode{failing: "a", histories: map[string][]api.Version{
		"a":    {savedAt(1, 1), savedAt(2, 9)},
		"b":    {savedAt(1, 2), savedAt(4, 9)},
		"late": {savedAt(1, 9)},
	}}
	slots := []api.SlotStatus{{Name: "a", Versions: 2}, {Name: "b", Versions: 2}, {Name: "late", Versions: 1}}
	plan, err := PlanRestore(node, "saves", slots, hour(5))
	must(t, err)
	node.wantChanges(t)
	if !plan.Changes() || !slices.Equal(plan.Left, []string{"late"}) || plan.Slots[0].Note != "" {
		t.Errorf("the plan is %+v", plan)
	}
	done, err := plan.Apply(node)
	if err == nil || len(done) != 1 || !strings.Contains(done[0].Note, "pruned") {
		t.Errorf("got %+v, %v", done, err)
	}
	node.wantChanges(t, "b@1")

	_, err = PlanRestore(node, "saves", slots, hour(0))
	if !strings.Contains(fmt.Sprint(err), "it starts at 2020-03-01 01:00:01") {
		t.Errorf("a time before all versions gives %v", err)
	}
}

// inConflict returns the node desk, whose slot has a conflict with deck.
func inConflict() *fakeNode {
	const theirs = `{"hp":1,"mp":3}`
	hash := envelope.Sum([]byte(theirs))
	slot := api.SlotStatus{
		Name: "a", Version: 2,
		Sync:   &api.SyncStatus{Origin: "desk", OriginID: "AAAAAA"},
		Rivals: []api.Rival{{Origin: "deck", OriginID: "BBBBBB", SHA256: hash}},
	}
	return &fakeNode{
		status: api.Status{
			ID: "AAAAAA", Name: "desk", Slots: []api.SlotStatus{slot},
			Peers: []api.PeerStatus{{ID: "BBBBBB", Name: "renamed"}},
		},
		histories: map[string][]api.Version{"a": {{Version: 1, Ancestor: true}}},
		contents:  map[string]string{"1": `{"hp":1,"mp":1}`, "2": `{"hp":2,"mp":1}`, hash.String(): theirs},
	}
}

func TestAConflictEndsWithTheSideThatWasNamed(t *testing.T) {
	for keep, want := range map[replica.Side]string{
		"ours": "ours", "theirs": "theirs", "desk": "ours", "deck": "deck", "renamed": "renamed",
		replica.Merge: `{"hp":2,"mp":3}`,
	} {
		node, previews := inConflict(), 0
		plan, err := PlanResolve(node, node.status, ResolveOptions{
			Keep:    keep,
			Reader:  inspect.Reader{Node: node, Keys: new(inspect.Keyring)},
			Preview: func(ConflictPreview) { previews++ },
		})
		must(t, err)
		node.wantChanges(t)
		_, err = plan.Apply(node)
		must(t, err)
		node.wantChanges(t, want)
		if previews != 1 {
			t.Errorf("%s gives %d previews", keep, previews)
		}
	}
}

func TestAnUnknownSideIsRefusedWithTheChoices(t *testing.T) {
	node := inConflict()
	_, err := PlanResolve(node, node.status, ResolveOptions{Keep: "stranger"})
	if !errors.As(err, new(SideError)) || !strings.HasSuffix(err.Error(), "one of desk, deck") {
		t.Errorf("got %v", err)
	}
}

func TestASendToAllGoesOnPastTestersWhoCannotTakeIt(t *testing.T) {
	node := &fakeNode{failing: "BBBBBB", status: api.Status{Mode: "collect", Peers: []api.PeerStatus{
		{ID: "AAAAAA", Name: "ada", Folder: "ada"},
		{ID: "BBBBBB", Name: "bo", Folder: "bo"},
		{ID: "CCCCCC", Name: "new"},
	}}}
	plan, err := PlanSend(node, []string{"ada", "all"}, "a")
	must(t, err)
	plan.Apply(node, api.SendRequest{Slot: "a"})
	node.wantChanges(t, "AAAAAA")
	if len(plan.Sent) != 3 || len(plan.Ready()) != 1 || !plan.Several {
		t.Errorf("the result is %+v", plan)
	}
	if _, err := PlanSend(node, []string{"new"}, "a"); err == nil {
		t.Error("a tester who has never connected was accepted by name")
	}
}
