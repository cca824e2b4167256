package gvas_test

import (
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
)

var (
	join     = formattest.GVASBytes
	property = formattest.GVASProperty
)

// structs is an array from before UE 5.4, which has a second tag.
func structs(name, kind string, elements ...[]byte) []byte {
	inner := structProperty(name, kind, slices.Concat(elements...))
	return property(name, "Array", join("StructProperty"), len(elements), inner)
}

func array(kind string, elements ...any) []byte {
	return property("v", "Array", join(kind+"Property"), len(elements), join(elements...))
}

func set(kind string, elements ...any) []byte {
	return property("v", "Set", join(kind+"Property"), 0, len(elements), join(elements...))
}

func actor(name string, properties ...any) []byte {
	data := join(properties...)
	return property(name, "Array", join("ByteProperty"), len(data), data)
}

func item(id string, count int) []byte {
	const suffix = "_2_0123456789ABCDEF0123456789ABCDEF"
	return join(property("Id", "Name", nil, id), property("Count"+suffix, "Int", nil, count), "None")
}

type editCase struct {
	ue5           int
	before, after []byte
	command       string
}

func scalarEdits() []editCase {
	v := func(kind string, value ...any) []byte { return property("v", kind, nil, value...) }
	s := func(kind string, value ...any) []byte { return structProperty("v", kind, value...) }
	flags := func(bits byte) []byte { return completeProperty("v", typeName("BoolProperty"), join(bits, 0)) }
	enum := func(value string) []byte { return property("v", "Enum", join("E"), value) }
	optional := func(value ...any) []byte { return property("v", "Optional", join("IntProperty"), value...) }
	return []editCase{
		{0, v("Int8", int8(1)), v("Int8", int8(-128)), "set v -128"},
		{0, v("UInt64", uint64(1)), v("UInt64", ^uint64(0)), "set v 18446744073709551615"},
		{0, v("Float", float32(1)), v("Float", float32(0.1)), "set v 0.1"},
		{0, property("v", "Bool", []byte{0}), property("v", "Bool", []byte{1}), "set v true"},
		{1012, flags(0x11), flags(0x01), "set v false"},
		{0, v("Str", "a"), v("Str", []rune("é😀")), "set v é😀"},
		{0, v("Str", []rune("é")), v("Str", "a \"b\"\n"), "set v a \"b\"\n"},
		{0, v("Str", "a"), v("Str", 0), "set v "},
		{0, enum("E::A"), enum("E::Other"), "set v E::Other"},
		{0, v("SoftObject", "/G/A.A", 0), v("SoftObject", "/G/B.B", "Sub"), "set v /G/B.B:Sub"},
		{1009, v("SoftObject", "/G/A", "A", 0), v("SoftObject", "/G/Bb", "Bb", "S"), "set v /G/Bb.Bb:S"},
		{1009, v("SoftObject", "/G/A", "A", 0), v("SoftObject", "None", "None", 0), "set v None"},
		{0, v("Text", 0, byte(0), "ns", "k", "Hi"), v("Text", 0, byte(0), "ns", "k", "Bye"), "set v Bye"},
		{0, v("Text", 0, byte(255), 0), v("Text", 0, byte(255), 1, "Hi"), "set v Hi"},
		{0, v("Text", 0, byte(255)), v("Text", 0, byte(0), 0, 0, "Hi"), "set v Hi"},
		{0, s("DateTime", int64(0)), s("DateTime", leapDay), "set v 2024-02-29T00:00:00.0000001"},
		{0, s("Timespan", int64(0)), s("Timespan", int64(-864_015_000_000)), "set v -1.00:00:01.5"},
		{0, s("Guid", 0, 0, 0, 0), s("Guid", 1, 2, 3, 255), "set v 00000001-0000-0002-0000-0003000000ff"},
		{0, s("Rotator", []float32{1, 2, 3}), s("Rotator", []float32{1, 2, 9}), "set v.x 9"},
		{0, s("Color", []byte{1, 2, 3, 4}), s("Color", []byte{1, 2, 200, 4}), "set v.r 200"},
		{0, array("Byte", byte(1)), array("Byte", byte(0xaa), byte(0xbb)), "set v aabb"},
		{1009, optional(0), optional(1, 7), "set v 7"},
		{
			0, structs("v", "Item", item("a", 1), item("b", 2)), structs("v", "Item", item("a", 1), item("sword", 2)),
			"set v[1].Id sword",
		},
	}
}

func childEdits() []editCase {
	hp, one := property("hp", "Int", nil, 5), []byte{0}
	items := func(elements ...[]byte) []byte { return structs("v", "Item", elements...) }
	tag := func(name string) []byte { return join(property("TagName", "Name", nil, name), "None") }
	noCount := join(property("Id", "Name", nil, "b"), "None")
	worn := structProperty("worn", "Item", item("hat", 1))
	return []editCase{
		{0, hp, join(hp, property("Gold", "Int", nil, 999)), "add Gold 999"},
		{0, nil, property("Big", "Int64", nil, int64(1<<40)), "add Big 1099511627776"},
		{0, nil, property("f", "Float", nil, float32(1.5)), "add f 1.5"},
		{1009, nil, property("f", "Double", nil, 1.5), "add f 1.5"},
		{0, nil, property("b", "Bool", []byte{1}), "add b true"},
		{0, nil, array("Str", "a", "b"), `add v ["a","b"]`},
		{1011, nil, join("s", "StrProperty", 6, 0, one, one, "a"), "add s a"},
		{1012, nil, completeProperty("b", typeName("BoolProperty"), []byte{0x10}), "add b true"},
		{1012, nil, completeProperty("v", typeName("ArrayProperty", typeName("IntProperty")), one, 1, 4), "add v [4]"},
		{0, join(hp, array("Int", 1)), hp, "remove v"},
		{0, array("Int", 1, 2), array("Int", 7, 1, 2), "add v[0] 7"},
		{0, array("Int16"), array("Int16", int16(7)), "add v 7"},
		{0, array("Text"), array("Text", join(2, byte(255), 1, "Hi")), "add v Hi"},
		{0, array("Str", "a", "b"), array("Str", "b"), "remove v[0]"},
		{0, set("Name", "a"), set("Name", "a", "bb"), "add v bb"},
		{0, set("Struct"), set("Struct", join(0, 0, 0, 1)), "add v " + strings.Repeat("0", 31) + "1"},
		{0, items(item("a", 3)), items(item("a", 3), item("axe", 3)), `add v {"Id":"axe"}`},
		{0, items(item("a", 3)), items(), "remove v[0]"},
		{0, items(item("a", 3), noCount), items(item("a", 3), item("b", 4)), "add v[1].Count 4"},
		{0, join(worn, items()), join(worn, items(item("axe", 2))), `add v {"Id":"axe","Count":2}`},
		{0, structs("v", "Rotator"), structs("v", "Rotator", join([]float32{2, 3, 1})), "add v [1,2,3]"},
		{0, mapProperty("Name", "Int", 0), mapProperty("Name", "Int", 1, "gold", 9), "add v.gold 9"},
		{0, mapProperty("Int", "Str", 2, 1, "a", 2, "b"), mapProperty("Int", "Str", 1, 2, "b"), "remove v.1"},
		{
			0, mapProperty("Struct", "Struct", 1, tag("a"), item("a", 1)),
			mapProperty("Struct", "Struct", 2, tag("a"), item("a", 1), tag("bb"), item("a", 8)), `add v.bb {"Count":8}`,
		},
		{
			0, mapProperty("Struct", "Bool", 1, 1, 2, true), mapProperty("Struct", "Bool", 2, 1, 2, true, 3, 4, false),
			`add v."(3,\u00204)" false`,
		},
		{
			0, structProperty("v", "GameplayTagContainer", 0), structProperty("v", "GameplayTagContainer", 1, "a"),
			"add v a",
		},
		{
			0, structProperty("v", "InstancedStruct", "T", len(item("a", 1)), item("a", 1)),
			structProperty("v", "InstancedStruct", "T", len(item("axe", 1)), item("axe", 1)), "set v.Id axe",
		},
		{0, actor("v", item("a", 1), 0), actor("v", item("axe", 1), 0), "set v.Id axe"},
		{0, actor("v", "None", 0), actor("v", hp, "None", 0), "add v.hp 5"},
		{0, actor("v", hp, item("a", 1), 0, 7), actor("v", item("a", 1), 0, 7), "remove v.hp"},
	}
}

// Each save is built twice, so every size in the edited one is compared with a size that was counted anew.
func TestAnEditGivesTheBytesThatTheEngineWrites(t *testing.T) {
	for _, c := range slices.Concat(scalarEdits(), childEdits()) {
		formattest.WantCommand(t, formattest.GVASFile(c.ue5, c.before), c.command, formattest.GVASFile(c.ue5, c.after))
		if c.ue5 != 0 {
			continue
		}
		deep := func(properties []byte) []byte {
			return formattest.GVASFile(0, structs("all", "Actor", join(actor("data", properties, "None", 0), "None")))
		}
		formattest.WantCommand(t, deep(c.before), strings.Replace(c.command, " ", " all[0].data.", 1), deep(c.after))
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	save := formattest.GVASFile(0, property("n", "Int8", nil, int8(1)), property("e", "Enum", join("E"), "E::A"),
		structProperty("id", "Guid", 0, 0, 0, 0), structProperty("at", "Vector", []float32{1, 2, 3}), set("Name", "a"),
		structs("items", "Item", item("a", 1)), structs("pets", "Pet"))
	for command, words := range map[string]string{
		"set n 128":                 "from -128 to 127",
		"set e ":                    "cannot be empty",
		"set id 12":                 "32 hex digits",
		"remove at.x":               "same fields",
		"remove $class":             "cannot be removed",
		"add v A":                   "there already",
		"add None 1":                "cannot be the name",
		`add new {"a":1}`:           "a new property is",
		"add items 5":               "give JSON",
		`add items {"Count":"x"}`:   "Count does not fit",
		"add items[0].Weight 1":     "Blueprint",
		`add pets {"Name":"Rex"}`:   "no value of that type",
		"set $header.engine 5":      "a version such as",
		"set $header.saveVersion 3": "no longer read",
	} {
		formattest.WantCommandRefused(t, save, command, words)
	}
}

func TestPropertiesInsideBytes(t *testing.T) {
	hp := property("hp", "Int", nil, 5)
	newer := join(byte(0), completeProperty("hp", typeName("IntProperty"), []byte{0}, 5), "None", 0)
	bytesType := typeName("ArrayProperty", typeName("ByteProperty"))
	for _, c := range []testCase{
		{0, actor("v", hp, "None", 0), `{v: {hp: 5}}`},
		{0, actor("v", hp, "None", byte(7)), `{v: {hp: 5, $trailing: <1 B> 07}}`},
		{0, actor("v", "None", byte(7)), `{v: <10 B> 05 00 00 00 4e 6f 6e 65 00 07}`},
		{0, actor("v", "hp", 1), `{v: <11 B> 03 00 00 00 68 70 00 01 00 00 00}`},
		{1012, completeProperty("v", bytesType, []byte{0}, len(newer), newer), `{v: {hp: 5}}`},
	} {
		doc := formattest.Open(t, formattest.GVASFile(c.ue5, c.properties))
		if got := properties(t, doc); got != c.want || doc.Proof != format.Whole {
			t.Errorf("got %s with proof %d, want %s", got, doc.Proof, c.want)
		}
	}
}

func TestAMergeCopiesTheirProperties(t *testing.T) {
	base := formattest.GVASFile(0, property("name", "Str", nil, "a"), property("old", "Bool", []byte{1}),
		structs("items", "Item", item("a", 1), item("b", 2)), mapProperty("Name", "Int", 1, "k", 1),
		actor("data", item("a", 1), 0))
	formattest.WantCommandsMerged(t, base,
		[]string{"set name Zoë", "set items[0].Count 5", "set data.Count 3"},
		[]string{"remove old", "add Gold 9", `add items {"Id":"axe"}`, "add v.new 2", "set data.Id longer"})
}
