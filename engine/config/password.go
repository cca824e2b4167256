package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxPassword = 4 << 10

// ReadPassword returns the first line of a file.
func ReadPassword(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("read the password: %w", err)
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxPassword), unicode.BOMOverride(transform.Nop)))
	if err = errors.Join(err, f.Close()); err != nil {
		return "", fmt.Errorf("read the password: %w", err)
	}
	line, _, _ := strings.Cut(string(text), "\n")
	if line = strings.TrimSuffix(line, "\r"); line == "" {
		return "", fmt.Errorf("read the password: the first line of %s is empty", path)
	}
	return line, nil
}

func checkPasswordFile(path string) error {
	if path != "" && !filepath.IsAbs(path) {
		return errors.New("give the whole path of a file that holds the password")
	}
	return nil
}

// Password returns the password in PasswordFile, or "" if that is not set.
func (c Config) Password() (string, error) {
	if c.PasswordFile == "" {
		return "", nil
	}
	password, err := ReadPassword(c.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("%w; correct the setting password_file", err)
	}
	return password, nil
}
