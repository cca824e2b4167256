package game

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// The places of fields in /proc/PID/stat, counted from the one after the name. See proc(5).
const (
	stateField   = 0
	parentField  = 1
	threadsField = 17
)

// entry is a row of the system's process table.
type entry struct {
	process
	parent int
	zombie bool
}

func readTable() ([]entry, error) {
	self, err := os.Readlink("/proc/self")
	if err != nil {
		return nil, err
	}
	if self != strconv.Itoa(os.Getpid()) { // Its ids would name other processes here.
		return nil, errors.New("/proc belongs to another PID namespace")
	}
	files, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var table []entry
	for _, file := range files {
		pid, err := strconv.Atoi(file.Name())
		if err != nil {
			continue // It is not a process.
		}
		stat, err := os.ReadFile("/proc/" + file.Name() + "/stat")
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) || errors.Is(err, fs.ErrPermission) {
			continue // It has just ended, or it is another user's and hidden.
		}
		if err != nil {
			return nil, err
		}
		e, err := parseStat(pid, string(stat))
		if err != nil {
			return nil, fmt.Errorf("read /proc/%d/stat: %w", pid, err)
		}
		table = append(table, e)
	}
	return table, nil
}

func parseStat(pid int, stat string) (entry, error) {
	// The name is in brackets, and may itself hold brackets and spaces.
	start := strings.IndexByte(stat, '(')
	end := strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[end+1:])
	if start < 0 || end < start || len(fields) <= threadsField {
		return entry{}, fmt.Errorf("fields are missing from %q", stat)
	}
	parent, err := strconv.Atoi(fields[parentField])
	if err != nil {
		return entry{}, err
	}
	// A process also shows as Z when its first thread has ended and others still run.
	zombie := fields[stateField] == "Z" && fields[threadsField] == "1"
	return entry{process: process{pid: pid, name: stat[start+1 : end]}, parent: parent, zombie: zombie}, nil
}
