package slot

import (
	"time"

	"golang.org/x/sys/unix"
)

// Born returns when the directory was made, in nanoseconds since 1970, or 0 if its file system does not say.
func (f *Folder) Born() int64 {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, f.path, 0, unix.STATX_BTIME, &st)
	if err != nil || st.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return time.Unix(st.Btime.Sec, int64(st.Btime.Nsec)).UnixNano()
}
