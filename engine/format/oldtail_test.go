package format_test

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/layer"
)

func TestASoundSaveOfTheSameSizeIsNotTakenForAnOverwrite(t *testing.T) {
	for _, saves := range [][]string{
		{`{"hp":1.5,"gold":1}`, `{"hp":?.?,"gold":1}`, `{"hp":?.?,"gold":2}`, `{"hp":1.5,"gold":2}`},
		{`{"gold":1,"hp":?}`, `{"gold":2,"hp":?}`},
		{`{"gold":10}9f2c`, `{"gold":11}017c`, `{"gold":1}1017c`},
		{`{"gold":10};END`, `{"gold":11};END`},
		{`{"gold":100000}`, `{"gold":1}9f2c1`},
		{"{\"gold\":1000}\x00", "{\"gold\":1}\x000}\x00"},
		{`{"gold":1000,"a":1}`, "{\"gold\":1}\n{\"ab\":1}"},
		{"[s]\nhp=5\nmax_hp=5\n", "[s]\nmax_hp=5\nhp=5\n", "[s]\nmax_hp=x\nhp=5\n"},
		{"[s]\n\na=Vector2( 1, 2 )\nb={\n1: 2\n}\n", "[s]\n\na=Vector2( ?, 2 )\nb={\n1: 2\n}\n"},
	} {
		s := &slot{}
		for _, save := range saves {
			if damage := s.save([]byte(save)); damage != "" {
				t.Errorf("%q is called damaged: %s", save, damage)
			}
		}
	}
}

func TestAShorterTextWithTheOldTailIsDamaged(t *testing.T) {
	t.Parallel()
	writers := closingTexts(t)
	writers["a dialect that we lack"] = listing(`{"items":[`, `{"name":"%[1]s","count":0x%[2]x}`, ",", "]}")
	writers["with a checksum"] = listing(`{"items":[`, `{"name":"%[1]s","count":%[2]d}`, ",", "]}9f2c")
	writers["Base64"] = func(items []item) []byte { return base64.StdEncoding.AppendEncode(nil, writeJSON(items)) }
	eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
		for range 100 {
			file := write(someItems(r, 12))
			s, good := after(t, file), file
			for range 3 { // in a row, and also as if only the last were seen
				next := write(someItems(r, 1+r.IntN(8)))
				if len(next) > len(file)-len("]}9f2c") {
					continue
				}
				file = over(file, next)
				if s.save(file) == "" || after(t, good).save(file) == "" {
					t.Fatalf("%q is not called damaged after %q", file, good)
				}
			}
			if damage := s.save(write(someItems(r, 12))); damage != "" {
				t.Fatalf("the next sound save is called damaged: %s", damage)
			}
		}
	})
}

func TestTheTailOfAVersionThatNobodySawIsDamaged(t *testing.T) {
	t.Parallel()
	writers := map[string]writer{"JSON": listing("[", `{"%[1]s":%[2]d}`, ",", "]"), "XML": writeXML}
	eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
		for range 100 {
			file := over(write(someItems(r, 20)), write(someItems(r, 5)))
			if after(t, write(someItems(r, 3))).save(file) == "" {
				t.Fatalf("%q is not called damaged", file)
			}
		}
	})
}

func TestShorterLinesWithTheOldTailAreDamaged(t *testing.T) {
	t.Parallel()
	eachWriter(t, lineTexts, func(t *testing.T, r *rand.Rand, write writer) {
		for range 300 {
			old, next := write(someItems(r, 12)), write(someItems(r, 1+r.IntN(6)))
			// Where the tail starts with a whole line, the file is one that the game could have meant.
			atLine := bytes.ContainsAny(old[len(next)-1:len(next)+1], "\r\n")
			if file := over(old, next); !atLine && after(t, old).save(file) == "" {
				t.Fatalf("%q is not called damaged", file)
			}
		}
	})
}

func TestAnOverwriteThatIsCutShortIsDamagedIfItStopsParsing(t *testing.T) {
	t.Parallel()
	writers := closingTexts(t)
	writers["JSON Lines"] = lineTexts["JSON Lines"]
	eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
		old, first, second := write(someItems(r, 9)), write(someItems(r, 9)), write(someItems(r, 9))
		tried := 0
		for at := 60; at < min(len(old), len(first), len(second)); at++ {
			s, file := after(t, old), old
			for _, written := range [][]byte{first[:at], second[:at-10]} {
				file = over(file, written)
				if v := format.Check(file, layer.Options{}); v.Cause == "" || v.Proof == format.Whole {
					break // nothing can tell that
				}
				tried++
				if s.save(file) == "" {
					t.Fatalf("%q is not called damaged after %q", file, old)
				}
			}
		}
		if tried < 100 {
			t.Errorf("only %d were tried", tried)
		}
	})
}

func TestAShorterBinarySaveWithTheOldTailSyncsAndOpens(t *testing.T) {
	t.Parallel()
	eachWriter(t, binaryWriters(t), func(t *testing.T, r *rand.Rand, write writer) {
		for range 30 {
			file := write(someItems(r, 30))
			s, kind := after(t, file), formattest.Open(t, file).Kind()
			for range 5 {
				items := someItems(r, 6+r.IntN(20))
				file = over(file, write(items))
				if damage := s.save(file); damage != "" {
					t.Fatalf("%q is called damaged: %s", file, damage)
				}
				last := items[len(items)-1].Name
				got := formattest.Open(t, file).Kind()
				if got != kind || !strings.Contains(formattest.Summary(t, file), last) {
					t.Fatalf("%q opens as %s, without %s", file, got, last)
				}
			}
		}
	})
}
