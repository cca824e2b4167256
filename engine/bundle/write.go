package bundle

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"savescope/engine/api"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/inspect"
)

// Report says what has gone into a bundle.
type Report struct {
	Slots    int          `json:"slots"`
	Versions int          `json:"versions"`
	Bytes    int64        `json:"bytes"`
	Unread   []Unreadable `json:"unreadable"` // The bundle lists these versions, without their bytes.
}

// Unreadable is a version that the node could not give.
type Unreadable struct {
	Slot    string `json:"slot"`
	Version int    `json:"version"`
	Cause   string `json:"cause"`
}

// Writer makes a bundle of a node's slots.
type Writer struct {
	Node     inspect.Node
	Choice   *Choice
	Progress func(versions int) // If set, it is told after each version how many are done.
}

// writing is the state of one Writer.Write.
type writing struct {
	Writer
	report   Report
	records  []record
	stored   map[envelope.Hash]bool
	machines map[string]int // By their ids.
	censor   censor
	slots    []chosenSlot // As the censor has left them.

	last  []byte // The slot's last stored content, from which the next delta starts.
	depth int    // The number of deltas since a whole content.
}

// Write writes the bundle from start to end. It stops early if the context is done.
func (w Writer) Write(ctx context.Context, out io.Writer) (Report, error) {
	work := &writing{
		Writer: w, stored: map[envelope.Hash]bool{}, machines: map[string]int{w.Choice.nodeID: 1},
	}
	work.censor = censor{
		config: w.Choice.config, fetch: work.fetch, views: map[envelope.Hash]view{}, shown: map[setText]string{},
	}
	counted := &countingWriter{out: out}
	archive := zip.NewWriter(counted)
	now := time.Now().UTC() // A zip file would otherwise show the time zone.
	for _, entry := range []struct {
		name   string
		method uint16
		write  func(io.Writer) error
	}{
		{markEntry, zip.Store, func(out io.Writer) error { return writeLine(out, mark{Format, now.UnixMicro()}) }},
		{contentsEntry, zip.Store, func(out io.Writer) error { return work.writeContents(ctx, out) }},
		{indexEntry, zip.Deflate, work.writeIndex},
	} {
		out, err := archive.CreateHeader(&zip.FileHeader{Name: entry.name, Method: entry.method, Modified: now})
		if err != nil {
			return Report{}, err
		}
		if err := entry.write(out); err != nil {
			return Report{}, err
		}
	}
	err := archive.Close()
	work.report.Bytes = counted.bytes
	return work.report, err
}

type countingWriter struct {
	out   io.Writer
	bytes int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.out.Write(p)
	c.bytes += int64(n)
	return n, err
}

func writeLine[T mark | record](out io.Writer, value T) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = out.Write(append(line, '\n'))
	return err
}

func (w *writing) writeContents(ctx context.Context, out io.Writer) error {
	for _, s := range w.Choice.slots {
		w.last = nil
		for _, v := range s.versions {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if !v.Deleted {
				if err := w.addVersion(out, s, v); err != nil {
					return err
				}
			}
			w.report.Versions++
			if w.Progress != nil {
				w.Progress(w.report.Versions)
			}
		}
		shown, err := w.censor.slot(s)
		if err != nil {
			return err
		}
		w.slots = append(w.slots, shown)
		w.report.Slots++
	}
	return nil
}

// addVersion stores a version's content, unless the bundle has it already or the node cannot give it.
func (w *writing) addVersion(out io.Writer, s chosenSlot, v api.Version) error {
	if w.stored[v.SHA256] {
		return nil
	}
	data, err := w.fetch(s.Name, v)
	if errors.Is(err, api.ErrClosed) || errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		w.report.Unread = append(w.report.Unread, Unreadable{s.Name, v.Version, err.Error()})
		return nil //nolint:nilerr // The report has it, and the other versions still go in.
	}
	return w.store(out, v.SHA256, data)
}

func (w *writing) fetch(slot string, v api.Version) ([]byte, error) {
	if v.Size > maxContentSize {
		return nil, fmt.Errorf("it is past a bundle's limit of %d MiB", maxContentSize>>20)
	}
	data, err := w.Node.Content(inspect.Version(slot, v.Version))
	if err == nil && envelope.Sum(data) != v.SHA256 {
		err = errors.New("it does not match its hash")
	}
	return data, err
}

func (w *writing) store(out io.Writer, hash envelope.Hash, data []byte) error {
	var encoded []byte
	isDelta := false
	if w.last != nil && w.depth < maxChain {
		encoded, isDelta = delta.CopyInsert{}.Diff(w.last, data)
		isDelta = isDelta && delta.Worthwhile(len(encoded), data)
	}
	w.depth++
	if !isDelta {
		encoded, w.depth = delta.Compress(data), 0
	}
	w.last, w.stored[hash] = data, true
	content := &contentRecord{SHA256: hash, Size: int64(len(data)), Stored: int64(len(encoded)), Delta: isDelta}
	w.records = append(w.records, record{Content: content})
	_, err := out.Write(encoded)
	return err
}

func (w *writing) writeIndex(out io.Writer) error {
	w.addSettings()
	for _, s := range w.slots {
		s.Flag = clip(s.Flag)
		w.records = append(w.records, record{Slot: &s.slotRecord})
		w.addVersions(s.versions)
	}
	for _, s := range w.Choice.sets {
		set := &setRecord{Name: s.Name, State: stateOf(s.State), Why: clip(s.Why), Database: s.Database}
		w.records = append(w.records, record{Set: set})
		w.addVersions(w.censor.set(s))
	}
	for _, r := range w.records {
		if err := writeLine(out, r); err != nil {
			return err
		}
	}
	return nil
}

// addSettings adds the only settings that a bundle has. They change what is shown, and nothing else.
func (w *writing) addSettings() {
	cfg := w.Choice.config
	for _, field := range cfg.Mute[:min(len(cfg.Mute), maxSettings)] {
		if field != "" && len(field) <= maxText {
			w.records = append(w.records, record{Mute: field})
		}
	}
	slots := w.Choice.Slots()
	for _, pin := range cfg.Pins[:min(len(cfg.Pins), maxSettings)] {
		if len(pin.Field) <= maxText && slices.ContainsFunc(slots, pin.IsOn) {
			w.records = append(w.records, record{Pin: &pinRecord{Slot: pin.Slot, Field: pin.Field}})
		}
	}
}

func (w *writing) addVersions(versions []api.Version) {
	for _, v := range versions {
		r := &versionRecord{
			Number: v.Version, SHA256: v.SHA256, Size: v.Size, DeltaBytes: v.DeltaBytes, Machine: w.machine(v.OriginID),
			Time: v.Time.UnixMicro(), Saved: v.Saved.UnixMicro(), Recorded: v.Recorded.UnixMicro(),
			Label: clip(v.Label), Cause: clip(v.Cause), Overwrote: v.Overwrote, Kept: v.Kept,
			Damaged: v.Damaged, Deleted: v.Deleted, InSlot: v.InSlot, Backup: v.Backup, Conflict: v.Conflict,
			Ancestor: v.Ancestor, Current: v.Current, Unsent: v.Unsent, Written: v.Written,
		}
		for _, alert := range v.Alerts[:min(len(v.Alerts), maxAlerts)] {
			r.Alerts = append(r.Alerts, clip(alert))
		}
		r.Alerts = slices.Compact(r.Alerts)
		w.records = append(w.records, record{Version: r})
		for _, f := range v.Files {
			change := &changeRecord{Slot: f.Name, Op: f.Op, Version: f.Version, Before: f.Before}
			w.records = append(w.records, record{Change: change})
		}
	}
}

// machine gives each node a number, which tells versions' origins apart and says nothing of who they are.
func (w *writing) machine(id string) int {
	if id == "" {
		return 0
	}
	if w.machines[id] == 0 {
		w.machines[id] = len(w.machines) + 1
	}
	return w.machines[id]
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "") }
