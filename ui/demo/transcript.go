package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"savescope/engine/envelope"
	"savescope/ui"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// transcript prints each caption after the events that came before it.
type transcript struct {
	node   control.Node
	print  func(string)
	cursor control.Cursor
	err    error
}

func (t *transcript) say(ctx context.Context, caption ui.Caption) {
	t.err = t.flush(ctx)
	t.print("")
	t.print(caption.Text)
}

func (t *transcript) flush(ctx context.Context) error {
	events, _, err := t.cursor.Next(ctx, t.node, 0)
	for _, e := range events {
		t.print("  " + words.EntryOf(e).String())
	}
	return errors.Join(t.err, err)
}

// compareFolders reads both folders' saves from disk, and says what it found if they are equal.
func compareFolders(a, b string) (string, error) {
	names, err := saveNames(a)
	if err != nil {
		return "", err
	}
	if others, err := saveNames(b); err != nil || len(names) == 0 || !slices.Equal(names, others) {
		return "", errors.Join(err, fmt.Errorf("the folders hold different saves: %v and %v", names, others))
	}
	var found string
	for _, name := range names {
		ours, ourErr := os.ReadFile(filepath.Join(a, name))
		theirs, theirErr := os.ReadFile(filepath.Join(b, name))
		if err := errors.Join(ourErr, theirErr); err != nil || !bytes.Equal(ours, theirs) {
			return "", errors.Join(err, fmt.Errorf("%s differs between the two folders", name))
		}
		save := fmt.Sprintf("%s (%s, %s)", name, words.Size(len(ours)), envelope.Sum(ours).Short())
		found = words.Join(", ", found, save)
	}
	return "Both folders ended equal, byte for byte: " + found + ".", nil
}

func saveNames(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if filepath.Ext(e.Name()) == filepath.Ext(mainSlot) {
			names = append(names, e.Name())
		}
	}
	return names, err
}
