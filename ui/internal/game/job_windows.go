package game

import (
	"errors"
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// jobListed is the most processes that a job lists. Any more are found through their parents.
const jobListed = 1024

// job is a job object: a process that is in it puts its children in it too. Its one setting lets a child break away
// when the launcher asks for that. Closing the job, as savescope's death does, therefore ends no process, and a
// launcher's own jobs nest inside it.
type job struct {
	handle windows.Handle
	port   windows.Handle // A completion port, which is told when a process joins the job or ends.
}

// portAssociation is JOBOBJECT_ASSOCIATE_COMPLETION_PORT.
type portAssociation struct {
	_    uintptr // The key, which tells apart the jobs that share a port.
	port windows.Handle
}

// processList is JOBOBJECT_BASIC_PROCESS_ID_LIST.
type processList struct {
	assigned, listed uint32
	pids             [jobListed]uintptr
}

// newJob returns a job that holds one process.
func newJob(pid int) (*job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("make a job object: %w", err)
	}
	port, err := windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("make a completion port: %w", err), windows.CloseHandle(handle))
	}
	j := &job{handle: handle, port: port}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	err = errors.Join(
		setInformation(handle, windows.JobObjectExtendedLimitInformation, &limits),
		setInformation(handle, windows.JobObjectAssociateCompletionPortInformation, &portAssociation{port: port}),
	)
	if err == nil {
		err = j.assign(pid)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("put the game in a job object: %w", err), j.close())
	}
	return j, nil
}

func setInformation[T any](job windows.Handle, class uint32, value *T) error {
	var pinner runtime.Pinner // The call takes the address as a number, so the value must not move.
	pinner.Pin(value)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(job, class, uintptr(unsafe.Pointer(value)), uint32(unsafe.Sizeof(*value)))
	return err
}

func (j *job) assign(pid int) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	err = windows.AssignProcessToJobObject(j.handle, handle)
	return errors.Join(err, windows.CloseHandle(handle))
}

// pids returns the processes that are in the job, or in a job inside it.
func (j *job) pids() (map[int]bool, error) {
	list := new(processList)
	var pinner runtime.Pinner
	pinner.Pin(list)
	defer pinner.Unpin()
	err := windows.QueryInformationJobObject(j.handle, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	if err != nil && !errors.Is(err, windows.ERROR_MORE_DATA) {
		return nil, fmt.Errorf("list the game's job object: %w", err)
	}
	pids := map[int]bool{}
	for _, pid := range list.pids[:list.listed] {
		pids[int(pid)] = true
	}
	return pids, nil
}

// awaitChange returns when the job has sent messages, or after a limit: Windows does not promise to deliver them.
func (j *job) awaitChange(limit time.Duration) error {
	timeout := uint32(limit.Milliseconds())
	for {
		var message uint32
		var key uintptr
		var pid uintptr // It comes in the place of a pointer, and Go must not see it as one.
		overlapped := (**windows.Overlapped)(unsafe.Pointer(&pid))
		err := windows.GetQueuedCompletionStatus(j.port, &message, &key, overlapped, timeout)
		if errors.Is(err, windows.WAIT_TIMEOUT) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("wait for the game's job object: %w", err)
		}
		timeout = 0 // One scan serves all the messages that are waiting.
	}
}

func (j *job) close() error {
	return errors.Join(windows.CloseHandle(j.handle), windows.CloseHandle(j.port))
}
