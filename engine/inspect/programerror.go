package inspect

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"unicode/utf8"
)

// CutShortCode is the exit code with which a decoder says that a save is cut short. No shell, runtime or common
// convention gives it a meaning, so no other failure is taken for it.
const CutShortCode = 90

const (
	complaintKept = 64 << 10
	shortLine     = 300
)

// ProgramError is the failure of a decoder or an encoder. Its text is one line.
type ProgramError struct {
	Program string // such as "the decoder dat2json"
	Err     error
	Output  string // all that it printed about that, with its line breaks; not yet safe for a terminal

	cutShort bool
}

func (e *ProgramError) Error() string {
	text := fmt.Sprintf("%s failed: %v", e.Program, e.Err)
	if e.cutShort {
		text = e.Program + " says that it is cut short"
	}
	if line := e.mainLine(); line != "" {
		text += ": " + line
	}
	return text
}

func (e *ProgramError) Unwrap() error { return e.Err }

// Lines returns the Output, or nil if the error's own text has all of it. The error may be nil.
func (e *ProgramError) Lines() []string {
	if e == nil || e.mainLine() == e.Output {
		return nil
	}
	return strings.Split(strings.ReplaceAll(e.Output, "\t", "    "), "\n")
}

// mainLine is the last line that is not indented, as those of a stack trace are.
func (e *ProgramError) mainLine() (main string) {
	for line := range strings.SplitSeq(e.Output, "\n") {
		if line != "" && line[0] != ' ' && line[0] != '\t' {
			main = line
		}
	}
	if utf8.RuneCountInString(main) > shortLine {
		return fmt.Sprintf("%.*s…", shortLine, main)
	}
	return main
}

// exitCode is 0 or less for a program that did not end by itself.
func (e *ProgramError) exitCode() int {
	if exit, ok := errors.AsType[*exec.ExitError](e.Err); ok {
		return exit.ExitCode()
	}
	return 0
}

// complaintWriter keeps all of a text up to complaintKept, and past that its start and its end.
type complaintWriter struct {
	start, end []byte
	written    int64
}

func (c *complaintWriter) Write(p []byte) (int, error) {
	const half = complaintKept / 2
	first := min(len(p), half-len(c.start))
	c.start = append(c.start, p[:first]...)
	c.end = append(c.end, p[max(first, len(p)-half):]...)
	c.end = c.end[max(0, len(c.end)-half):]
	c.written += int64(len(p))
	return len(p), nil
}

func (c *complaintWriter) String() string {
	gap := ""
	if lost := c.written - complaintKept; lost > 0 {
		gap = fmt.Sprintf("\n  [%d bytes are left out]\n", lost)
	}
	text := strings.ReplaceAll(string(c.start)+gap+string(c.end), "\r\n", "\n")
	return strings.TrimSpace(text)
}

// asComplaint returns "" for output that is no text, such as the first part of a save.
func asComplaint(printed []byte) string {
	var c complaintWriter
	_, _ = c.Write(printed) // it never fails
	if text := c.String(); !strings.Contains(text, "\x00") && utf8.Valid(printed) {
		return text
	}
	return ""
}
