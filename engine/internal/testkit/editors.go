package testkit

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Editors save the same text in their own ways.
var Editors = map[string]func(text string) string{
	"plain":        func(text string) string { return text },
	"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16 LE":    func(text string) string { return inUTF16(unicode.LittleEndian, text) },
	"UTF-16 BE":    func(text string) string { return inUTF16(unicode.BigEndian, text) },
}

func inUTF16(order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	if err != nil {
		panic(err)
	}
	return encoded
}
