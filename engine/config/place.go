package config

import (
	"fmt"
	"path/filepath"

	"savescope/engine/durable"
)

// Place is where one node's folder and state are.
type Place struct {
	Folder string // absolute, with no links
	State  string
}

// ConfigFile returns the path of the node's config.toml.
func (p Place) ConfigFile() string { return filepath.Join(p.State, "config.toml") }

// LoadConfig reads and checks the node's config.toml. If that has been emptied or deleted, it returns the settings that
// were last in force.
func (p Place) LoadConfig() (Config, error) {
	file, err := p.ReadConfig()
	return file.Config, err
}

// ConfigLoss says that config.toml has been emptied or deleted, and how to get it back; or it returns "".
func (p Place) ConfigLoss() (string, error) {
	file, err := p.ReadConfig()
	return file.LossWarning(), err
}

// ReadConfig is LoadConfig, but returns the whole File.
func (p Place) ReadConfig() (File, error) {
	file, err := readConfigAt(p.ConfigFile())
	if err != nil || file.Blank == "" {
		return file, err
	}
	last, err := readConfigAt(file.Path + copySuffix)
	file.hasCopy = last.Blank == ""
	if err != nil || len(last.Config.Differences(Default())) == 0 {
		return file, err
	}
	last.Path = file.Path
	last.Blank, last.Loss = file.Blank, file.Blank
	last.hasCopy = true
	return last, nil
}

// SaveConfig makes changes to config.toml as it is now. It touches only the settings that get another value.
func (p Place) SaveConfig(changes []Setting) (File, error) {
	file, err := p.ReadConfig()
	if err != nil {
		return file, err
	}
	c, err := file.Config.With(changes...)
	if err != nil {
		return file, err
	}
	if file.Blank == "" && len(c.Differences(file.Config)) == 0 {
		return file, nil
	}
	if file.text == "" {
		file.text = newConfig
	}
	file.text, err = editConfig(file.text, file.Config, c)
	if err != nil {
		return file, fmt.Errorf("change %s: %w; make the change in that file by hand", file.Path, err)
	}
	file.Config = c
	file.Blank, file.Loss = "", ""
	data, err := file.encode()
	if err == nil {
		err = durable.WriteFile(linkTarget(file.Path), data)
	}
	if err != nil {
		return file, fmt.Errorf("save the config: %w", err)
	}
	return file, nil
}

// linkTarget returns the file that a path leads to, so that writing it keeps a link. It may not exist yet.
func linkTarget(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return target
}
