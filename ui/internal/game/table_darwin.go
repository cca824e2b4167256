package game

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

const zombieState = 5 // SZOMB, in sys/proc.h

// entry is a row of the system's process table.
type entry struct {
	process
	parent  int
	group   int
	started time.Time
	zombie  bool
}

func readTable() ([]entry, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, fmt.Errorf("read the process table: %w", err)
	}
	table := make([]entry, len(rows))
	for i := range rows {
		row := &rows[i]
		table[i] = entry{
			process: process{pid: int(row.Proc.P_pid), name: unix.ByteSliceToString(row.Proc.P_comm[:])},
			parent:  int(row.Eproc.Ppid),
			group:   int(row.Eproc.Pgid),
			started: time.Unix(row.Proc.P_starttime.Unix()),
			zombie:  row.Proc.P_stat == zombieState,
		}
	}
	return table, nil
}
