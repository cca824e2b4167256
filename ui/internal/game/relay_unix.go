//go:build unix

package game

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

const howToStop = "press Ctrl-C twice or send SIGTERM twice"

var relayed = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
}

// witnessScript answers each line with the signals that it has had since the last. A trap also ends a read.
const witnessScript = `for s; do trap "seen=\"\$seen $s\" woke=1" "$s"; done
while woke=; read -r asked || [ "$woke" ]; do [ "$asked" ] && echo "$seen" && seen=; done`

// relay finds out who has had a signal already. The game shares our process group, so that the terminal and job
// control work as they do without us, and so it has had any signal sent to the group, such as Ctrl-C.
// Go does not say how a signal was addressed. A witness does: an idle shell in the group, whose id no one knows.
type relay struct {
	witness   *exec.Cmd // nil if there is none, and then every signal is passed on
	questions io.Writer
	answers   *bufio.Reader
	seen      []string // by the witness, and not yet by us
}

// newRelay returns a relay that works even if there is an error.
func newRelay() (*relay, error) {
	witness := exec.Command("/bin/sh", "-c", witnessScript, "savescope-witness")
	for _, s := range relayed {
		witness.Args = append(witness.Args, signalNumber(s))
	}
	witness.Env = []string{} // without the libraries that Steam preloads
	questions, inErr := witness.StdinPipe()
	answers, outErr := witness.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err != nil {
		return &relay{}, err
	}
	err = witness.Start()
	if err != nil {
		return &relay{}, err
	}
	r := &relay{witness: witness, questions: questions, answers: bufio.NewReader(answers)}
	return r, r.ask() // an answer means that its traps are set
}

func signalNumber(s os.Signal) string { return fmt.Sprintf("%d", s) }

func (r *relay) ask() error {
	if r.witness == nil {
		return nil
	}
	_, writeErr := io.WriteString(r.questions, "?\n")
	answer, err := r.answers.ReadString('\n')
	err = errors.Join(writeErr, err)
	if err != nil {
		return errors.Join(fmt.Errorf("ask /bin/sh: %w", err), r.close())
	}
	r.seen = append(r.seen, strings.Fields(answer)...)
	return nil
}

// receive returns a request that can be sent even if there is an error.
func (r *relay) receive(s os.Signal) (request, error) {
	err := r.ask()
	i := slices.Index(r.seen, signalNumber(s))
	if i >= 0 {
		r.seen = slices.Delete(r.seen, i, i+1)
	}
	return request{signal: s, toGroup: i >= 0}, err
}

func (r *relay) close() error {
	witness := r.witness
	if witness == nil {
		return nil
	}
	r.witness = nil
	err := witness.Process.Kill()
	waitErr := witness.Wait()
	if errors.As(waitErr, new(*exec.ExitError)) {
		return err
	}
	return errors.Join(err, waitErr)
}

// request is a signal that savescope has received.
type request struct {
	signal  os.Signal
	toGroup bool // It was sent to our whole process group.
}

// send signals a process, unless that process has had the signal as a member of our group.
func (r request) send(pid int) error {
	if r.toGroup {
		group, err := syscall.Getpgid(pid)
		if err != nil {
			return err
		}
		if group == syscall.Getpgrp() {
			return nil
		}
	}
	return syscall.Kill(pid, r.signal.(syscall.Signal))
}

// sendToCommand reports whether the command had ended before the signal could be sent.
func (r request) sendToCommand(pid int) (gone bool, err error) {
	err = r.send(pid)
	if errors.Is(err, syscall.ESRCH) {
		return true, nil
	}
	return false, err
}

func (r request) sendToAll(running []process) error {
	var problems []error
	for _, p := range running {
		err := r.send(p.pid)
		if err != nil && !errors.Is(err, syscall.ESRCH) {
			problems = append(problems, fmt.Errorf("signal %s (pid %d): %w", p.name, p.pid, err))
		}
	}
	return errors.Join(problems...)
}

func exitOf(status syscall.WaitStatus) exit {
	if status.Signaled() {
		return exit{code: signalled + int(status.Signal()), signal: status.Signal()}
	}
	return exit{code: status.ExitStatus()}
}
