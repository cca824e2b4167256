// Package logfile tells a log from a save that is only named like one. It goes by content, and does no I/O.
package logfile

import (
	"bytes"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"savescope/engine/format"
	"savescope/engine/layer"
)

// StartLen is how much of a file StartsAsLog needs.
const StartLen = 64 << 10

// Is reports whether a file is plain text, perhaps compressed, that opens as no save format.
//
// An empty file, and one that only begins like a format, could be either. If a save has had the name, lastKind is
// that save's layers and format, and such a file is the save being written, or damaged. Otherwise it is a log.
func Is(data []byte, opts layer.Options, lastKind string) bool {
	verdict := format.Check(data, opts)
	switch {
	case verdict.Blank:
		return lastKind == ""
	case verdict.Proof == format.Broken && lastKind != "":
		return false
	case verdict.Proof == format.Unparsed && verdict.Kind() == lastKind:
		return false
	case verdict.Wrapped:
		return false
	}
	payload := data
	if len(verdict.Layers) > 0 {
		opts.ProofOnly, opts.Recognise = true, format.Recognise
		payload = layer.Unwrap(data, opts).Payload
		verdict = format.Check(payload, opts) // a layer's checksum says nothing of what is under it
	}
	text, plain := plainText(payload[:min(len(payload), StartLen)])
	return plain && !opens(verdict, text)
}

// StartsAsLog reports whether the first StartLen bytes of a longer file show it to be a log, whatever follows.
func StartsAsLog(start []byte) bool {
	text, plain := plainText(start)
	lines := text[:bytes.LastIndexByte(text, '\n')+1]
	if !plain || !bytes.Contains(lines, []byte(" ")) { // Base64 has no spaces
		return false
	}
	verdict := format.Check(lines, layer.Options{})
	return len(verdict.Layers) == 0 && verdict.Proof != format.Broken && !opens(verdict, lines)
}

var clockTime = regexp.MustCompile(`\d\d[:.]\d\d[:.]\d\d`)

// opens reports whether text is of a save format. Nearly any lines with an = in them pass for INI,
// so those count as a log's if most of them tell the time.
func opens(verdict format.Verdict, text []byte) bool {
	if verdict.Format == format.Binary || verdict.Cause != "" {
		return false
	}
	if verdict.Format != "ini" {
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
	text = bytes.Trim(text, "\x00")
	controls := 0
	for _, c := range text {
		if c < ' ' && bytes.IndexByte([]byte("\t\n\r\f\b\x1b"), c) < 0 {
			controls++
		}
	}
	return text, controls*1000 <= len(text)
}
