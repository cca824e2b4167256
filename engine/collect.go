package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// leastCharge is what a slot counts as against a quota, however small: it bounds their number too.
const leastCharge = 64 << 10

func (s *setup) collects() bool { return s.sync.Mode == replica.Collect }

// owner returns what a slot's history counts against: on a collector its tester's directory, and else "".
func (s *setup) owner(name string) string {
	dir, _, nested := strings.Cut(name, "/")
	if !nested || !s.collects() {
		return ""
	}
	return dir
}

// Resume implements replica.Backlog.
func (k keeper) Resume(name string, held func(envelope.Vector) bool) (int, error) {
	return k.n.store.Resume(name, held)
}

// After implements replica.Backlog.
func (k keeper) After(name string, number int) (replica.Version, int, error) {
	e, err := k.n.store.After(name, number)
	return e.Version, e.Number, err
}

// DirOf implements replica.Collector. A tester keeps its directory whatever it calls itself later.
func (k keeper) DirOf(peer replica.Peer) (dir string, err error) {
	folder, _ := k.n.currentFolder()
	if folder == nil {
		return "", errors.New("the collector's folder is gone")
	}
	var entries []slot.Entry
	if entries, err = folder.List("."); err != nil {
		return "", fmt.Errorf("the collector's folder cannot be read: %w", err)
	}
	var taken []string
	for _, e := range entries {
		taken = append(taken, slot.Fold(e.Name))
	}
	for name := range k.n.store.Usages() { // a directory that was removed still has its history
		first, _, _ := strings.Cut(name, "/")
		taken = append(taken, slot.Fold(first))
	}
	err = k.n.updateMeta(func(meta *history.Meta) bool {
		known := history.Peer{ID: peer.ID, Name: peer.Name}
		for _, p := range meta.Peers {
			if taken = append(taken, slot.Fold(p.Dir)); p.ID == peer.ID {
				known = p
			}
		}
		if dir = known.Dir; dir != "" {
			return false
		}
		dir = freeDir(peer, taken, k.n.setup.Load().filter)
		known.Dir = dir
		meta.Peers = append(slices.DeleteFunc(slices.Clone(meta.Peers), func(p history.Peer) bool { return p.ID == peer.ID }), known)
		return true
	})
	return dir, err
}

// freeDir makes a directory's name from a tester's: one that every system can hold, and that nothing else has.
func freeDir(peer replica.Peer, taken []string, filter slot.Filter) string {
	const longest = 40
	name := strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' {
			return r
		}
		return '-'
	}, fmt.Sprintf("%.*s", longest, peer.Name)), "-_")
	id := strings.ToLower(strings.ReplaceAll(peer.ID, "-", ""))
	dir := cmp.Or(name, "tester")
	leftOut := func(dir string) bool { return !filter.Enters(dir) || filter.MayBeLog(dir+"/x") }
	for n := 4; slices.Contains(taken, slot.Fold(dir)) || leftOut(dir) && n <= len(id) || slot.CheckName(dir) != nil; n++ {
		if dir = fmt.Sprintf("%s-%.*s", cmp.Or(name, "tester"), n, id); n > len(id) {
			dir += fmt.Sprint("-", n)
		}
	}
	return dir
}

// withinQuota refuses a tester's version that would take its files past the quota, or that its history has no room for.
func (h *held) withinQuota(step replica.Step) (err error) {
	owner := h.setup.owner(h.name)
	if owner == "" || step.Version.Deleted || step.Action < replica.Record || !step.Answer { // only a peer's version is answered
		return nil
	}
	defer func() {
		h.n.mu.Lock()
		defer h.n.mu.Unlock()
		if err != nil {
			h.n.links.overQuota[owner] = h.name
		} else if h.n.links.overQuota[owner] == h.name {
			delete(h.n.links.overQuota, owner)
		}
	}()
	files, kept := max(step.Version.Size, leastCharge), int64(0)
	for _, t := range h.n.slotsWithin(owner) {
		h.n.mu.Lock()
		if t != h.tracked {
			files += max(t.record.Disk.Stamp.Size, leastCharge)
		}
		h.n.mu.Unlock()
		kept += h.n.store.Usage(t.name).Bytes
	}
	switch {
	case files > max(h.setup.Quota.Bytes, leastCharge) || step.Version.Size > h.setup.Quota.Bytes:
		return fmt.Errorf("%w: this tester's files would be past the collector's quota of %s", replica.ErrRefused, h.setup.Quota)
	case kept > h.setup.HistoryBudget.Bytes+2*h.setup.Quota.Bytes: // pruning has had its chance
		return fmt.Errorf("%w: the collector has %s of this tester's history that it may not prune", replica.ErrRefused, humanize.Bytes(uint64(kept)))
	}
	return nil
}

// Send gives a tester a save, now or when it returns. There it is a new version, and what it replaces becomes .bak.
// If they have played on since the collector last saw that slot, it waits in their history instead.
func (n *Node) Send(req api.SendRequest) (api.Sent, error) {
	status, err := n.Status("")
	if err != nil {
		return api.Sent{}, err
	}
	return call(n, func() (api.Sent, error) {
		peer, err := status.Tester(req.Peer)
		if err != nil {
			return api.Sent{}, err
		}
		name, sent := peer.Folder+"/"+req.Slot, api.Sent{Peer: peer.Name, Slot: req.Slot}
		if err := n.give(name, req); err != nil {
			return sent, fmt.Errorf("send %s: %w", req.Slot, err)
		}
		name = n.slotOf(name)
		n.emit(api.Event{Kind: api.KindAction, Slot: name, Peer: peer.Name, PeerID: peer.ID, Message: "a save is to be sent"})
		waiting := func() bool { return !n.manager.Reconciler().State(name).Outgoing.Hash.IsZero() }
		if peer.Connected {
			n.await(answerPatience, func() bool { return !waiting() })
		}
		answered := !waiting()
		sent.Overtaken = answered && !n.manager.Reconciler().State(name).Overtaken.IsZero()
		sent.Delivered = answered && !sent.Overtaken
		for _, link := range n.manager.Progress(name).Links {
			if sent.Delivered && link.LastNack != "" {
				return sent, fmt.Errorf("%s did not take %s: %s", peer.Name, req.Slot, link.LastNack)
			}
		}
		return sent, nil
	})
}

func (n *Node) give(name string, req api.SendRequest) error {
	h, err := n.hold(name)
	if err != nil {
		return err
	}
	defer h.Release()
	if int64(len(req.Data)) > h.setup.MaxFileSize.Bytes {
		return fmt.Errorf("it is larger than max_file_size (%s); raise that setting", h.setup.MaxFileSize)
	}
	step := n.manager.Reconciler().Give(h.name, replica.Describe(req.Data, n.opts.Clock.Now()), req.Data, req.Force)
	c := h.begin(step)
	h.add(&c, history.Aside, step)
	if err := h.commit(c); err != nil {
		return err
	}
	n.manager.Commit(step)
	return nil
}

// overtakenDetail words a sent save that was kept out of the tester's slot, for either end.
func overtakenDetail(save envelope.Hash, onCollector bool) string {
	if onCollector {
		return fmt.Sprintf("@%s was sent, but the tester had played on, so it waits in their history; --force replaces their save", save.Short())
	}
	return fmt.Sprintf("@%s came from the collector after this save was played on, and waits in history; restore it to use it", save.Short())
}
