package config

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"savescope/engine/durable"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
)

// copySuffix ends the name of the copy of the last config.toml that was in force.
const copySuffix = ".last"

// KeepCopy puts the file's content where it is found if config.toml is emptied or deleted.
func (f File) KeepCopy() error {
	if f.Blank != "" {
		return nil
	}
	path := f.Path + copySuffix
	data, err := f.encode()
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return durable.Tidy(path)
	}
	if err := durable.WriteFile(path, data); err != nil {
		return fmt.Errorf("keep a copy of the config: %w", err)
	}
	return nil
}

// LossWarning says that config.toml is missing or empty, and how to get it back. It returns "" if nothing is lost.
func (f File) LossWarning() string {
	if f.Loss == "" {
		return ""
	}
	name := filepath.Base(f.Path)
	return fmt.Sprintf("%s is %s, so the last settings stay in force (mode %s, peers: %d); to get the file back, "+
		"change any setting or copy %s over it", name, f.Loss, f.Config.Mode, len(f.Config.Peers), f.Path+copySuffix)
}

// CheckNoPeerIsLost refuses a blank config.toml that has no copy, on a node whose history lists peers.
func (f File) CheckNoPeerIsLost(known []history.Peer, trusted []envelope.Peer) error {
	if f.Blank == "" || f.hasCopy {
		return nil
	}
	var names, ids []string
	mode := ""
	for _, p := range known {
		if p.Removed || slices.ContainsFunc(trusted, func(t envelope.Peer) bool { return t.ID == p.ID }) {
			continue
		}
		names = append(names, p.Name)
		ids = append(ids, p.ID)
		if p.Dir != "" {
			mode = ` and mode = "collect"`
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return fmt.Errorf("%s is %s, but this node was paired with %s; put the file back, or write peers = %s%s in it "+
		"(peers = [] goes on without them)", f.Path, f.Blank, strings.Join(names, ", "), FormatList(ids), mode)
}

// CheckStillCollects refuses an edit that takes a collector out of that mode while it keeps its testers.
// Deleting one line by mistake is enough for that, and an edit of the file asks for no confirmation.
func (f File) CheckStillCollects(wanted Config) error {
	const collect = string(replica.Collect)
	if f.Config.Mode == collect || wanted.Mode == collect || len(wanted.Peers) == 0 {
		return nil
	}
	last, err := readConfigAt(f.Path + copySuffix)
	if err != nil || last.Config.Mode != collect || len(last.Config.Peers) == 0 {
		return nil //nolint:nilerr // a copy that cannot be read is written again once these settings are in force
	}
	return fmt.Errorf(`%s no longer has mode = "collect", so testers could get each other's saves; `+
		`put that line back. To change the mode, then run "savescope config DIR mode %s --yes"`, f.Path, f.Config.Mode)
}
