package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// formatVersion names the layout of the buckets and of everything in them.
const formatVersion = 1

var errNewer = errors.New("a newer savescope wrote it")

// CheckFormat refuses a history that a newer release wrote, and writes nothing, which bbolt does not promise of Open.
// Whatever else may be wrong with it is for Open to report or mend.
func CheckFormat(dir string) error {
	path := filepath.Join(dir, indexFile)
	if err := checkFormat(path); errors.Is(err, errNewer) {
		return fmt.Errorf("open %s: %w", path, err)
	}
	return nil
}

// checkFormat takes no lock. Pages that change under it look damaged, which says nothing about the format.
func checkFormat(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	pages, err := readPageFile(file)
	if err == nil {
		_, err = readHead(pages)
	}
	return errors.Join(err, file.Close())
}

// head is what an index says of itself.
type head struct {
	identity identity
	empty    bool // it has no buckets
	fault    string
}

// readHead fails for a format that is not ours.
func readHead(pages pageFile) (h head, err error) {
	if version, ok := pages.otherBoltVersion(); ok {
		return h, fmt.Errorf("%w (bbolt's version %d); upgrade savescope", errNewer, version)
	}
	w := walk{pageFile: pages, only: metaBucket}
	format := 0
	w.visit = func(_ string, e element) {
		switch string(e.key) {
		case string(formatKey):
			format, _ = strconv.Atoi(string(e.value)) // anything but a number is damage
		case string(identityKey):
			if decoder.Unmarshal(e.value, &h.identity) != nil {
				w.note("its own description is unreadable")
			}
		}
	}
	w.run()
	if format > formatVersion {
		return h, fmt.Errorf("%w (format %d, and this one reads %d); upgrade savescope", errNewer,
			format, formatVersion)
	}
	h.empty = len(w.buckets) == 0
	if !h.empty && format != formatVersion {
		w.note("it names no format")
	}
	h.fault = w.fault
	return h, nil
}
