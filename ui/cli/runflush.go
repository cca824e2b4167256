package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/replica"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

const (
	answerGrace     = 3 * time.Second // past a limit, for the node to report its state
	noticeableDelay = time.Second
	slotsListed     = 5
)

// callWithGrace gives up on a node that does not answer, as one in a suspended process would not.
func callWithGrace[T any](limit time.Duration, call func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-time.After(limit + answerGrace):
		return none, errors.New("the node does not answer")
	}
}

func isConnected(p api.PeerStatus) bool { return p.Connected }

// flush sends the game's last saves. Once it has said that it is waiting, an interrupt ends the wait:
// an earlier one is the one that ended the game.
func (cmd *runCommand) flush(ctx context.Context) error {
	shared := cmd.node
	probe := func() (config.Config, error) { return control.Config.Call(ctx, shared, control.None{}) }
	if _, err := callWithGrace(0, probe); errors.Is(err, api.ErrClosed) { // the node that was shared has stopped
		if err := cmd.open(ctx); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	node := cmd.node
	var status api.Status
	done, interrupt := make(chan error, 1), make(chan os.Signal, 1)
	go func() {
		var err error
		status, err = callWithGrace(cmd.flushLimit, func() (api.Status, error) {
			if _, err := control.Flush.Call(ctx, node, control.FlushRequest{Limit: cmd.flushLimit}); err != nil {
				return api.Status{}, err
			}
			return control.Status.Call(ctx, node, control.StatusRequest{})
		})
		done <- err
	}()
	for slow := time.After(noticeableDelay); ; {
		select {
		case <-slow:
			signal.Notify(interrupt, os.Interrupt)
			cmd.say("waiting up to %s for the last saves to be sent", cmd.flushLimit)
		case <-interrupt:
			return errors.New("interrupted")
		case err := <-done:
			if err == nil {
				cmd.reportUnsent(status)
				cmd.reportUploads(status.Cloud)
			}
			return err
		}
	}
}

func (cmd *runCommand) reportUnsent(status api.Status) {
	if len(status.Peers) == 0 || status.Mode == string(replica.Receive) || status.Mode == string(replica.Collect) {
		return
	}
	linked := slices.ContainsFunc(status.Peers, isConnected)
	var unsent []string
	named := map[string]bool{}
	for _, s := range status.Slots {
		why := words.Join(": ", string(s.State), s.Detail)
		switch {
		case s.State == api.Synced, s.State == api.Missing:
			continue
		case s.State == api.Local && s.Version == cmd.before[s.Name]:
			continue // It was saved before this run, and may have been sent then.
		case s.State == api.Local && s.Detail != "":
			why = s.Detail
		case s.State == api.Local && status.Paused:
			why = "the sync is paused"
		case s.State == api.Local && !linked:
			why = "no peer is connected; it goes when one is"
		}
		if name := cmp.Or(s.Set, s.Name); !named[name] {
			named[name] = true
			unsent = append(unsent, fmt.Sprintf("%s did not get through (%s)", name, why))
		}
	}
	for _, line := range unsent[:min(len(unsent), slotsListed)] {
		cmd.say("%s", line)
	}
	if len(unsent) > slotsListed {
		cmd.say(`nor did %d more; see "%s"`, len(unsent)-slotsListed, words.Command("status", cmd.dir))
	}
}

func (cmd *runCommand) reportUploads(c *api.CloudStatus) {
	if c != nil && (c.Waiting > 0 || c.Error != "") {
		cmd.say("%s", words.Join("; ", words.Count(c.Waiting, "version")+" left to upload", c.Error))
	} else if c != nil && (c.Checking || c.CheckError != "") {
		cmd.say("%s", words.Join(": ", "the bucket was not checked for the newest saves", c.CheckError))
	}
}
