package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"savescope/ui/internal/words"
)

// A search that takes less time than these shows no progress.
const (
	terminalProgress = 400 * time.Millisecond
	loggedProgress   = 2 * time.Second
)

// searchMeter shows how far a search has come: on a terminal in a line that it writes over, and else now and then.
type searchMeter struct {
	log         *printer
	onTerminal  bool
	since       time.Time // the start or, in a log, the last line
	done, total int
	width       int // of the line on the terminal, or 0
}

func newSearchMeter(log *printer) *searchMeter {
	return &searchMeter{log: log, onTerminal: term.IsTerminal(int(log.file.Fd())), since: time.Now()}
}

func (m *searchMeter) count() string {
	return fmt.Sprintf("%s of %s", humanize.Comma(int64(m.done)), words.Count(m.total, "version"))
}

func (m *searchMeter) show(done, total int) {
	m.done, m.total = done, total
	text := "searched " + m.count()
	switch waited := time.Since(m.since); {
	case m.onTerminal && waited > terminalProgress:
		m.log.write("\r" + text)
		m.width = len(text)
	case !m.onTerminal && waited > loggedProgress:
		m.log.line("%s", text)
		m.since = time.Now()
	}
}

// clear makes room for other output.
func (m *searchMeter) clear() {
	if m.width > 0 {
		m.log.write("\r" + strings.Repeat(" ", m.width) + "\r")
		m.width = 0
	}
}
