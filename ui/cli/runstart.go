package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

const progressPace = 2 * time.Second

func (cmd *runCommand) status(ctx context.Context) (api.Status, error) {
	node := cmd.node
	return callWithGrace(0, func() (api.Status, error) {
		return control.Status.Call(ctx, node, control.StatusRequest{})
	})
}

// askPeers waits for the peers' newer saves, and says how far they have come.
func (cmd *runCommand) askPeers(ctx context.Context) ([]api.Answer, error) {
	var answers []api.Answer
	node, done := cmd.node, make(chan error, 1)
	go func() {
		var err error
		answers, err = control.AskPeers.Call(ctx, node, control.AskPeersRequest{Silence: cmd.startLimit})
		done <- err
	}()
	for pause := noticeableDelay; ; pause = progressPace {
		select {
		case err := <-done:
			return answers, err
		case <-time.After(pause):
		}
		status, err := cmd.status(ctx)
		if err != nil {
			return nil, err
		}
		for _, peer := range status.Peers {
			if peer.Coming > 0 {
				waiting := fmt.Sprintf("waiting for %s from %s", words.Count(peer.Coming, "save"), peer.Name)
				cmd.say("%s", words.Join(", ", waiting, received(peer)))
			}
		}
	}
}

func received(peer api.PeerStatus) string {
	if peer.Receiving.Total == 0 {
		return ""
	}
	return words.Size(peer.Receiving.Done) + " of " + words.Size(peer.Receiving.Total)
}

// reportStart says what the game starts on, and anything that may keep that from being the newest save.
func (cmd *runCommand) reportStart(status api.Status, answers []api.Answer) {
	cmd.reportLinks(status)
	if status.Problem != "" {
		cmd.say("%s", withFolder(status.Folder, status.Problem))
	}
	unsure := status.Paused && len(status.Peers) > 0
	var silent []string
	for _, a := range answers {
		unsure = unsure || !a.Complete || a.Missing > 0
		if a.Missing > 0 {
			cmd.say("%s from %s did not arrive", words.Count(a.Missing, "newer save"), a.Peer)
		} else if !a.Complete {
			silent = append(silent, a.Peer)
		}
	}
	if len(silent) > 0 {
		cmd.say("no answer from %s, where there may be a newer save", strings.Join(silent, ", "))
	}
	if unsure {
		cmd.say("the game starts %s", startsOn(status.Slots))
	}
	cmd.reportSlots(status.Slots)
}

// reportSlots names the slots that are missing, in conflict, or overtaken by a peer's save.
func (cmd *runCommand) reportSlots(slots []api.SlotStatus) {
	conflicts, overtaken := map[string]bool{}, map[string]bool{}
	var lost []string
	for _, s := range slots {
		if s.Lost {
			lost = append(lost, s.Name)
		}
		if save := cmp.Or(s.Set, s.Name); s.State == api.Conflict {
			conflicts[save] = true
		} else if !s.Overtaken.IsZero() && !overtaken[save] {
			overtaken[save] = true
			cmd.say("%s: %s", s.Name, s.Flag)
		}
	}
	if len(lost) > 0 {
		names := lost[0]
		if len(lost) > 1 {
			names += " and " + words.Count(len(lost)-1, "other file")
		}
		cmd.say(`the game starts without %s, missing here; "%s" brings a save back`,
			names, words.Command("restore", filepath.Join(cmd.dir, lost[0])))
	}
	noun := "slot"
	if slices.ContainsFunc(slots, func(s api.SlotStatus) bool { return conflicts[s.Set] }) {
		noun = "save"
	}
	if len(conflicts) > 0 {
		cmd.say(`%s in conflict, so the game gets this machine's; see "%s"`,
			words.Count(len(conflicts), noun), words.Command("status", cmd.dir))
	}
}

func (cmd *runCommand) reportLinks(status api.Status) {
	var online []string
	for _, peer := range status.Peers {
		if peer.Connected {
			online = append(online, peer.Name)
		}
	}
	folder := words.Path(status.Folder)
	switch {
	case len(status.Peers) == 0:
		cmd.say("recording %s; it has no peers", folder)
	case status.Paused:
		cmd.say("recording %s; its sync is paused", folder)
	case len(online) == 0:
		cmd.say("recording %s; %s", folder, words.Join(": ", "no peer is connected yet", status.Peers[0].Problem))
	default:
		cmd.say("syncing %s with %s", folder, strings.Join(online, ", "))
	}
}

// startsOn names the newest save in the folder.
func startsOn(slots []api.SlotStatus) string {
	isAbsent := func(s api.SlotStatus) bool { return s.State == api.Missing || s.Lost || s.Version == 0 }
	slots = slices.DeleteFunc(slices.Clone(slots), isAbsent)
	if len(slots) == 0 {
		return "with no save"
	}
	newest := slices.MaxFunc(slots, func(a, b api.SlotStatus) int { return a.Modified.Compare(b.Modified) })
	name := cmp.Or(newest.Set, words.Versioned(newest.Name, newest.Version))
	return fmt.Sprintf("on this machine's newest save, %s, from %s", name, words.Clock(newest.Modified))
}
