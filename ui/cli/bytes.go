package cli

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/ui/internal/words"
)

// dumpedBytes is how many bytes a hex dump shows, which is about five times that in text.
const dumpedBytes = 64 << 10

// outputRoom is how many bytes it may take to print some saves. Every line repeats its path or its indentation, so a
// small file of deeply nested values would otherwise print gigabytes.
func outputRoom(saves ...*inspect.Save) int64 {
	const forAnySave, timesPayload = 32 << 20, 64
	room := int64(forAnySave)
	for _, s := range saves {
		room += timesPayload * s.ContentSize()
	}
	return room
}

// mayIndent reports whether JSON of some inspect.Indentation is indented. If not, it goes on one line.
func mayIndent(indentation int64, saves ...*inspect.Save) bool {
	const spacesPerLevel, mostSpaces = 2, 128 << 20
	return spacesPerLevel*indentation <= min(outputRoom(saves...), mostSpaces)
}

// byteBound keeps a command from printing hundreds of megabytes of opaque bytes, unless it is asked to.
type byteBound struct {
	all      bool
	abridger inspect.Abridger
}

func (b *byteBound) addFlag(c *cobra.Command) {
	c.Flags().BoolVar(&b.all, "all-bytes", false, "print everything, however long: all opaque bytes, and every field")
}

// forJSON returns the Abridger for an inspect.Plain.
func (b *byteBound) forJSON() *inspect.Abridger {
	if b.all {
		return nil
	}
	return &b.abridger
}

// reportJSON says what the JSON has left out, if anything.
func (b *byteBound) reportJSON(log *printer) {
	if b.abridger.LeftOut > 0 {
		log.line(`%s of opaque bytes are left out, where "$bytes" stands; --all-bytes prints them`,
			words.Size(b.abridger.LeftOut))
	}
}

// dump writes a hex dump of some bytes.
func (b *byteBound) dump(out io.Writer, data io.Reader, size int) error {
	shown := size
	if !b.all {
		shown = min(size, dumpedBytes)
	}
	dumper := hex.Dumper(out)
	_, err := io.CopyN(dumper, data, int64(shown))
	err = errors.Join(err, dumper.Close())
	if err == nil && shown < size {
		_, err = fmt.Fprintf(out, "# the other %s are left out; --all-bytes prints them\n", words.Size(size-shown))
	}
	return err
}
