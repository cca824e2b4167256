package game

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

// entry is a row of the system's process table.
type entry struct {
	process
	parent int // It keeps its value when the parent ends.
}

func readTable() (table []entry, err error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, fmt.Errorf("read the process table: %w", err)
	}
	defer func() { err = errors.Join(err, windows.CloseHandle(snapshot)) }()
	var row windows.ProcessEntry32
	row.Size = uint32(unsafe.Sizeof(row))
	err = windows.Process32First(snapshot, &row)
	for err == nil {
		p := process{pid: int(row.ProcessID), name: windows.UTF16ToString(row.ExeFile[:])}
		table = append(table, entry{process: p, parent: int(row.ParentProcessID)})
		err = windows.Process32Next(snapshot, &row)
	}
	if !errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return nil, fmt.Errorf("read the process table: %w", err)
	}
	return table, nil
}

// resume lets a process run that was created suspended. os/exec does not keep the handle of its first thread, so the
// thread is looked up. Another program may have added threads, and resuming one that already runs does nothing.
func resume(pid int) (err error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, windows.CloseHandle(snapshot)) }()
	var row windows.ThreadEntry32
	row.Size = uint32(unsafe.Sizeof(row))
	var problems []error
	resumed := false
	err = windows.Thread32First(snapshot, &row)
	for err == nil {
		if int(row.OwnerProcessID) == pid {
			wasSuspended, err := resumeThread(row.ThreadID)
			resumed = resumed || wasSuspended
			problems = append(problems, err)
		}
		err = windows.Thread32Next(snapshot, &row)
	}
	if resumed {
		return nil
	}
	return errors.Join(fmt.Errorf("found no suspended thread: %w", err), errors.Join(problems...))
}

func resumeThread(id uint32) (wasSuspended bool, err error) {
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, id)
	if err != nil {
		return false, err
	}
	count, err := windows.ResumeThread(thread)
	return err == nil && count > 0, errors.Join(err, windows.CloseHandle(thread))
}
