package config

import (
	"errors"
	"fmt"

	"savescope/engine/internal/tomledit"
)

// editConfig changes the text of one Config into that of another, and checks that the result reads back as that one.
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
