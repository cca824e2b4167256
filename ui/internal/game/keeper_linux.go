package game

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// The keeper is a second savescope process, which is the command's parent and a child subreaper: Linux makes it the
// parent of each orphan below it. All of its children are therefore the game's, and the game has ended when it has
// none. savescope cannot do this itself, because it could not tell the game's orphans from those of a decoder.
//
// Its arguments are keeperFlag, the descriptor of a socket, the command's path, and the command's arguments.
// On the socket it writes a startReport, and later the command's wait status.
const keeperFlag = "--game-keeper"

// startReport says how the command's start went. The errors are errno values, or 0.
type startReport struct {
	Pid         uint32
	StartError  uint32
	ReaperError uint32
}

// IsKeeper reports whether Run started this process, which must then call Keep and nothing else.
func IsKeeper(args []string) bool { return len(args) >= 4 && args[0] == keeperFlag }

// Keep starts the game, and collects its processes as they end. It returns when none is left, or savescope has died.
func Keep(args, environ []string) error {
	// The keeper must outlive the signals that are sent to the group. The game would inherit an Ignore.
	catchSignals()
	fd, err := strconv.Atoi(args[1])
	if err != nil {
		return fmt.Errorf("%s needs a descriptor: %w", keeperFlag, err)
	}
	_, err = unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	if err != nil {
		return fmt.Errorf("%s is only for savescope's own use: %w", keeperFlag, err)
	}
	syscall.CloseOnExec(fd)
	socket := os.NewFile(uintptr(fd), "keeper socket")

	report := startCommand(args[2], args[3:], environ)
	err = binary.Write(socket, binary.NativeEndian, report)
	if err != nil || report.StartError != 0 {
		return err
	}
	done := make(chan error, 2)
	go func() { done <- reap(int(report.Pid), socket) }()
	go func() {
		_, err := io.Copy(io.Discard, socket) // Nothing comes, until savescope's end closes.
		done <- err
	}()
	return <-done
}

func startCommand(path string, args, environ []string) startReport {
	_, _, reaperErr := syscall.Syscall(syscall.SYS_PRCTL, unix.PR_SET_CHILD_SUBREAPER, 1, 0)
	report := startReport{ReaperError: uint32(reaperErr)}
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: environ, Files: []uintptr{0, 1, 2}})
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		report.StartError = uint32(errno)
	}
	report.Pid = uint32(pid)
	return report
}

// reap collects every child as it ends, and reports how the command ended.
func reap(command int, socket io.Writer) error {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return nil
		case errors.Is(err, syscall.EINTR):
			continue
		case err != nil:
			return fmt.Errorf("wait for the game: %w", err)
		case pid == command:
			command = 0 // A later process may be given the same id.
			err = binary.Write(socket, binary.NativeEndian, status)
			if err != nil {
				return err
			}
		}
	}
}
