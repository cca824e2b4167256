package main

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

const (
	saveName = "slot1.sav"
	idleTime = 30 * time.Second
)

// pauseAfter lets whatever follows a save of this size finish before the next is timed.
func pauseAfter(size int) { time.Sleep(300*time.Millisecond + time.Duration(size)*100*time.Nanosecond) }

func (bed *testbed) save(data []byte) (time.Duration, error) {
	return bed.deliver(bed.path("a", saveName), bed.path("b", saveName), data, nil)
}

// play times saves that each change 1% of the objects, through each tool in turn. The first copy is not counted.
func (bed *testbed) play(
	size int, gzip bool, tools ...func([]byte) (time.Duration, error),
) (medians []time.Duration, err error) {
	game, times := testkit.NewGame(1, size), make([][]time.Duration, len(tools))
	for range 1 + bed.saves {
		game.Step()
		data := game.Save()
		if gzip {
			data, err = layer.Gzip(data)
			if err != nil {
				return nil, err
			}
		}
		for i, send := range tools {
			pauseAfter(size)
			took, err := send(data)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	for _, t := range times {
		medians = append(medians, percentile(t[1:], 50))
	}
	return medians, nil
}

func latency(bed *testbed, size int, gzip bool) (string, error) {
	if err := bed.pair(); err != nil {
		return "", err
	}
	tools := []func([]byte) (time.Duration, error){bed.save}
	if _, absent := exec.LookPath("rsync"); absent == nil {
		url, err := bed.rsyncDaemon()
		if err != nil {
			return "", err
		}
		tools = append(tools, func(data []byte) (time.Duration, error) { return bed.rsync(url, data) })
	}
	medians, err := bed.play(size, gzip, tools...)
	if err != nil {
		return "", err
	} else if len(medians) == 1 {
		return fmt.Sprintf("median %s; rsync is not installed", medians[0]), nil
	}
	ratio := float64(medians[0]) / float64(medians[1])
	return fmt.Sprintf("median %s; rsync %s; ratio %.2f", medians[0], medians[1], ratio), nil
}

// idle measures a connected pair that has been played on.
func idle(bed *testbed, size int) (string, error) {
	if err := bed.pair(); err != nil {
		return "", err
	}
	if _, err := bed.play(size, false, bed.save); err != nil {
		return "", err
	}
	pauseAfter(size)
	before, err1 := bed.cpu("a")
	time.Sleep(idleTime)
	after, err2 := bed.cpu("a")
	resident, err3 := bed.memory("VmRSS")
	percent := 100 * float64(after-before) / float64(idleTime)
	return fmt.Sprintf("%s resident, %.2f%% of a core", mib(resident), percent), errors.Join(err1, err2, err3)
}
