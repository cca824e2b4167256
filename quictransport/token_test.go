package quictransport

import (
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

func sampleToken(t testing.TB) (Token, string) {
	token := Token{
		ID: ID{1, 2, 3}, Name: "studio 日本", Addresses: []string{"127.0.0.1:47474", "[::1]:1"}, Secret: Secret{9, 8, 7},
		Expires: time.Unix(1_800_000_000, 0), Mode: "both", Collects: true,
	}
	text, err := token.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return token, text
}

func TestATokenSurvivesBeingPasted(t *testing.T) {
	want, text := sampleToken(t)
	if !regexp.MustCompile(`^[a-z2-7]+$`).MatchString(text) {
		t.Errorf("%q is not one word", text)
	}
	for _, pasted := range []string{
		text, strings.ToUpper(text), " '" + text + "' \n", "“" + text + "”.", "```\n" + text + "\n```",
		text[:4] + "\r\n> " + text[4:60] + "-\n\u200b\u00a0" + text[60:],
		text[:9] + strings.ReplaceAll(text[9:], "o", "0"),
	} {
		if got, err := ParseToken(pasted); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", pasted, got, err)
		}
	}
}

func TestEveryTypoInATokenIsCaught(t *testing.T) {
	_, text := sampleToken(t)
	for i := len(tokenPrefix); i < len(text); i++ {
		typos := []string{text[:i], text[:i] + text[i+1:], text[:i+1] + text[i:]}
		for _, c := range strings.ReplaceAll("abcdefghijklmnopqrstuvwxyz2345679", text[i:i+1], "") {
			typos = append(typos, text[:i]+string(c)+text[i+1:])
		}
		for _, typo := range typos {
			if _, err := ParseToken(typo); !errors.Is(err, errTokenTypo) {
				t.Fatalf("%s: %v", typo, err)
			}
		}
	}
}

func TestWhatIsNoTokenIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "not an invite", ID{1}.String(): "not an invite",
		seal([]byte{2, 0}): "newer savescope", seal([]byte{1, 0}): "cannot be used",
	} {
		_, err := ParseToken(text)
		says(t, err, want)
	}
	token, _ := sampleToken(t)
	token.Mode = "collect"
	_, err := token.Encode()
	says(t, err, "not a mode to join in")
}

// FuzzParseToken also seals its input, since it would never get past the checksum by chance.
func FuzzParseToken(f *testing.F) {
	_, text := sampleToken(f)
	sealed, err := tokenEncoding.DecodeString(strings.ToUpper(text[len(tokenPrefix):]))
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(text))
	f.Add(sealed[:len(sealed)-tokenCheckLen])
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, text := range []string{string(data), seal(data)} {
			token, err := ParseToken(text)
			if err != nil {
				continue
			}
			encoded, err := token.Encode()
			must(t, err)
			if again, err := ParseToken(encoded); err != nil || !reflect.DeepEqual(again, token) {
				t.Fatalf("%+v came back as %+v, %v", token, again, err)
			}
		}
	})
}
