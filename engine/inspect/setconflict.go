package inspect

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/replica"
)

// SetConflict is a set, and one other side of its conflict.
type SetConflict struct {
	Set   api.SetStatus
	Side  api.SetSide
	Files []SideFile // those in which the sides differ

	slots  map[string]api.SlotStatus
	reader Reader
}

// SideFile is a file in which two sides differ.
type SideFile struct {
	api.SideFile
	// One of these is set for a file that both sides have, unless there are too many.
	Conflict *Conflict
	Problem  error
}

// NeedsMerge reports whether both sides have changed the file, and both still have it.
func (f SideFile) NeedsMerge() bool { return f.ChangedBy == api.ByBoth && f.onBothSides() }

func (f SideFile) onBothSides() bool { return !f.Ours.IsZero() && !f.Theirs.IsZero() }

// Set returns the status of one set.
func (r Reader) Set(name string) (api.SetStatus, error) {
	status, err := r.Node.Status(name)
	if err != nil {
		return api.SetStatus{}, err
	}
	if name, found := SetIn(status, name); found {
		i := slices.IndexFunc(status.Sets, func(s api.SetStatus) bool { return s.Name == name })
		return status.Sets[i], nil
	}
	return api.SetStatus{}, fmt.Errorf("there is no set %s", name)
}

// SetConflict opens the first files in which a set differs from one of its rivals.
func (r Reader) SetConflict(set api.SetStatus, side api.SetSide) (*SetConflict, error) {
	status, err := r.Node.Status(set.Name)
	if err != nil {
		return nil, err
	}
	c := &SetConflict{Set: set, Side: side, slots: map[string]api.SlotStatus{}, reader: r}
	for _, s := range status.Slots {
		c.slots[s.Name] = s
	}
	var budget previewBudget
	for _, differing := range side.Files {
		f := SideFile{SideFile: differing}
		if f.onBothSides() && budget.take(c.slots[f.Name].Size) {
			f.Conflict, f.Problem = c.open(f)
		}
		c.Files = append(c.Files, f)
	}
	return c, nil
}

func (c *SetConflict) open(f SideFile) (*Conflict, error) {
	s := c.slots[f.Name]
	if !f.NeedsMerge() || len(c.Set.Rivals) > 1 { // History marks the ancestor of only the first rival.
		comparison, err := c.reader.Replacing(s.Version, api.Source{Slot: f.Name, Version: f.Theirs.String()})
		if err != nil {
			return nil, err
		}
		comparison.After.Name = f.Name + "@" + f.Theirs.Short()
		return &Conflict{Comparison: comparison}, nil
	}
	s.Rivals = []api.Rival{{SHA256: f.Theirs}}
	conflict, _, err := c.reader.Conflict(s, s.Rivals[0])
	if err != nil {
		return nil, err
	}
	return &conflict, nil
}

// SetMerge is what ends a set's conflict with the changes of both sides.
type SetMerge struct {
	Requests  []api.ResolveRequest       // for the set, and then for sidecars that are not in it
	Checksums map[string]checksum.Report // by slot, for those that have something to say
}

// Merge joins the fields of each file that both sides have changed, or says why it cannot. The node takes each other
// file from the side that changed it. Merge also takes the fields that it recomputes out of the Files' conflicts.
func (c *SetConflict) Merge(force bool) (SetMerge, error) {
	switch {
	case c.Set.Database:
		return SetMerge{}, errors.New("the files of two LevelDB databases cannot be merged")
	case len(c.Set.Rivals) > 1:
		return SetMerge{}, fmt.Errorf("%d other saves are in the conflict, and a merge joins two", len(c.Set.Rivals))
	}
	m := SetMerge{
		Requests:  []api.ResolveRequest{{Slot: c.Set.Name, Keep: replica.Merge}},
		Checksums: map[string]checksum.Report{},
	}
	for _, f := range c.Files {
		isItsSave := func(save SideFile) bool { return save.NeedsMerge() && checksum.IsSidecar(f.Name, save.Name) }
		if !f.NeedsMerge() || slices.ContainsFunc(c.Files, isItsSave) { // A sidecar is merged with its save.
			continue
		}
		if err := c.mergeFile(&m, f, force); err != nil {
			return SetMerge{}, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return m, nil
}

func (c *SetConflict) mergeFile(m *SetMerge, f SideFile, force bool) (err error) {
	if f.Conflict == nil {
		if f.Conflict, err = c.open(f); err != nil {
			return err
		}
	}
	merged, err := f.Conflict.Merge(force)
	if err != nil {
		return err
	}
	*f.Conflict = f.Conflict.Without(merged.Report)
	if len(merged.Notes()) > 0 {
		m.Checksums[f.Name] = merged.Report
	}
	for _, req := range merged.Requests {
		if err := c.addRequest(m, req); err != nil {
			return err
		}
	}
	return nil
}

// addRequest makes the request for one file a part of the set's.
func (c *SetConflict) addRequest(m *SetMerge, req api.ResolveRequest) (err error) {
	s := c.slots[req.Slot]
	if s.Set != c.Set.Name {
		m.Requests = append(m.Requests, req)
		return nil
	}
	i := slices.IndexFunc(c.Files, func(f SideFile) bool { return f.Name == req.Slot })
	if i < 0 && req.Merged != nil {
		return fmt.Errorf("its checksum is in %s, which does not have the same two sides", req.Slot)
	}
	if i < 0 || req.Merged == nil && !c.Files[i].NeedsMerge() {
		return nil
	}
	file := api.MergedFile{FileContent: api.FileContent{Name: s.Name}, Ours: c.Files[i].Ours, Theirs: c.Files[i].Theirs}
	if req.Merged != nil {
		file.Data = req.Merged.Data
	} else { // It is a sidecar that stays as it is here.
		file.Data, err = c.reader.Node.Content(Version(s.Name, s.Version))
	}
	m.Requests[0].MergedFiles = append(m.Requests[0].MergedFiles, file)
	return err
}
