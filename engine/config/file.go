package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/durable"
	"savescope/engine/internal/tomledit"
	"savescope/engine/replica"
)

const (
	// copySuffix names the copy of the last toml that was in force.
	copySuffix = ".last"
	byteOrder  = "\ufeff"
	newConfig  = "# The settings that differ from the defaults. \"savescope config DIR\" lists them all.\n\n"
)

// File is a toml as it was read.
type File struct {
	Path     string
	Config   Config
	text     string            // "" if there is nothing to read
	mark     string            // the byte order mark that came before the text, if any
	encoding encoding.Encoding // of the mark and the text
	Blank    string            // "missing" or "empty", if toml itself is
	Loss     string            // the same, if settings would be lost by that; the text is then the copy's
	hasCopy  bool              // it is blank, and a copy was found
}

func readConfigAt(path string) (File, error) {
	file := File{Path: path, Config: Default(), encoding: encoding.Nop}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		file.Blank = "missing"
		return file, nil
	} else if err != nil {
		return file, err
	}
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) {
		file.encoding = textunicode.UTF16(textunicode.LittleEndian, textunicode.IgnoreBOM)
	} else if bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		file.encoding = textunicode.UTF16(textunicode.BigEndian, textunicode.IgnoreBOM)
	}
	if data, err = file.encoding.NewDecoder().Bytes(data); err != nil {
		return file, fmt.Errorf("read %s: %w", path, err)
	}
	text, marked := strings.CutPrefix(string(data), byteOrder)
	if marked {
		file.mark = byteOrder
	}
	if strings.TrimFunc(text, func(r rune) bool { return r == 0 || unicode.IsSpace(r) }) == "" {
		file.Blank = "empty"
		return file, nil
	}
	file.text = text
	if file.Config, err = parseConfig(text); err != nil {
		// Not wrapped: a SettingError would say that the command line was wrong.
		const advice = "correct that file, or upgrade savescope if a newer one wrote it"
		return file, fmt.Errorf("%s: %s; %s", path, err.Error(), advice)
	}
	return file, nil
}

func (f File) LossWarning() string {
	if f.Loss == "" {
		return ""
	}
	name := filepath.Base(f.Path)
	return fmt.Sprintf("%s is %s, so the last settings stay in force (mode %s, peers: %d); to get the file back, "+
		"change any setting or copy %s over it", name, f.Loss, f.Config.Mode, len(f.Config.Peers), f.Path+copySuffix)
}

// CheckNoPeerIsLost refuses a blank toml that has no copy, on a node whose history knows of peers.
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
		names, ids = append(names, p.Name), append(ids, p.ID)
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
// A deleted line is enough for that, and nobody has been asked.
func (f File) CheckStillCollects(wanted Config) error {
	const collect = string(replica.Collect)
	if f.Config.Mode == collect || wanted.Mode == collect || len(wanted.Peers) == 0 {
		return nil
	}
	last, err := readConfigAt(f.Path + copySuffix)
	if err != nil || last.Config.Mode != collect || len(last.Config.Peers) == 0 {
		return nil //nolint:nilerr // a copy that cannot be read is written again once these settings are in force
	}
	return fmt.Errorf(`%s no longer has mode = "collect", so testers could get each other's saves; put that line back. `+
		`To change the mode, then run "savescope config DIR mode %s --yes"`, f.Path, f.Config.Mode)
}

// linkTarget returns the file that a path leads to, so that writing it keeps a link. It may not exist yet.
func linkTarget(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return target
}

func (f File) encode() ([]byte, error) {
	return f.encoding.NewEncoder().Bytes([]byte(f.mark + f.text))
}

// editConfig turns the text of one Config into that of another, and reads it back.
func editConfig(text string, from, to Config) (string, error) {
	doc := tomledit.Parse(text)
	for _, k := range to.Differences(from) {
		switch k.shape {
		case quoted:
			doc.Set(k.Name, inlineTOML(k.Get(to)))
		case bare:
			doc.Set(k.Name, k.Get(to))
		case texts:
			doc.SetList(k.Name, quoteEach(k.Items(from)), quoteEach(k.Items(to)))
		case tables:
			doc.SetList(k.Name, k.Items(from), k.Items(to))
		}
	}
	text, err := doc.Text()
	if err != nil {
		return "", err
	}
	read, err := parseConfig(text)
	if err != nil {
		return "", errors.New(err.Error())
	}
	if wrong := read.Differences(to); len(wrong) > 0 {
		return "", fmt.Errorf("%s would not read back as it was given", wrong[0].Name)
	}
	return text, nil
}

func quoteEach(texts []string) []string {
	for i, text := range texts {
		texts[i] = inlineTOML(text)
	}
	return texts
}

// KeepCopy puts the file's content where it is found if toml is emptied or deleted.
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
