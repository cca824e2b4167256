package detail

import (
	"strings"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/words"
)

// summary says in one line what changed with a version.
type summary struct {
	text    string
	against int // The version that it was compared with: 0 if there is none, and -1 if the comparison failed.
}

func loadSummary(reader inspect.Reader, slot string, history api.History, v api.Version) summary {
	against := 0
	if previous, ok := inspect.Previous(history, v.Version); ok {
		against = previous.Version
	}
	text, err := summarize(reader, inspect.Version(slot, v.Version), against, v.Good())
	if err != nil {
		return summary{text: pane.Failure(err).Text, against: -1}
	}
	return summary{text: text, against: against}
}

func summarize(reader inspect.Reader, version api.Source, against int, good bool) (string, error) {
	const shown, width = 3, 24
	if !good {
		return " ", nil // its note says why
	} else if against == 0 {
		return "the earliest good version", nil
	}
	cfg, err := reader.Node.Config()
	if err != nil {
		return "", err
	}
	c, err := reader.Replacing(against, version)
	if err != nil {
		return "", err
	}
	if c = c.Mute(cfg.Mute); len(c.Changes) == 0 {
		text, _, _ := strings.Cut(c.Summary(), " (") // the sizes have their own column
		return text, nil
	}
	count := words.Count(len(c.Changes), "change") + ": "
	if len(c.Changes) == 1 {
		count = ""
	}
	var parts []string
	for _, change := range c.Changes[:min(len(c.Changes), shown)] {
		text := words.ChangeOf(change, width)
		if change.Old == nil || change.New == nil {
			parts = append(parts, text.Sign+text.Path)
		} else {
			parts = append(parts, text.Path+" "+text.Values())
		}
	}
	return count + words.Join(", ", parts...), nil
}
