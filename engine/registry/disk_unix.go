//go:build unix

package registry

import (
	"io/fs"
	"syscall"
)

func sameDisk(a, b fs.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}
