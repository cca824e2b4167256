package layer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"savescope/engine/internal/testkit"
)

func xorBytes(text, key string) []byte {
	data := []byte(text)
	for i := range data {
		data[i] ^= key[i%len(key)]
	}
	return data
}

// xorChars is the loop over a C# string.
func xorChars(text, key string) string {
	units, keyUnits := utf16.Encode([]rune(text)), utf16.Encode([]rune(key))
	for i := range units {
		units[i] ^= keyUnits[i%len(keyUnits)]
	}
	return string(utf16.Decode(units))
}

var unaided = Options{Recognise: recogniseSave}

func TestXORIsPutBackAsTheGameWritesIt(t *testing.T) {
	t.Parallel()
	forms := map[string]func(text, key string) []byte{
		"bytes":    xorBytes,
		"chars":    func(text, key string) []byte { return []byte(xorChars(text, key)) },
		"mark":     func(text, key string) []byte { return []byte("\ufeff" + xorChars(text, key)) },
		"line end": func(text, key string) []byte { return []byte(xorChars(text, key) + "\r\n") },
	}
	old := `{"hero":"Zoë 剣😀",` + string(testkit.Save(12, 0)[1:])
	edited := `{"hero":"Åsa the Bold",` + string(testkit.Save(13, 1)[1:])
	for name, form := range forms {
		for _, key := range []string{"k", "\u0081", "word", "1234567", "Schlüssel", "\u0139", "MySecretKey_2024!"} {
			for _, opts := range []Options{unaided, {Password: NewPassword(key), Recognise: recogniseSave}} {
				s := Unwrap(form(old, key), opts)
				if kind(s) != "xor" || string(s.Payload) != old || s.Proved {
					t.Errorf("%s, %q, password %v: %q, %.40q", name, key, opts.Password != nil, kind(s), s.Payload)
				} else if !bytes.Equal(made(s.Rewrap([]byte(edited))), form(edited, key)) {
					t.Errorf("%s, %q: it is put back in another way", name, key)
				}
			}
		}
	}
}

func TestCharactersThatComeLateStillShowTheForm(t *testing.T) {
	save := `{"objects":` + string(testkit.Save(40, 0)) + `,"hero":"Zoë","gold":5}`
	for _, file := range [][]byte{xorBytes(save, "secret"), []byte(xorChars(save, "secret"))} {
		for _, opts := range []Options{unaided, withSecret} {
			if s := Unwrap(file, opts); string(s.Payload) != save {
				t.Errorf("password %v: %q", opts.Password != nil, kind(s))
			}
		}
	}
}

func TestAKeyIsFoundBeforeATrailer(t *testing.T) {
	for _, trailer := range []string{"\x00", "\x12\x86\x11\x6d"} {
		save := string(testkit.Save(60, 0)) + trailer
		if s := Unwrap(xorBytes(save, "secret"), unaided); kind(s) != "xor" || string(s.Payload) != save {
			t.Errorf("before %q: %q", trailer, kind(s))
		}
	}
}

func TestWhereBytesAndCharactersCannotBeToldApartOnlyASCIIIsWritten(t *testing.T) {
	s := Unwrap(xorBytes(`{"name":"Ann"}`, "secret"), withSecret)
	got := xorBytes(string(made(s.Rewrap([]byte(`{"name":"Zoë😀"}`)))), "secret")
	if string(got) != `{"name":"Zo\u00eb\ud83d\ude00"}` {
		t.Errorf("JSON is written as %s", got)
	}
	s = Unwrap(xorBytes(`return {name="Ann"}`, "secret"), withSecret)
	if _, err := s.Rewrap([]byte(`return {name="Zoë"}`)); kind(s) != "xor" || err == nil {
		t.Errorf("Lua: %q, %v", kind(s), err)
	}
}

// smallSave is a save of some fields, whose words are not those that the odds were learnt from.
func smallSave(dice *rand.Rand, fields int) string {
	words := strings.Fields("ammo armor checkpoint mana xp highScore gems tutorialDone posX posY slot kills wave " +
		"Energy skin_id sfx lang rank flags npc q1 bossDefeated fuel zone")
	save := map[string]json.RawMessage{}
	for range fields {
		word := words[dice.IntN(len(words))]
		save[words[dice.IntN(len(words))]] = json.RawMessage([]string{
			fmt.Sprint(dice.IntN(100000)), fmt.Sprint(dice.Float32() * 100), "true", `"` + word + `"`,
			fmt.Sprintf("[%d,%d,0]", dice.IntN(9), dice.IntN(99)), fmt.Sprintf(`{"%s":%d}`, word, dice.IntN(50)),
		}[dice.IntN(6)])
	}
	if dice.IntN(2) == 0 {
		return string(made(json.MarshalIndent(save, "", "    ")))
	}
	return string(made(json.Marshal(save)))
}

func TestAKeyThatIsFoundUnaidedIsTheRightOne(t *testing.T) {
	t.Parallel()
	dice := rand.New(rand.NewPCG(1, 2))
	ample, opened := 0, 0
	for range 500 {
		save, key := smallSave(dice, 1+dice.IntN(24)), make([]byte, 1+dice.IntN(16))
		lowest, count := [...]int{'a', '!', 1}, [...]int{26, 94, 255}
		alphabet := dice.IntN(len(count))
		for i := range key {
			key[i] = byte(lowest[alphabet] + dice.IntN(count[alphabet]))
		}
		s := Unwrap(xorBytes(save, string(key)), unaided)
		if kind(s) == "xor" && string(s.Payload) != save {
			t.Errorf("under %q, %s opens as %s", key, save, s.Payload)
		}
		if len(save) >= 16*len(key) {
			ample, opened = ample+1, opened+len(s.Layers)
		}
	}
	if opened*100 < ample*97 {
		t.Errorf("%d of %d saves that use their key 16 times are opened", opened, ample)
	}
}

func TestACutUnderXORIsOnlySuspected(t *testing.T) {
	save := testkit.Save(30, 0)
	whole := withSecret
	whole.Finished = json.Valid
	for name, c := range map[string]struct {
		payload []byte
		opts    Options
	}{"unaided": {save, unaided}, "password": {save, whole}, "gzip": {made(Gzip(save)), whole}} {
		file := xorBytes(string(c.payload), "secret")
		if s := Unwrap(file, c.opts); !bytes.Equal(s.Payload, save) {
			t.Errorf("%s, whole: %q", name, kind(s))
		}
		s := Unwrap(file[:len(file)*2/3], c.opts)
		if len(s.Layers) > 0 || s.Err != nil || s.Suspect == nil || s.Suspect.Layers[0] != "xor" {
			t.Errorf("%s, cut: %q, %v, %v", name, kind(s), s.Err, s.Suspect)
		}
	}
}

func BenchmarkXORUnaided(b *testing.B) {
	files := plainFiles()
	files["xml"] = bytes.Repeat([]byte("<Item><Name>sword</Name><Count>12</Count></Item>"), 100)
	files["small noise"] = testkit.Noise(2, 1000)
	files["found"] = xorBytes(string(testkit.Save(7000, 0)), "sixteen letters!")
	for name, file := range files {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := unwrapXORUnaided(file, unaided); (err == nil) != (name == "found") {
					b.Fatal(err)
				}
			}
		})
	}
}
