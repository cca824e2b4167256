package engine

import (
	"errors"

	"savescope/engine/internal/logfile"
	"savescope/engine/slot"
)

var errLog = errors.New("it is left out as a log, being plain text in no save format; the include setting changes that")

// isLog reports whether content under this slot's name is left out as a log.
func (h *held) isLog(data []byte) bool {
	return h.setup.filter.MayBeLog(h.name) && logfile.Is(data, h.setup.layers, h.record.Good.Kind)
}

// skipLongLog returns errLog for a file whose start shows it to be a log, which spares reading the rest.
func (h *held) skipLongLog() error {
	if h.record.Last > 0 && h.n.roster.leftOut.why(h.path) == "" || !h.setup.filter.MayBeLog(h.name) {
		return nil
	}
	start, err := h.folder.ReadStart(h.path, logfile.StartLen)
	if err == nil && start.Stamp.Size > logfile.StartLen && logfile.StartsAsLog(start.Data) {
		return h.leaveOutLog(start)
	}
	return nil // reading the whole file meets any error again
}

func (h *held) leaveOutLog(file slot.File) error {
	h.n.roster.leftOut.addLog(h.path, file.Stamp)
	return errLog
}
