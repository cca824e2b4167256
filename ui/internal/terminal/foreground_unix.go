//go:build unix

package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// InBackground reports whether this process is a shell's background job, which a read from the terminal would stop.
func InBackground() bool {
	foreground, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground != unix.Getpgrp()
}
