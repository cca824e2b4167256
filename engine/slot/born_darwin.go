package slot

import "syscall"

// Born returns when the directory was made, in nanoseconds since 1970, or 0 if its file system does not say.
func (f *Folder) Born() int64 { return max(0, f.info.Sys().(*syscall.Stat_t).Birthtimespec.Nano()) }
