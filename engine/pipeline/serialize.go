package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is how a Container is written. Load reads either, whichever Save is set to.
type Format uint8

// The formats.
const (
	JSON   Format = iota
	Binary        // CBOR, with the same names
)

// layoutVersion is that of the Container's members.
const layoutVersion = 1

// maxList bounds every list, since one byte of a file can ask for an object of two hundred.
const maxList = 1 << 21

var errLongList = fmt.Errorf("a list has more than %d entries", maxList)

// document is a Container as it is written.
type document struct {
	Layout int `json:"savescope"`
	Container
}

// Marshal returns a container's plain bytes: what a save holds under its layers, and what is synced.
func Marshal(c *Container, format Format) ([]byte, error) {
	if max(len(c.Objects), len(c.Spawns), len(c.Destroyed)) > maxList { // it could not be read again
		return nil, errLongList
	}
	doc := &document{layoutVersion, *c}
	if format == JSON {
		return json.Marshal(doc, jsonOptions)
	}
	mode, err := cborWriter()
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString(cborMagic)
	err = mode.NewEncoder(out).Encode(doc)
	return out.Bytes(), err
}

// Unmarshal is the inverse of Marshal, for either format.
func Unmarshal(plain []byte) (*Container, error) {
	var doc document
	err := doc.read(plain)
	switch {
	case doc.Layout > layoutVersion:
		return nil, fmt.Errorf("%w (container %d); upgrade", ErrNewer, doc.Layout)
	case err == nil && doc.Layout != layoutVersion:
		err = errors.New("it is not a pipeline save")
	case err == nil:
		err = doc.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return &doc.Container, nil
}

func (d *document) read(plain []byte) error {
	if item, ok := bytes.CutPrefix(plain, []byte(cborMagic)); ok {
		mode, err := cborReader()
		if err != nil {
			return err
		}
		return mode.Unmarshal(item, d)
	}
	text := transform.NewReader(bytes.NewReader(plain), unicode.BOMOverride(transform.Nop))
	return json.UnmarshalRead(text, d, jsonOptions)
}

// check finds what would make a restore fail part of the way.
func (c *Container) check() error {
	if !(math.Abs(c.PlaytimeSeconds) <= time.Duration(math.MaxInt64).Seconds()) { // so NaN fails too
		return fmt.Errorf("%v seconds is no playtime", c.PlaytimeSeconds)
	}
	seen := make(map[string]bool, len(c.Spawns))
	for i := range c.Spawns {
		guid := c.Spawns[i].GUID
		if guid == "" || seen[guid] {
			return fmt.Errorf("spawn %d has the GUID %q, which is empty or taken", i, guid)
		}
		seen[guid] = true
	}
	return nil
}
