//go:build linux && (amd64 || arm64)

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file has the kernel stop a savescope before each system call that can change a file, and ask the test what is
// to happen: see seccomp_unotify(2). It needs no root and no hook in the product, and reaches the libraries too.

const interceptVariable = "SAVESCOPE_TEST_INTERCEPT" // set when descriptor 3 is a socket to the test

// fileCalls names those calls, and says what their arguments are: d a descriptor, p a path from the descriptor before
// it.
var fileCalls = map[int32]struct{ name, args string }{
	unix.SYS_OPENAT: {"create", "dp"}, unix.SYS_MKDIRAT: {"mkdir", "dp"}, unix.SYS_UNLINKAT: {"remove", "dp"},
	unix.SYS_RENAMEAT: {"rename", "dpdp"}, unix.SYS_RENAMEAT2: {"rename", "dpdp"},
	unix.SYS_LINKAT: {"link", "dpdp"}, unix.SYS_SYMLINKAT: {"symlink", "-dp"},
	unix.SYS_WRITE: {"write", "d"}, unix.SYS_PWRITE64: {"write", "d"},
	unix.SYS_WRITEV: {"writev", "d"}, unix.SYS_PWRITEV: {"writev", "d"}, unix.SYS_COPY_FILE_RANGE: {"copy", "--d"},
	unix.SYS_FTRUNCATE: {"resize", "d"}, unix.SYS_FALLOCATE: {"resize", "d"},
	unix.SYS_FCHMOD: {"chmod", "d"}, unix.SYS_FCHMODAT: {"chmod", "dp"}, unix.SYS_FCHOWN: {"chown", "d"},
	unix.SYS_FCHOWNAT: {"chown", "dp"},
	unix.SYS_FSYNC:    {"sync", "d"}, unix.SYS_FDATASYNC: {"sync", "d"},
}

func init() {
	if os.Getenv(interceptVariable) != "" {
		// Its children are intercepted with it, and must not ask again.
		if err := errors.Join(os.Unsetenv(interceptVariable), submitToInterception()); err != nil {
			panic(err)
		}
	}
}

func submitToInterception() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for number := range fileCalls {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: uint32(number), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// Every thread; and no signal may restart a call, which would count it twice.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_TSYNC |
		unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return errors.Join(unix.Sendmsg(3, []byte{0}, unix.UnixRights(int(listener)), nil, 0),
		unix.Close(int(listener)), unix.Close(3))
}

// fileCall is a call that has not yet been carried out. It begins as the kernel's struct seccomp_notif.
type fileCall struct {
	id         uint64
	thread, _  uint32
	number, _  int32
	_          uint64
	args       [6]uint64
	name       string
	path, from string // from is the old name in a rename or a link
}

// callResponse is the kernel's struct seccomp_notif_resp, after its id.
type callResponse struct {
	_     int64
	errno int32
	flags uint32
}

var (
	carryOut = callResponse{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	pretend  = callResponse{} // that it succeeded
)

func refuse(errno syscall.Errno) callResponse { return callResponse{errno: -int32(errno)} }

var errNoInterception = errors.New("this system does not let a test intercept system calls, which takes Linux 5.19, " +
	"seccomp and the right to ptrace a child")

// intercept starts a command, and asks rule about each of its calls, from many goroutines. The result waits for it to
// end.
func intercept(cmd *exec.Cmd, rule func(*fileCall) callResponse) (wait func() error, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unix.Close(pair[0])) }()
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	cmd.ExtraFiles, cmd.Env = []*os.File{theirs}, append(cmd.Environ(), interceptVariable+"=1")
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return nil, err
	}
	rights := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		return nil, errors.Join(errNoInterception, err, cmd.Wait())
	}
	listener, err := unix.ParseUnixRights(&unix.SocketControlMessage{
		Header: unix.Cmsghdr{Level: unix.SOL_SOCKET, Type: unix.SCM_RIGHTS},
		Data:   rights[unix.CmsgLen(0):unix.CmsgLen(4)],
	})
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	if err := mayReadMemory(cmd.Process.Pid); err != nil { // or calls that name a path would pass unseen
		return nil, errors.Join(errNoInterception, err, cmd.Process.Kill(), cmd.Wait(), unix.Close(listener[0]))
	}
	served := make(chan error, 1)
	go func() { served <- errors.Join(serveCalls(listener[0], rule), unix.Close(listener[0])) }()
	return func() error {
		err := cmd.Wait()
		if errors.As(err, new(*exec.ExitError)) {
			err = nil // it is in cmd.ProcessState
		}
		return errors.Join(err, <-served)
	}, nil
}

func mayReadMemory(pid int) error {
	f, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		return err
	}
	return f.Close()
}

func serveCalls(listener int, rule func(*fileCall) callResponse) (err error) {
	var (
		answering sync.WaitGroup
		mu        sync.Mutex
		failures  error
	)
	defer func() { answering.Wait(); err = errors.Join(err, failures) }()
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready[0].Revents&unix.POLLHUP != 0 {
			return err
		}
		c := new(fileCall)
		if err := askKernel(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(c)); err != nil {
			return err
		} else if c.thread == 0 {
			continue
		}
		answering.Go(func() {
			answer := struct {
				id uint64
				callResponse
			}{c.id, carryOut}
			err := c.describe()
			if err == nil {
				answer.callResponse = rule(c)
			} else if errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ESRCH) || errors.Is(err, io.EOF) ||
				errors.Is(err, os.ErrPermission) {
				err = nil // the process is dying
			}
			err = errors.Join(err, askKernel(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)))
			mu.Lock()
			defer mu.Unlock()
			failures = errors.Join(failures, err)
		})
	}
}

// askKernel does nothing about a call whose process has died.
func askKernel(listener int, request uintptr, arg unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(arg)); errno {
		case unix.EINTR:
		case 0, unix.ENOENT:
			return nil
		default:
			return errno
		}
	}
}

func (c *fileCall) hasRenameFlags() bool { return c.number == unix.SYS_RENAMEAT2 && c.args[4] != 0 }

func (c *fileCall) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

// describe leaves the path empty for an open that changes nothing.
func (c *fileCall) describe() (err error) {
	call := fileCalls[c.number]
	c.name = call.name
	if c.number == unix.SYS_OPENAT && c.args[2]&(unix.O_CREAT|unix.O_TRUNC) == 0 {
		return nil
	}
	for i := 0; i < len(call.args) && err == nil; i++ {
		switch call.args[i] {
		case 'd':
			link := fmt.Sprint("fd/", int32(c.args[i]))
			if int32(c.args[i]) == unix.AT_FDCWD {
				link = "cwd"
			}
			c.from = c.path
			c.path, err = os.Readlink(c.proc(link))
		case 'p':
			var text []byte
			text, err = c.memory(c.args[i], unix.PathMax)
			if text, _, _ = bytes.Cut(text, []byte{0}); filepath.IsAbs(string(text)) {
				c.path = ""
			}
			c.path = filepath.Join(c.path, string(text))
		}
	}
	return err
}

// memory returns as much as is mapped.
func (c *fileCall) memory(address, size uint64) ([]byte, error) {
	f, err := os.Open(c.proc("mem"))
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	n, err := f.ReadAt(data, int64(address))
	if n > 0 {
		err = nil
	}
	return data[:n], errors.Join(err, f.Close())
}

// writeHalf does the first half of a write, as a disk that fills does. Those that give no offset all append.
func (c *fileCall) writeHalf() error {
	data, err := c.memory(c.args[1], (c.args[2]+1)/2)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(c.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	offset := int64(c.args[3])
	if c.number == unix.SYS_WRITE {
		offset, err = f.Seek(0, io.SeekEnd)
	}
	if err == nil {
		_, err = f.WriteAt(data, offset)
	}
	return errors.Join(err, f.Close())
}
