package themes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Names lists the built-in themes, for a person.
const Names = "default, dark, light, high-contrast"

var builtIn = map[string]func() Theme{"default": Default, "dark": Dark, "light": Light, "high-contrast": HighContrast}

// Choose returns a built-in theme or the one in a file, and with no name that of $SAVESCOPE_THEME.
// It draws in ASCII if that is asked for, or if the locale needs it.
func Choose(name string, ascii bool) (Theme, error) {
	theme, err := load(cmp.Or(name, os.Getenv("SAVESCOPE_THEME"), "default"))
	switch {
	case err != nil && name == "":
		return theme, fmt.Errorf("$SAVESCOPE_THEME: %w", err)
	case lacksUTF8(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"))):
		theme = theme.In(OnlyASCII)
	case ascii:
		theme = theme.In(ASCIISymbols)
	}
	return theme, err
}

// lacksUTF8 is false for a locale that names no charset, such as C: SSH and containers leave that on terminals of every
// kind.
func lacksUTF8(locale string) bool {
	locale, _, _ = strings.Cut(locale, "@")
	_, charset, _ := strings.Cut(locale, ".")
	return charset != "" && !strings.EqualFold(strings.ReplaceAll(charset, "-", ""), "utf8")
}

func load(name string) (Theme, error) {
	if theme, ok := builtIn[name]; ok {
		return theme(), nil
	}
	text, err := os.ReadFile(name)
	if err == nil { // Windows editors write a byte order mark, or UTF-16
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Theme{}, fmt.Errorf("there is no theme or file %q; the themes are %s", name, Names)
	} else if err != nil {
		return Theme{}, fmt.Errorf("theme: %w", err)
	}
	theme, err := parse(text)
	if err != nil {
		return Theme{}, fmt.Errorf("theme %s: %w", name, err)
	}
	return theme, nil
}

var roleNames = [Roles]string{"plain", "strong", "faint", "accent", "good", "warn", "bad", "text", "number", "word"}

// parse returns the default theme with the styles that a file sets.
func parse(text []byte) (Theme, error) {
	theme := Default()
	s := &theme.Styles
	file := struct{ Plain, Strong, Faint, Accent, Good, Warn, Bad, Text, Number, Word *Style }{
		&s[Plain], &s[Strong], &s[Faint], &s[Accent], &s[Good], &s[Warn], &s[Bad], &s[Text], &s[Number], &s[Word],
	}
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file)
	shape := "each of " + strings.Join(roleNames[:], ", ") +
		` is a table such as {color = "#ff8800", bold = true, faint = false}`
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		row, _ := unknown.Errors[0].Position()
		return theme, fmt.Errorf("line %d: there is no key %s; %s", row,
			strings.Join(unknown.Errors[0].Key(), "."), shape)
	} else if wrong, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := wrong.Position()
		what, _, _ := strings.Cut(strings.TrimPrefix(wrong.Error(), "toml: "), " into ") // the rest names Go types
		return theme, fmt.Errorf("line %d: %s; %s", row, what, shape)
	} else if err != nil {
		return theme, fmt.Errorf("%w; %s", err, shape)
	}
	for role, style := range s {
		_, err := strconv.ParseUint(style.Color, 10, 8)
		if err != nil && style.Color != "" && !hexColor.MatchString(style.Color) {
			return theme, fmt.Errorf(`%s.color is %q; write "#rrggbb", or a number from "0" to "255"`,
				roleNames[role], style.Color)
		}
	}
	return theme, nil
}

var hexColor = regexp.MustCompile(`^#[0-9a-fA-F]{6}$`)
