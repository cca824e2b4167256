package layer

import (
	"math"
	"strings"
	"sync"
	"unicode/utf8"
)

// typicalJSON is the text from which the odds of each character are learnt.
const typicalJSON = `{"version":3,"playerName":"Robin","level":12,"health":87.5,"maxHealth":100,"gold":2500,` +
	`"position":{"x":-14.25,"y":0.0,"z":306.9},"inventory":[{"id":"iron_sword","count":1,"equipped":true},` +
	`{"id":"potion","count":4,"equipped":false}],"quests":["Find the lost key","Back Home"],"scores":[10,0,768,41],` +
	`"settings":{"musicVolume":0.8,"difficulty":"normal"},"lastSaved":"2024-05-19T16:32:07","weapon":null,` +
	`"currentScene":"Forest","unlocked":[],"experience":930,"coins":56,"timePlayed":1873.04,"deaths":2}` +
	`{"name": "Hero", "hp": 20, "items": ["bow", "map"], "stats": {"strength": 15, "jump": 6}, "is_alive": true}` +
	"{\n    \"stage\": 1,\n    \"data\": {\n        \"lives\": [\n            3\n        ]\n    }\n}" +
	"{\r\n  \"Money\": 0,\r\n  \"Skills\": [\r\n    \"Dash\"\r\n  ]\r\n}" +
	"{\n\t\"day\": 7,\n\t\"world\": {\n\t\t\"seed\": 4821\n\t}\n}"

// charKinds are characters that behave alike. All others are one more kind.
var charKinds = [...]string{
	"aeiou", "bcdfghjklmnpqrstvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789",
	`"`, ":", ",", " ", "\t", "\n", "\r", "{[", "}]", ".", "-", "_",
}

// nonASCII stands for all such characters in jsonOdds.
const nonASCII = utf8.RuneSelf

// jsonOdds says how many bits of surprise a character is in a save's JSON, alone and after another.
type jsonOdds struct {
	kind     [nonASCII + 1]uint8
	alone    [nonASCII + 1]float32
	inKind   [nonASCII + 1]float32
	nextKind [len(charKinds) + 1][len(charKinds) + 1]float32
}

func (o *jsonOdds) after(before, c uint16) float32 {
	return o.nextKind[o.kind[before]][o.kind[c]] + o.inKind[c]
}

var oddsInJSON = sync.OnceValue(func() *jsonOdds {
	const unseen = 0.2 // what the text lacks is rare, not impossible
	o := new(jsonOdds)
	var chars [nonASCII + 1]float64
	var kinds, pairsFrom [len(charKinds) + 1]float64
	var pairs [len(charKinds) + 1][len(charKinds) + 1]float64
	for c := range o.kind {
		for i, kind := range charKinds {
			if strings.ContainsRune(kind, rune(c)) {
				o.kind[c] = uint8(i + 1)
			}
		}
		chars[c] = float64(strings.Count(typicalJSON, string(rune(c)))) + unseen
		if o.kind[c] != 0 {
			chars[c]++
		}
		kinds[o.kind[c]] += chars[c]
	}
	for i := 1; i < len(typicalJSON); i++ {
		before := o.kind[typicalJSON[i-1]]
		pairs[before][o.kind[typicalJSON[i]]]++
		pairsFrom[before]++
	}
	bits := func(count, of float64) float32 { return float32(math.Log2(of / count)) }
	for c, count := range chars {
		o.alone[c], o.inKind[c] = bits(count, float64(len(typicalJSON))), bits(count, kinds[o.kind[c]])
	}
	o.alone[nonASCII], o.inKind[nonASCII] = 7, 2 // it is many characters
	for before := range pairs {
		for kind, count := range pairs[before] {
			o.nextKind[before][kind] = bits(count+unseen, pairsFrom[before]+unseen*float64(len(pairs)))
		}
	}
	return o
})
