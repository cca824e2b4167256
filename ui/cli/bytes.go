package cli

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"savescope/ui/internal/look"
	"savescope/ui/internal/words"
)

// dumpedBytes is how many bytes a hex dump shows, which is about five times that in text.
const dumpedBytes = 64 << 10

// byteBound keeps a command from printing hundreds of megabytes of opaque bytes, unless it is asked to.
type byteBound struct {
	all      bool
	abridger look.Abridger
}

func allBytesFlag(c *cobra.Command) *byteBound {
	b := &byteBound{}
	c.Flags().BoolVar(&b.all, "all-bytes", false, "print opaque bytes in full, however many there are")
	return b
}

// forJSON returns the Abridger for a look.Plain.
func (b *byteBound) forJSON() *look.Abridger {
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
