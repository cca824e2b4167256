package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"savescope/engine/config"
	"savescope/engine/format"
	"savescope/engine/layer"
)

// tableIn returns the cells of the first table under a page's heading, without its header.
func tableIn(t *testing.T, page, heading string) (rows [][]string) {
	_, section, _ := strings.Cut(strings.ReplaceAll(readPage(t, page), `\|`, "/"), "# "+heading+"\n")
	table := regexp.MustCompile(`(?m)^\|-.*\n((?:\|.*\n)+)`).FindStringSubmatch(section)
	if table == nil {
		t.Fatalf("%s has no table under %q", page, heading)
	}
	for line := range strings.Lines(table[1]) {
		rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
	}
	return rows
}

// captured returns the first group of each match, sorted and once each.
func captured(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

func TestTheDocsListEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	const page, flag, quoted = "docs/commands.md", `(--[a-z][a-z-]*)`, "`([^`]+)`"
	flagsUnder := func(heading string) (flags string) {
		for _, row := range tableIn(t, page, heading) {
			flags += row[0]
		}
		return flags
	}
	common, node := captured(flag, flagsUnder("Common flags")+" --help --version"), flagsUnder("Node flags")
	isCommon := func(name string) bool { return slices.Contains(common, name) }
	forms := map[string]string{}
	for _, row := range tableIn(t, page, "Commands") {
		for _, form := range captured(quoted, row[0]) {
			forms[strings.Fields(form)[0]] += strings.ReplaceAll(form, "NODE FLAGS", node) + " "
		}
	}
	w := newWorld(t)
	overview, err := w.output("--help")
	must(t, err)
	_, listed, _ := strings.Cut(overview, "\nSync:")
	for _, name := range append(captured(`(?m)^  ([a-z]+)  `, listed), "savescope") {
		help := overview
		if name != "savescope" {
			help, err = w.output(name, "--help")
			must(t, err)
			for _, verb := range captured(`(?m)^  ([a-z]+)  `, help) {
				more, err := w.output(name, verb, "--help")
				must(t, err)
				help += "\n" + more
			}
		}
		form, documented := forms[name]
		delete(forms, name)
		real := slices.DeleteFunc(captured(`(?m)^  (?:-\w,|   ) `+flag, help), isCommon)
		if !documented {
			t.Errorf("%s lacks the command %s", page, name)
		} else if given := slices.DeleteFunc(captured(flag, form), isCommon); !slices.Equal(given, real) {
			t.Errorf("%s gives %s the flags %q; it has %q", page, name, given, real)
		}
	}
	for name := range forms {
		t.Errorf("%s lists %s, which is no command", page, name)
	}
}

func TestTheDocsListEverySettingWithItsDefault(t *testing.T) {
	t.Parallel()
	const page = "docs/configuration.md"
	defaults, given := config.Default(), map[string]string{}
	for _, row := range tableIn(t, page, "Configuration") {
		for _, name := range captured("`([^`]+)`", row[0]) {
			given[name] = strings.NewReplacer("`", "", ",", "", "none", "", "off", "0").Replace(row[1])
		}
	}
	given["name"] = "" // which stands for the one that the page describes
	for _, key := range config.Keys() {
		value, documented := given[key.Name]
		delete(given, key.Name)
		cfg, err := defaults.With(config.Setting{Key: key.Name, Value: value})
		if !documented {
			t.Errorf("%s lacks the setting %s", page, key.Name)
		} else if err != nil || key.Get(cfg) != key.Get(defaults) {
			t.Errorf("%s gives %s the default %q (%v); it is %q", page, key.Name, value, err, key.Get(defaults))
		}
	}
	for name := range given {
		t.Errorf("%s lists %s, which is no setting", page, name)
	}
}

func TestTheDocsListEveryFormatAndLayer(t *testing.T) {
	t.Parallel()
	for heading, names := range map[string][]string{"Formats": format.Names(), "Layers": layer.Names()} {
		var listed []string
		for _, row := range tableIn(t, "docs/supported.md", heading) {
			listed = append(listed, captured("`([^`]+)`", row[0])...)
			if len(row) != 5 {
				t.Errorf("the row of %s has %d cells, want 5", row[0], len(row))
			}
		}
		for _, name := range names {
			if !slices.Contains(listed, name) {
				t.Errorf("docs/supported.md lacks %s under %q", name, heading)
			}
		}
	}
}
