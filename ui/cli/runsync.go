package cli

import (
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
	answerGrace = 3 * time.Second // past a limit, for the node to say how things stand
	noticeable  = time.Second
	slotsListed = 5
)

// within gives up on a node that does not answer, as one in a suspended process would not.
func within[T any](limit time.Duration, call func() (T, error)) (none T, _ error) {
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
func (p *play) flush(ctx context.Context) error {
	shared := p.node
	probe := func() (config.Config, error) { return control.Config.Call(ctx, shared, control.None{}) }
	if _, err := within(0, probe); errors.Is(err, api.ErrClosed) { // the node that was shared has stopped
		if err := p.open(ctx); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	node := p.node
	var status api.Status
	done, interrupt := make(chan error, 1), make(chan os.Signal, 1)
	go func() {
		var err error
		status, err = within(p.flushLimit, func() (api.Status, error) {
			if _, err := control.Flush.Call(ctx, node, control.FlushRequest{Limit: p.flushLimit}); err != nil {
				return api.Status{}, err
			}
			return control.Status.Call(ctx, node, control.StatusRequest{})
		})
		done <- err
	}()
	for slow := time.After(noticeable); ; {
		select {
		case <-slow:
			signal.Notify(interrupt, os.Interrupt)
			p.say("waiting up to %s for the last saves to be sent", p.flushLimit)
		case <-interrupt:
			return errors.New("interrupted")
		case err := <-done:
			if err == nil {
				p.reportUnsent(status)
				p.reportUploads(status.Cloud)
			}
			return err
		}
	}
}

func (p *play) reportUnsent(status api.Status) {
	if len(status.Peers) == 0 || status.Mode == string(replica.Receive) || status.Mode == string(replica.Collect) {
		return
	}
	linked := slices.ContainsFunc(status.Peers, isConnected)
	var unsent []string
	for _, s := range status.Slots {
		why := words.Join(": ", string(s.State), s.Detail)
		switch {
		case s.State == api.Synced, s.State == api.Missing:
			continue
		case s.State == api.Local && s.Version == p.before[s.Name]: // not this run's, and it may have gone in an earlier one
			continue
		case s.State == api.Local && s.Detail != "":
			why = s.Detail
		case s.State == api.Local && status.Paused:
			why = "the sync is paused"
		case s.State == api.Local && !linked:
			why = "no peer is connected; it goes when one is"
		}
		unsent = append(unsent, fmt.Sprintf("%s did not get through (%s)", s.Name, why))
	}
	for _, line := range unsent[:min(len(unsent), slotsListed)] {
		p.say("%s", line)
	}
	if len(unsent) > slotsListed {
		p.say(`nor did %d more; see "%s"`, len(unsent)-slotsListed, words.Command("status", p.dir))
	}
}

func (p *play) reportUploads(c *api.CloudStatus) {
	if c != nil && (c.Waiting > 0 || c.Error != "") {
		p.say("%s", words.Join("; ", words.Count(c.Waiting, "version")+" left to upload", c.Error))
	} else if c != nil && (c.Checking || c.CheckError != "") {
		p.say("%s", words.Join(": ", "the bucket was not checked for the newest saves", c.CheckError))
	}
}
