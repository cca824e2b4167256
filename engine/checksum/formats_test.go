package checksum_test

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func rawMD5(s string) string { return string(new(md5.Sum([]byte(s)))[:]) }

func gzipped(s string) string {
	stream, err := layer.Gzip([]byte(s))
	if err != nil {
		panic(err)
	}
	return string(stream)
}

// nbt is a compound with the amount of gold, and other tags after it.
func nbt(gold, tags string) string {
	amount, _ := strconv.Atoi(gold)
	return "\x0a\x00\x00" + nbtInt("gold", uint32(amount)) + nbtText("name", "Ada") + nbtInt("day", 3) + tags + "\x00"
}

func nbtName(kind byte, name string) string { return string([]byte{kind, 0, byte(len(name))}) + name }

func nbtInt(name string, n uint32) string {
	return nbtName(3, name) + string(binary.BigEndian.AppendUint32(nil, n))
}

func nbtText(name, text string) string { return nbtName(8, name) + nbtName(0, text)[1:] }

// packed is a MessagePack map of keys, and of values that are packed already.
func packed(pairs ...string) string {
	out := string([]byte{0x80 | byte(len(pairs)/2)})
	for pair := range slices.Chunk(pairs, 2) {
		out += string([]byte{0xa0 | byte(len(pair[0]))}) + pair[0] + pair[1]
	}
	return out
}

func packedBytes(data string) string { return string([]byte{0xc4, byte(len(data))}) + data }

func packedSave(gold string) string {
	amount, _ := strconv.Atoi(gold)
	return packed("gold", string([]byte{byte(amount)}), "name", "\xa3Ada", "scene", "\xa5Docks")
}

var bodies = map[string]game{
	"nbt":         func(gold string) string { return nbt(gold, "") },
	"msgpack":     packedSave,
	"lua":         func(gold string) string { return "return {gold=" + gold + `,name="Ada"}` },
	"ini":         func(gold string) string { return "gold=" + gold + "\r\n[player]\r\nname=Ada\r\n" },
	"gzip › json": func(gold string) string { return gzipped(`{"gold":` + gold + `}`) },
}

func TestADigestOfTheRestIsRecomputedAroundAnything(t *testing.T) {
	sums := map[string]func(string) string{
		"MD5":      rawMD5,
		"SHA-1":    func(s string) string { return string(new(sha1.Sum([]byte(s)))[:]) },
		"SHA-256":  func(s string) string { return fmt.Sprintf("%X", sha256.Sum256([]byte(s))) },
		"hex":      md5Hex,
		"Base64":   func(s string) string { return base64.StdEncoding.EncodeToString([]byte(rawMD5(s))) },
		"CRC, low": func(s string) string { return string(binary.LittleEndian.AppendUint32(nil, crc(s))) },
		"CRC, big": func(s string) string { return string(binary.BigEndian.AppendUint32(nil, crc(s))) },
	}
	for kind, body := range bodies {
		for name, sum := range sums {
			for place, g := range map[string]game{
				"before":     func(gold string) string { return sum(body(gold)) + body(gold) },
				"after":      func(gold string) string { return body(gold) + sum(body(gold)) },
				"compressed": func(gold string) string { return gzipped(body(gold) + sum(body(gold))) },
			} {
				t.Run(kind+"/"+name+"/"+place, func(t *testing.T) {
					g.edits(t, "gold")
					doc := format.Open([]byte(g("10")), layer.Options{})
					if !strings.HasSuffix(doc.Kind(), "digest › "+kind) || doc.Proof != format.Whole {
						t.Errorf("it opens as %+v", doc.Verdict)
					}
				})
			}
		}
	}
}

func TestADigestOnALineOfItsOwnIsRecomputed(t *testing.T) {
	const lua, ini = "return {\n gold = GOLD,\n}\n", "[player]\ngold=GOLD\n"
	for _, c := range []struct{ path, layout, subject string }{
		{"gold", lua + "-- md5: SUM\n", lua},
		{"gold", "-- SUM\n" + lua, lua},
		{"player.gold", "# SUM\r\n" + ini, ini},
		{"player.gold", ini + "; checksum SUM\n", strings.TrimSpace(ini)},
		{"player.gold", ini + "checksum=SUM\n", ini},
		{"player.gold", ini + "[check]\nmd5=SUM\n", ini + "[check]\n"},
		{"player.gold", "[meta]\nhash=SUM\n" + ini, "[meta]\nhash=\n" + ini},
		{"lines[2]", "Ada\nGOLD\nDocks\nmd5 SUM\n", "Ada\nGOLD\nDocks\n"},
		{"player.gold", "player:\n  gold: GOLD\n  name: Ada\n# md5: SUM\n", "player:\n  gold: GOLD\n  name: Ada\n"},
		{"gold", "md5=SUM\n{\"gold\":GOLD}\n", `{"gold":GOLD}`},
	} {
		t.Run(c.layout, func(t *testing.T) {
			covering(c.layout, c.subject, md5Hex).edits(t, c.path)
			needsForce(t, covering(c.layout, "salt", md5Hex), c.path)
		})
	}
	covering(lua+"SUM\n", lua, md5Hex).edits(t, "gold")
}

// needsForce checks that an edit is refused, and that by force it leaves a checksum of nothing in the save as it was.
func needsForce(t *testing.T, g game, path string) {
	t.Helper()
	if _, err := set(t, g("10"), path, "11", checksum.Options{}); !errors.As(err, new(*checksum.UnverifiedError)) {
		t.Errorf("got %v, want a refusal", err)
	}
	forced, err := set(t, g("10"), path, "11", checksum.Options{Force: true})
	if err != nil || string(forced.Data) != g("11") || len(forced.Unverified) != 1 {
		t.Errorf("by force, got %q, %+v (%v)", forced.Data, forced.Report, err)
	}
}

func TestAChecksumFieldIsRecomputedInAnyFormat(t *testing.T) {
	json := func(gold string) string { return `{"gold":` + gold + `}` }
	stream := func(gold string) string { return gzipped(json(gold)) }
	inBase64 := func(gold string) string { return base64.StdEncoding.EncodeToString([]byte(stream(gold))) }
	for name, c := range map[string]struct {
		path string
		game game
	}{
		"a sibling's bytes": {"data.gold", func(gold string) string {
			return packed("data", packedSave(gold), "checksum", packedBytes(rawMD5(packedSave(gold))))
		}},
		"a stream": {"data.gold", func(gold string) string {
			return packed("data", packedBytes(stream(gold)), "hash", packedBytes(rawMD5(stream(gold))))
		}},
		"a sibling's text": {"data.gold", func(gold string) string {
			return nbt("1", nbtText("data", json(gold))+nbtText("md5", md5Hex(json(gold))))
		}},
		"a signed number": {"data.gold", func(gold string) string {
			return nbt("1", nbtText("data", json(gold))+nbtInt("crc", crc(json(gold))))
		}},
		"all before it": {"gold", func(gold string) string {
			return nbt(gold, nbtInt("crc", crc(strings.TrimSuffix(nbt(gold, ""), "\x00"))))
		}},
		"blank": {"gold", func(gold string) string {
			return nbt(gold, nbtText("checksum", md5Hex(nbt(gold, nbtText("checksum", "")))))
		}},
		"a table": {"d.gold", covering(`return {d={gold=GOLD},hash="SUM"}`, `{gold=GOLD}`, md5Hex)},
		"Base64 in JSON": {"data.gold", func(gold string) string {
			return fmt.Sprintf(`{"data":%q,"hash":%q}`, inBase64(gold), md5Hex(inBase64(gold)))
		}},
		"what that holds": {"data.gold", func(gold string) string {
			return fmt.Sprintf(`{"data":%q,"hash":%q}`, inBase64(gold), md5Hex(json(gold)))
		}},
		"inside a stream": {"data.d.gold", func(gold string) string {
			inner := covering(`{"d":{"gold":GOLD},"hash":"SUM"}`, `{"gold":GOLD}`, md5Hex)(gold)
			data := packedBytes(gzipped(inner))
			return packed("version", "\x01", "name", "\xa3Ada", "scene", "\xa5Docks", "data", data)
		}},
		"after its stream": {"gold", func(gold string) string { return stream(gold) + rawMD5(json(gold)) }},
	} {
		t.Run(name, func(t *testing.T) { c.game.edits(t, c.path) })
	}
	needsForce(t, func(gold string) string { return nbt(gold, nbtText("checksum", keyed)) }, "gold")
}

func TestAChecksumInARowIsRecomputed(t *testing.T) {
	db := testkit.Database(t, `create table saves(id integer primary key, data, md5);
		insert into saves values (1, '{"gold":10}', '`+md5Hex(`{"gold":10}`)+`')`)
	result, err := set(t, string(db), "saves[id=1].data.gold", "11", checksum.Options{})
	testkit.Must(t, err)
	got := testkit.Query(t, result.Data, "select data, md5 from saves")
	if got != `{"gold":11}|`+md5Hex(`{"gold":11}`) {
		t.Errorf("the row is %s", got)
	}
}

func TestUnexplainedBytesStopAnEditOnlyIfTheyLookLikeADigest(t *testing.T) {
	secret := sha256.Sum256([]byte("secret"))
	digests := [][]byte{secret[:4], secret[:16], secret[:20], secret[:], hex.AppendEncode(nil, secret[:])}
	for _, kind := range []string{"nbt", "gzip › json"} {
		for _, tail := range digests {
			t.Run(fmt.Sprint(kind, len(tail)), func(t *testing.T) {
				needsForce(t, func(gold string) string { return bodies[kind](gold) + string(tail) }, "gold")
			})
		}
	}
	marshal := func(gold string) string { // Ruby stores a small number as five more
		amount, _ := strconv.Atoi(gold)
		return "\x04\x08{\x08:\x09nameI\"\x08Ada\x06:\x06ET:\x0ascene:\x0adocks:\x09goldi" +
			string([]byte{byte(amount + 5)}) + "\x04\x08[\x00" + string(secret[:20])
	}
	needsForce(t, marshal, "[0].gold")

	longer := nbt("10", nbtText("quest", "Find the lost lighthouse keeper"))
	others := []string{longer[len(longer)-4:], longer[len(longer)-16:], "\x00\x00\x00\x00", string(secret[:9])}
	for _, tail := range others {
		result, err := set(t, nbt("10", "")+tail, "gold", "11", checksum.Options{})
		if err != nil || !bytes.Equal(result.Data, []byte(nbt("11", "")+tail)) {
			t.Errorf("with the tail %q, got %q (%v)", tail, result.Data, err)
		}
	}
}

func TestAMergeRecomputesADigestAroundABinarySave(t *testing.T) {
	save := func(gold string, hp uint32) checksum.Save {
		body := nbt(gold, nbtInt("hp", hp))
		return open(rawMD5(body) + body)
	}
	merged, err := checksum.Merge(save("1", 1), save("2", 1), save("1", 3), checksum.Options{})
	if body := nbt("2", nbtInt("hp", 3)); err != nil || string(merged.Data) != rawMD5(body)+body {
		t.Errorf("got %q (%v)", merged.Data, err)
	}

	salted := func(gold string, hp uint32) checksum.Save {
		body := nbt(gold, nbtInt("hp", hp))
		return open(body + rawMD5("salt"+body))
	}
	_, err = checksum.Merge(salted("1", 1), salted("2", 1), salted("1", 3), checksum.Options{})
	if !errors.As(err, new(*checksum.UnverifiedError)) {
		t.Errorf("with a salt, got %v", err)
	}
}

func TestASaveThatIsCutBeforeItsDigestIsStillDamaged(t *testing.T) {
	body := packed("name", "\xa3Ada", "scene", "\xa5Docks", "quest", "\xaalighthouse", "gold", "\x01")
	good := []byte(body + rawMD5(body))
	past := format.Past{
		Good: format.Earlier{Size: int64(len(good)), Load: func() []byte { return good }},
		Kind: format.Check(good, layer.Options{}).Kind(),
	}
	if v := format.CheckAfter(good[:len(body)-10], layer.Options{}, past); v.Proof != format.Broken {
		t.Errorf("it is %+v", v)
	}
}
