// Package logfile tells a log from a save that is only named like one. It goes by content, and does no I/O.
package logfile

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"savescope/engine/format"
	"savescope/engine/layer"
)

// StartLen is how much of a file StartsAsLog needs.
const StartLen = 64 << 10

// Is reports whether a file is plain text that opens as no save format, or is such text compressed.
//
// An empty file, and one that only begins like a format, could be either. If a save has had the name, lastKind is
// that save's layers and format, and such a file is the save being written, or damaged. Otherwise it is a log.
func Is(data []byte, opts layer.Options, lastKind string) bool {
	verdict := format.Check(data, opts)
	switch {
	case verdict.Blank:
		return lastKind == ""
	case verdict.Wrapped, lastKind == format.Binary: // a binary save may happen to read as text
		return false
	case verdict.Proof == format.Broken && lastKind != "":
		return false
	case verdict.Proof == format.Unparsed && verdict.Kind() == lastKind && !hasWholeFirstLine(data):
		return false
	case len(verdict.Layers) == 0:
		return isLogText(data, verdict)
	}
	opts.ProofOnly, opts.Recognise = true, format.Recognise
	stack := layer.Unwrap(data, opts)
	// A layer's checksum says nothing of what is under it, so that is checked by itself.
	isSave := func(payload []byte) bool { return !isLogText(payload, format.Check(payload, opts)) }
	if stack.Members == nil {
		return !isSave(stack.Payload)
	}
	return !slices.ContainsFunc(stack.Members, func(m layer.Member) bool { return isSave(m.Data) })
}

func isLogText(payload []byte, verdict format.Verdict) bool {
	text, plain := plainText(payload[:min(len(payload), StartLen)])
	return plain && !opens(verdict, text)
}

// hasWholeFirstLine is true of a log that began with one line of JSON, and went on as text.
func hasWholeFirstLine(data []byte) bool {
	first, _, more := bytes.Cut(data, []byte("\n"))
	return more && format.Check(first, layer.Options{}).Proof == format.Whole
}

// StartsAsLog reports whether the first StartLen bytes of a longer file show it to be a log, whatever follows.
func StartsAsLog(start []byte) bool {
	text, plain := plainText(start)
	lines := text[:bytes.LastIndexByte(text, '\n')+1]
	if !plain || !bytes.ContainsAny(lines, ` "`) { // Base64 has neither
		return false
	}
	verdict := format.Check(lines, layer.Options{})
	return len(verdict.Layers) == 0 && verdict.Proof != format.Broken && !opens(verdict, lines)
}

var (
	clockTime = regexp.MustCompile(`\d\d[:.]\d\d[:.]\d\d`)
	// logRecord is a first line as logging libraries write JSON: it has a severity, a process or a message template.
	logRecord = regexp.MustCompile(`(?i)\A\{[^\n]*(` +
		`"(level|lvl|severity|levelname|@l)": ?"(trace|debug|verbose|info|information|warn|warning|error|fatal)"|` +
		`"pid": ?\d+,"hostname"|"@mt":)`)
	webPage = regexp.MustCompile(`(?i)\A\s*<(!doctype html|html)`)
)

// opens reports whether text is of a save format. Nearly any lines with an = in them pass for INI or its like,
// so those count as a log's if most of them tell the time.
func opens(verdict format.Verdict, text []byte) bool {
	switch {
	case verdict.Format == format.Binary, verdict.Cause != "", logRecord.Match(text), webPage.Match(text):
		return false
	case !verdict.Lenient():
		return true
	}
	lines, timed := 0, 0
	for line := range bytes.Lines(text) {
		lines++
		if clockTime.Match(line) {
			timed++
		}
	}
	return 2*timed <= lines
}

// plainText decodes the start of a file, and reports whether it is text. A log may be in any code page,
// have colours and a stray control character, and begin or end with the zeros that a crash leaves.
func plainText(start []byte) ([]byte, bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), start)
	if err != nil {
		return nil, false
	}
	// A binary save may be a number between zeros, or a few bytes of header before a long string.
	const shortestLine, longestHeader = 16, 16
	if inner := bytes.Trim(text, "\x00"); len(inner) >= shortestLine && bytes.Contains(inner, []byte("\n")) {
		text = bytes.ReplaceAll(inner, []byte("\n\x00"), []byte("\n"))
	}
	controls := 0
	for i, c := range text {
		if c >= ' ' || strings.IndexByte("\t\n\r\f\b\x1b", c) >= 0 {
			continue
		}
		if i < longestHeader {
			return text, false
		}
		controls++
	}
	return text, controls*1000 <= len(text)
}
