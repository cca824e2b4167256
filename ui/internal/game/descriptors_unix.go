//go:build unix

package game

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// firstExtraFile is the descriptor that exec.Cmd gives to the first of its ExtraFiles.
const firstExtraFile = 3

// afterInherited returns the ExtraFiles that give a child one more file, and take none away from it. The new file
// comes last, after copies of the descriptors that savescope inherited and that it would otherwise replace.
// The caller must close them all. After an error they are closed already.
func afterInherited(file *os.File) ([]*os.File, error) {
	var files []*os.File
	for fd := uintptr(firstExtraFile); ; fd++ {
		flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0)
		if errors.Is(err, unix.EBADF) || err == nil && flags&unix.FD_CLOEXEC != 0 {
			return append(files, file), nil
		}
		var duplicate int
		if err == nil {
			duplicate, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("pass on descriptor %d: %w", fd, err), closeFiles(files), file.Close())
		}
		files = append(files, os.NewFile(uintptr(duplicate), "inherited"))
	}
}

func closeFiles(files []*os.File) error {
	var err error
	for _, file := range files {
		err = errors.Join(err, file.Close())
	}
	return err
}
