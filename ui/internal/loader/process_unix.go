//go:build unix

package loader

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// stopWithChildren makes a cancelled command take what it has started with it, since a loader is often a script.
func stopWithChildren(program *exec.Cmd) {
	program.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	program.Cancel = func() error { return syscall.Kill(-program.Process.Pid, syscall.SIGKILL) }
}

// crashed is true for a signal that a program brings on itself, and false for one that was sent to stop it.
func crashed(state *os.ProcessState) bool {
	faults := []syscall.Signal{
		syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE, syscall.SIGTRAP,
	}
	status := state.Sys().(syscall.WaitStatus)
	return status.Signaled() && slices.Contains(faults, status.Signal())
}
