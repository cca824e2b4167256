package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	span  = regexp.MustCompile("`([^`]+)`")
)

// manual names the README and every page under docs.
func manual(t *testing.T) []string {
	pages, err := fs.Glob(os.DirFS(repoRoot), "docs/*.md")
	must(t, err)
	if len(pages) == 0 {
		t.Fatal("there are no pages under docs")
	}
	return append(pages, "README.md")
}

// readPage returns the text of a file, which is named from the repository's root.
func readPage(t *testing.T, page string) string {
	text, err := os.ReadFile(filepath.Join(repoRoot, page))
	must(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}

// anchors returns the name by which each of a page's headings is linked to.
func anchors(text string) (names []string) {
	for _, heading := range captured(`(?m)^#+ (.+)`, fence.ReplaceAllString(text, "")) {
		names = append(names,
			strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	t.Parallel()
	readme := readPage(t, "README.md")
	for _, page := range manual(t) {
		if page != "README.md" && !strings.Contains(readme, "]("+page+") |") {
			t.Errorf("the README's table lacks %s", page)
		}
		for _, link := range captured(`\]\(([^):]+)\)`, fence.ReplaceAllString(readPage(t, page), "")) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(page), file)
			if file == "" {
				target = page
			}
			if _, err := os.Stat(filepath.Join(repoRoot, target)); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchors(readPage(t, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link)
			}
		}
	}
}

// commandLines finds each savescope command that starts a line or a code span, and splits it as a shell would.
func commandLines(text string) (lines [][]string) {
	for _, line := range captured("(?m)(?:^ *|`|ExecStart=\\S*/|^/\\S*/|box )savescope ([^`\n]+)", text) {
		var args []string
		for _, word := range regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`).FindAllString(line, -1) {
			if slices.Contains([]string{"#", "|", ">", "--"}, word) {
				break
			}
			args = append(args, strings.Trim(word, `'"`))
		}
		lines = append(lines, args)
	}
	return lines
}

// helpTexts maps every command, such as "completion bash", to its --help. The program's own is under "".
func helpTexts(t *testing.T) map[string]string {
	w, helps := newWorld(t), map[string]string{}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		help, err := w.output(append(strings.Fields(queue[0]), "--help")...)
		must(t, err)
		helps[queue[0]] = help
		_, rest, _ := strings.Cut(help, "\nUsage:")
		rest = regexp.MustCompile(`(?m)^  savescope .*`).ReplaceAllString(rest, "")
		for _, name := range captured(`(?m)^  ([a-z]+) +[A-Z]`, rest) {
			queue = append(queue, strings.TrimSpace(queue[0]+" "+name))
		}
	}
	return helps
}

// This covers the commands that cannot be run as they are written, too.
func TestEveryHelpHasAnExampleAndEveryExampleHasRealFlags(t *testing.T) {
	t.Parallel()
	helps, quoted := helpTexts(t), map[string]string{}
	if helps["restore"] == "" || helps["completion zsh"] == "" {
		t.Fatalf("the walk found only %d commands", len(helps))
	}
	for name, help := range helps {
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		quoted[name+" --help"] = examples
		if !strings.Contains(examples, "savescope "+name) {
			t.Errorf("savescope %s --help has no example", name)
		}
	}
	for _, page := range manual(t) {
		text := readPage(t, page)
		blocks := fence.FindAllString(text, -1)
		spans := span.FindAllString(fence.ReplaceAllString(text, ""), -1)
		quoted[page] = strings.Join(append(blocks, spans...), "\n")
	}
	for where, text := range quoted {
		for _, args := range commandLines(text) {
			name := ""
			for ; len(args) > 0 && regexp.MustCompile(`^[a-z]+$`).MatchString(args[0]); args = args[1:] {
				if longer := strings.TrimSpace(name + " " + args[0]); helps[longer] != "" {
					name = longer
				} else if name == "" {
					t.Errorf("%s: there is no command %s", where, longer)
				}
			}
			for _, flag := range captured(`(?m)^(--?[a-z][a-z-]*)`, strings.Join(args, "\n")) {
				if matches(helps[name], `^ +(-\w, )?`+flag+`[ ,]`) != nil {
					t.Errorf("%s: savescope %s has no flag %s", where, name, flag)
				}
			}
		}
	}
}
