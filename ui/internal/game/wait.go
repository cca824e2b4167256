package game

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	relayProblem  = "a signal may not reach the game once"
	followProblem = "the sync may end before the game does"

	noticeable = time.Second
	// The game has this long to act on a repeated request to stop, before the wait ends without it.
	lastChance = 3 * time.Second
	// Requests closer together than this are one request: timeout(1) signals its child and then its whole group.
	sameRequest = 200 * time.Millisecond

	processesNamed = 3
)

// process is a running process of the game.
type process struct {
	pid  int
	name string
}

// waiter waits for the game, and relays signals to it meanwhile.
type waiter struct {
	tree    *tree
	relay   *relay
	signals <-chan os.Signal
	log     Log
}

// awaitCommand returns the command's exit code, and the signals that the rest of the game should still get.
//
// While the command runs, a signal goes to it alone, because a launcher may pass it on by itself. A launcher that
// was killed by the signal has not done so.
func (w *waiter) awaitCommand() (code int, unsent []request) {
	sent := map[os.Signal]request{}
	for {
		select {
		case s := <-w.signals:
			r := w.receive(s)
			gone, err := r.sendToCommand(w.tree.command)
			w.log.Warn(relayProblem, err)
			if gone {
				unsent = append(unsent, r)
			} else {
				sent[s] = r
			}
		case end := <-w.tree.exited:
			fatal, found := sent[end.signal]
			if found {
				unsent = append(unsent, fatal)
			}
			return end.code, unsent
		}
	}
}

// awaitOthers waits for the processes that the command left running. A signal goes to each of them.
func (w *waiter) awaitOthers(unsent []request) {
	stops := stopRequests{}
	for _, r := range unsent {
		w.sendToAll(r)
		stops.repeats(r.signal, time.Now())
	}
	notice := time.After(noticeable)
	var giveUp <-chan time.Time
	for {
		select {
		case s := <-w.signals:
			w.sendToAll(w.receive(s))
			if stops.repeats(s, time.Now()) && giveUp == nil {
				w.log.Say("the wait for the game ends in %s", lastChance)
				giveUp = time.After(lastChance)
			}
		case <-notice:
			w.log.Say("the command has exited; waiting for %s; to stop waiting, %s", w.describe(), howToStop)
		case <-giveUp:
			w.log.Say("stopped waiting for %s; later saves go at the next sync", w.describe())
			return
		case err := <-w.tree.ended:
			w.log.Warn(followProblem, err)
			return
		}
	}
}

func (w *waiter) receive(s os.Signal) request {
	r, err := w.relay.receive(s)
	w.log.Warn(relayProblem, err)
	return r
}

func (w *waiter) sendToAll(r request) {
	running, err := w.tree.running()
	w.log.Warn(relayProblem, err)
	w.log.Warn(relayProblem, r.sendToAll(running))
}

// describe names the processes that are still running.
func (w *waiter) describe() string {
	running, err := w.tree.running()
	w.log.Warn("cannot name the game's processes", err)
	if len(running) == 0 {
		return "a process that it started"
	}
	var names []string
	for _, p := range running[:min(len(running), processesNamed)] {
		names = append(names, fmt.Sprintf("%s (pid %d)", p.name, p.pid))
	}
	text := strings.Join(names, ", ")
	if len(running) > processesNamed {
		text += fmt.Sprintf(" and %d more", len(running)-processesNamed)
	}
	return text
}

// stopRequests holds the time at which each signal first asked the game to stop.
type stopRequests map[os.Signal]time.Time

// repeats records a signal, and reports whether it asks again what an earlier one asked in vain. Only the same
// signal counts: a shell's background job ignores SIGINT, and may still need time to save after a SIGTERM.
func (first stopRequests) repeats(s os.Signal, now time.Time) bool {
	if s != os.Interrupt && s != syscall.SIGTERM {
		return false
	}
	earlier, found := first[s]
	if !found {
		first[s] = now
		return false
	}
	return now.Sub(earlier) >= sameRequest
}
