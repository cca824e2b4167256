package bundle

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/slot"
	"savescope/engine/tree"
)

// states are those that a bundle's slots and sets can have. The others are about peers, or about a moment.
var states = []api.State{api.Local, api.Damaged, api.Conflict, api.Missing}

// indexReader checks each record of an index, and adds it to a Bundle.
type indexReader struct {
	bundle   *Bundle
	contents *contents
	history  *api.History // That of the last slot or set.
	total    int64        // The sum of the sizes of the versions that have a content.
}

func (r *indexReader) read(entry *zip.File) (err error) {
	if entry == nil {
		return errors.New("it has no index")
	}
	// Package zip refuses an entry that is longer than it says.
	if entry.UncompressedSize64 > min(maxIndex, indexAllowance+indexExpansion*entry.CompressedSize64) {
		return fmt.Errorf("its index is past the limit of %d MiB, or of %d times its compressed size",
			maxIndex>>20, indexExpansion)
	}
	in, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for number := 1; lines.Scan(); number++ {
		if number > maxRecords {
			return fmt.Errorf("its index is past the limit of %d records", maxRecords)
		}
		if err := r.addLine(lines.Bytes()); err != nil {
			return fmt.Errorf("line %d of its index: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("its index: %w", err)
	}
	return r.finish()
}

func (r *indexReader) addLine(line []byte) error {
	var next record
	if err := json.Unmarshal(line, &next); err != nil {
		return err
	}
	switch {
	case next.Content != nil:
		return r.contents.add(*next.Content)
	case next.Slot != nil:
		return r.addSlot(*next.Slot)
	case next.Set != nil:
		return r.addSet(*next.Set)
	case next.Version != nil:
		return r.addVersion(*next.Version)
	case next.Change != nil:
		return r.addChange(*next.Change)
	case next.Pin != nil:
		return r.addPin(*next.Pin)
	case next.Mute != "":
		return r.addMute(next.Mute)
	}
	return errors.New("it is no record of this format")
}

func (r *indexReader) addMute(field string) error {
	settings := &r.bundle.config
	if len(settings.Mute) == maxSettings || len(field) > maxText {
		return errors.New("the muted fields are past their limit")
	}
	settings.Mute = append(settings.Mute, field)
	return nil
}

func (r *indexReader) addPin(pin pinRecord) error {
	settings := &r.bundle.config
	if len(settings.Pins) == maxSettings || len(pin.Field) > maxText {
		return errors.New("the pins are past their limit")
	}
	if _, err := tree.ParseField(pin.Field); err != nil {
		return err
	}
	settings.Pins = append(settings.Pins, config.Pin(pin))
	return checkName(pin.Slot)
}

func checkName(name string) error {
	if err := slot.CheckName(name); err != nil {
		return fmt.Errorf("%.80q: %w", name, err)
	}
	return nil
}

// isHidden reports whether a name is that of a dot-file, or lies in a dot-directory. A set has no such file, since
// its export writes files under the names that the bundle gives.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/.") }

func (r *indexReader) addSlot(s slotRecord) error {
	b := r.bundle
	switch err := checkName(s.Name); {
	case err != nil:
		return err
	case len(b.slots) == maxSlots:
		return fmt.Errorf("it is past the limit of %d slots", maxSlots)
	case b.slotNamed(s.Name) != nil:
		return fmt.Errorf("two slots are named %s", s.Name)
	case !slices.Contains(states, s.State) || len(s.Flag) > maxText:
		return fmt.Errorf("%s has a state that is not allowed", s.Name)
	case s.Set != "" && isHidden(s.Name):
		return fmt.Errorf("a set has the hidden file %s", s.Name)
	}
	r.history = &b.addSlot(s).history
	return nil
}

func (r *indexReader) addSet(s setRecord) error {
	b := r.bundle
	switch err := checkName(strings.TrimSuffix(s.Name, api.SetSuffix)); {
	case err != nil:
		return err
	case len(b.sets) == maxSlots:
		return fmt.Errorf("it is past the limit of %d sets", maxSlots)
	case b.setsByName[slot.Fold(s.Name)] != nil:
		return fmt.Errorf("two sets are named %s", s.Name)
	case !slices.Contains(states, s.State) || len(s.Why) > maxText:
		return fmt.Errorf("%s has a state that is not allowed", s.Name)
	}
	set := &storedSet{setRecord: s, history: api.History{Slot: s.Name, Set: s.Name}}
	b.sets = append(b.sets, set)
	b.setsByName[slot.Fold(s.Name)] = set
	r.history = &set.history
	return nil
}

func (r *indexReader) addVersion(v versionRecord) error {
	if r.history == nil {
		return errors.New("a version belongs to no slot")
	}
	versions := r.history.Versions
	isLong := func(text string) bool { return len(text) > maxText }
	place, isStored := r.contents.byHash[v.SHA256]
	switch {
	case v.Number < 1 || len(versions) > 0 && v.Number <= versions[len(versions)-1].Version:
		return errors.New("the versions are out of order")
	case v.Size < 0 || v.DeltaBytes < 0 || v.Machine < 0:
		return errors.New("a version has a negative number")
	case isStored && !r.history.IsSet() && v.Size != r.contents.list[place].Size:
		return errors.New("a version has another size than its content")
	case isLong(v.Label) || isLong(v.Cause) || len(v.Alerts) > maxAlerts || slices.ContainsFunc(v.Alerts, isLong):
		return errors.New("a version's texts are past their limit")
	}
	if isStored && !r.history.IsSet() {
		r.total += v.Size
	}
	r.history.Versions = append(versions, v.describe())
	return nil
}

func (v versionRecord) describe() api.Version {
	origin, id := "(unknown)", ""
	if v.Machine > 0 {
		origin = fmt.Sprint("machine-", v.Machine)
		id = origin
	}
	return api.Version{
		Version: v.Number, SHA256: v.SHA256, Size: v.Size, DeltaBytes: v.DeltaBytes, Origin: origin, OriginID: id,
		Time: timeOf(v.Time), Saved: timeOf(v.Saved), Recorded: timeOf(v.Recorded),
		Label: v.Label, Alerts: v.Alerts, Cause: v.Cause, Overwrote: v.Overwrote, Kept: v.Kept,
		Damaged: v.Damaged, Deleted: v.Deleted, InSlot: v.InSlot, Backup: v.Backup, Conflict: v.Conflict,
		Ancestor: v.Ancestor, Current: v.Current, Unsent: v.Unsent, Written: v.Written,
	}
}

func (r *indexReader) addChange(c changeRecord) error {
	if r.history == nil || !r.history.IsSet() || len(r.history.Versions) == 0 {
		return errors.New("a change belongs to no save of a set")
	}
	member := r.bundle.slotNamed(c.Slot)
	if member == nil || member.Set != r.history.Slot {
		return fmt.Errorf("%.80q is no file of %s", c.Slot, r.history.Slot)
	}
	v, found := member.version(c.Version)
	if !found || c.Op != api.FileAdded && c.Op != api.FileChanged && c.Op != api.FileRemoved {
		return fmt.Errorf("a save of %s has a change that %s does not", r.history.Slot, member.Name)
	}
	save := &r.history.Versions[len(r.history.Versions)-1]
	save.Files = append(save.Files, api.SetFile{
		Name: member.Name, Op: c.Op, Version: v.Version, Before: c.Before,
		Size: v.Size, SHA256: v.SHA256, Saved: v.Time, Damaged: v.Damaged,
	})
	return nil
}

// finish checks what no single record can show, and gives each set its files.
func (r *indexReader) finish() error {
	b := r.bundle
	if len(b.slots) == 0 {
		return errors.New("it has no slots")
	}
	slices.SortFunc(b.slots, func(x, y *storedSlot) int { return strings.Compare(x.Name, y.Name) })
	for _, s := range b.slots {
		if len(s.history.Versions) == 0 {
			return fmt.Errorf("%s has no versions", s.Name)
		}
		if s.Set == "" {
			continue
		}
		set := b.setsByName[slot.Fold(s.Set)]
		if set == nil || set.Name != s.Set || s.history.IsSet() {
			return fmt.Errorf("the set of %s is missing", s.Name)
		}
		set.members = append(set.members, s)
	}
	for _, set := range b.sets {
		if len(set.members) == 0 || len(set.history.Versions) == 0 {
			return fmt.Errorf("the set %s is empty", set.Name)
		}
	}
	return nil
}
