package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// sizeReport is the JSON of inspect --sizes.
type sizeReport struct {
	saveFacts
	Bytes    int64          `json:"bytes"` // of the payload, or of the value at Path
	Exact    bool           `json:"exact"`
	Since    string         `json:"since,omitempty"` // the earlier version
	Growth   *int64         `json:"growth,omitzero"`
	Sizes    []inspect.Size `json:"sizes"`
	Unlisted int            `json:"unlisted"` // children that have no row
}

// sizeLister is the part of "inspect" that shows which values take the room.
type sizeLister struct {
	console
	files *fileReader
	field tree.Field
	muted tree.Patterns
}

func (l sizeLister) measure(ctx context.Context, f file, save *inspect.Save) (sizeReport, error) {
	if save.Tree == nil && !save.MayBeCut() {
		return sizeReport{}, unreadableError(save)
	}
	whole, err := save.Measure()
	if err != nil {
		return sizeReport{}, fmt.Errorf(`%s: %w; "savescope inspect FILE" shows what can be read`, save.Name, err)
	}
	part, err := l.partOf(whole)
	if err != nil {
		return sizeReport{}, noSuchField(save, err)
	}
	report := sizeReport{saveFacts: factsOf(save), Bytes: part.Bytes, Exact: part.Exact()}
	report.Path, report.Partial = part.Path, save.MayBeCut()
	var earlier *inspect.Part
	if earlier, report.Since = l.earlier(ctx, f); earlier != nil {
		report.Growth = new(part.Bytes - earlier.Bytes)
	}
	report.Sizes, report.Unlisted = part.Sizes(earlier, l.muted)
	return report, nil
}

func (l sizeLister) partOf(whole inspect.Part) (inspect.Part, error) {
	if l.field.IsRoot() {
		return whole, nil
	}
	return whole.Find(l.field)
}

// earlier returns the same part of a slot's previous version, and that version's name. Without one, it says why.
func (l sizeLister) earlier(ctx context.Context, f file) (*inspect.Part, string) {
	if !f.watched {
		return nil, ""
	}
	previous, err := l.files.previous(ctx, f)
	var save *inspect.Save
	if err == nil {
		save, err = l.files.open(ctx, previous)
	}
	var whole inspect.Part
	if err == nil {
		whole, err = save.Measure()
	}
	if err != nil {
		l.log.line("no growth is shown: %s", firstClause(err))
		return nil, ""
	}
	part, err := l.partOf(whole)
	if err != nil { // The field is new, so all of it is growth.
		part = inspect.Part{}
	}
	return &part, previous.path
}

func firstClause(err error) string {
	clause, _, _ := strings.Cut(err.Error(), "; ")
	return clause
}

func (l sizeLister) print(r sizeReport) {
	if !r.Exact {
		l.out.line("# the sizes are estimates: the lengths of the keys and values as text")
	}
	header := []string{"SIZE", "SHARE", "ITEMS", "FIELD"}
	if r.Growth != nil {
		l.out.line("# growth is since %s", r.Since)
		header = slices.Insert(header, 1, "GROWTH")
	}
	rows := [][]string{header}
	whole := inspect.Size{Path: cmp.Or(r.Path, wholeSave), Bytes: r.Bytes, Growth: r.Growth}
	for _, s := range append([]inspect.Size{whole}, r.Sizes...) {
		items := ""
		if s.Items > 0 {
			items = strconv.Itoa(s.Items)
		}
		share := fmt.Sprintf("%.0f%%", 100*float64(s.Bytes)/float64(max(1, r.Bytes)))
		row := []string{words.Size(s.Bytes), share, items, s.Path}
		if s.Growth != nil {
			row = slices.Insert(row, 1, growthText(*s.Growth))
		}
		rows = append(rows, row)
	}
	l.out.table(rows)
	if r.Unlisted > 0 {
		l.out.line("# and %s; --path FIELD looks inside one", words.Count(r.Unlisted, "other field"))
	}
}

func growthText(bytes int64) string {
	switch {
	case bytes > 0:
		return "+" + words.Size(bytes)
	case bytes < 0:
		return "-" + words.Size(-bytes)
	}
	return ""
}
