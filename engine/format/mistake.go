package format

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"savescope/engine/layer/textenc"
)

// whyNotClaimed is the error for an edited payload that the document's format turns down, and so gives no place for.
func (d *Document) whyNotClaimed(payload []byte) error {
	const longestExplained = 1 << 20 // the libraries' memory is outside the budget
	if !d.isText() {
		return fmt.Errorf("it does not read as %s", d.Format)
	}
	old, text := d.Text(), textenc.Text(payload)
	if d.format.mistake != nil && len(text) <= longestExplained {
		if mistake := d.format.mistake(text); mistake != "" {
			return fmt.Errorf("it stops being %s at %s", d.Format, mistake)
		}
	}
	same := 0
	for same < min(len(old), len(text)) && old[same] == text[same] {
		same++
	}
	return fmt.Errorf("it does not read as %s, and first differs from the save %s", d.Format, placeIn(text, same))
}

func tomlMistake(text []byte) string {
	fault, ok := errors.AsType[*toml.DecodeError](toml.Unmarshal(text, &struct{}{}))
	if !ok {
		return ""
	}
	line, column := fault.Position()
	return fmt.Sprintf("line %d, column %d: %s", line, column, strings.TrimPrefix(fault.Error(), "toml: "))
}

func yamlMistake(text []byte) string {
	in := yaml.NewDecoder(bytes.NewReader(text))
	var err error
	for err == nil {
		err = in.Decode(new(yaml.Node))
	}
	if place, ok := strings.CutPrefix(err.Error(), "yaml: line "); ok {
		return "about line " + place
	}
	return ""
}

func xmlMistake(text []byte) string {
	in := xml.NewDecoder(bytes.NewReader(text))
	in.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var err error
	for err == nil {
		_, err = in.Token()
	}
	if fault, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return fmt.Sprintf("line %d: %s", fault.Line, fault.Msg)
	}
	return ""
}
