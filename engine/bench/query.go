package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"savescope/engine/internal/testkit"
)

const (
	querySaveSize = 100_000
	queryRuns     = 5
)

// parseInPython prints the seconds that json.loads takes for each line of a file, which it has read before.
const parseInPython = `
import json, sys, time
documents = open(sys.argv[1]).read().splitlines()
started = time.perf_counter()
for document in documents:
    json.loads(document)
print(time.perf_counter() - started)
`

// question is a command, and how many lines it prints for each version. One that finds nothing has searched them all.
type question struct {
	verb  string
	args  []string
	lines int
}

var questions = []question{
	{"trace", []string{"playtime"}, 1},
	{"find", []string{"--where", "playtime > 0"}, 1},
	{"find", []string{"--where", "guidObjects[*].hp < 0"}, 0},
}

// queries times some questions over a slot's history, beside Python parsing the same documents from memory.
func queries(bed *testbed, versions int) (string, error) {
	if err := bed.recordVersions(versions); err != nil {
		return "", err
	}
	python := make([]time.Duration, queryRuns)
	times := make([][]time.Duration, len(questions))
	for run := range queryRuns {
		seconds, err := output(exec.Command("python3", "-c", parseInPython, bed.path("documents")))
		if err == nil {
			python[run], err = time.ParseDuration(seconds + "s")
		}
		if err != nil {
			return "", fmt.Errorf("run python3: %w", err)
		}
		for i, q := range questions {
			took, err := bed.ask(q, versions)
			if err != nil {
				return "", err
			}
			times[i] = append(times[i], took)
		}
	}
	peak, err := bed.proc("a", "status", "VmHWM:")
	figures := fmt.Sprintf("json.loads %s; the node's peak is %s", percentile(python, 50), mib(peak<<10))
	for i, q := range questions {
		took := percentile(times[i], 50)
		share := float64(took) / float64(percentile(python, 50))
		figures += fmt.Sprintf("\n%20s%s %s: %s, %.2f of that", "", q.verb, strings.Join(q.args, " "), took, share)
	}
	return figures, err
}

// recordVersions has a node record each save of a game, and writes them to the file "documents" too, one a line.
func (bed *testbed) recordVersions(versions int) error {
	if _, err := bed.id("a"); err != nil {
		return err
	}
	if err := bed.serve("a"); err != nil {
		return err
	}
	var documents bytes.Buffer
	game := testkit.NewGame(1, querySaveSize)
	for version := 1; version <= versions; version++ {
		game.Step()
		data := game.Save()
		documents.Write(append(data, '\n'))
		temp := bed.path("a", saveName+".tmp")
		if err := errors.Join(os.WriteFile(temp, data, 0o644), os.Rename(temp, bed.path("a", saveName))); err != nil {
			return err
		}
		recorded := []byte("@" + strconv.Itoa(version) + " recorded")
		err := bed.await(string(recorded), time.Millisecond, func() (bool, error) {
			log, err := os.ReadFile(bed.path("a.log"))
			return bytes.Contains(log, recorded), err
		})
		if err != nil {
			return err
		}
	}
	return os.WriteFile(bed.path("documents"), documents.Bytes(), 0o644)
}

// ask times a command from its start to its exit.
func (bed *testbed) ask(q question, versions int) (time.Duration, error) {
	started := time.Now()
	out, err := output(bed.command(q.verb, "a", q.args...))
	took := time.Since(started)
	if rows := strings.Count(out, "@"); err == nil && rows != q.lines*versions {
		err = fmt.Errorf("%s printed %d rows for %d versions", q.verb, rows, versions)
	}
	return took, err
}
