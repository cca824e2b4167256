package slot

import "syscall"

// Born returns when the directory was made, in nanoseconds since 1970, or 0 if its file system does not say.
func (f *Folder) Born() int64 {
	created := f.info.Sys().(*syscall.Win32FileAttributeData).CreationTime
	if created == (syscall.Filetime{}) {
		return 0
	}
	return created.Nanoseconds()
}
