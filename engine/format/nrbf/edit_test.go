package nrbf_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

const (
	axe   = "Item(<Name>='axe' id=Int32:9)"
	sword = "Sword(damage=Int32:3 runes=[] tip=Vec(x=Single:0 y=Single:0 z=Single:0) <Name>='Bo' id=Int32:9)"
)

// monoEdits are by fixture: the commands, and the fields that testdata/load.cs then prints differently.
var monoEdits = map[string][][]string{
	"primitives": {
		{"set yes false; set u8 255; set i8 -128", "yes=Boolean:False; u8=Byte:255; i8=SByte:-128"},
		{"set letter 日; set i16 7; set u16 65535", "letter=Char:日; i16=Int16:7; u16=UInt16:65535"},
		{"set i32 999; set u32 1; set i64 -1; set u64 2", "i32=Int32:999; u32=UInt32:1; i64=Int64:-1; u64=UInt64:2"},
		{
			"set f32 2.5; set f64 -Infinity; set money 1000.125",
			"f32=Single:2.5; f64=Double:-Infinity; money=Decimal:1000.125",
		},
		{"set text a\n\"é\"; set none 12", `text='a\n"é"'; none='12'`},
		{"set text " + strings.Repeat("x", 200), "text='" + strings.Repeat("x", 200) + "'"},
		{"set utc 2001-02-03T04:05:06.5Z", "utc=2001-02-03 04:05:06.5 Utc"},
		{"set last 2001-02-03T04:05:06 local", "last=2001-02-03 04:05:06 Local"},
		{"set span 3.00:00:01", "span=TimeSpan:3.00:00:01"},
		{"set guid 01020304-0506-0708-090a-0b0c0d0e0f10", "guid=Guid:01020304-0506-0708-090a-0b0c0d0e0f10"},
		{
			"set mode 0; set some null; set nothing 4; set boxed 6",
			"mode=Mode:Easy; some=null; nothing=Int32:4; boxed=Int64:6",
		},
		{"set at.y 7; set item.Name ", "at=Vec(x=Single:1 y=Single:7 z=Single:-3); item=Item(<Name>='' id=Int32:9)"},
	},
	"arrays": {
		{"set bytes 0a0b0c0d; set chars 😀x", "bytes=[Byte:10 Byte:11 Byte:12 Byte:13]; chars=😀x"},
		{"set prices[0] 100.25; add prices 3", "prices=[Decimal:100.25 Decimal:2 Decimal:3]"},
		{"set strings[0] z; set strings[2] y", "strings=['z' null 'y' 'a']"},
		{"remove strings[0]", "strings=[null null 'a']"},
		{"set mixed[3] 0; add mixed[0] 2.5; remove mixed[2]", "mixed=[Double:2.5 Int32:1 null Mode:Easy]"},
		{"set grid[1][0] 9", "grid=[Int32:1 Int32:2 Int32:3 Int32:9 Int32:5 Int32:6]"},
		{"add jagged[2][0] 5; set jagged[1] [6]; add jagged [7]", "jagged=[[Int32:1] [Int32:6] [Int32:5] [Int32:7]]"},
		{
			`remove points[0]; add points {"z":2}`,
			"points=[Vec(x=Single:0 y=Single:1 z=Single:0) Vec(x=Single:0 y=Single:0 z=Single:2)]",
		},
	},
	"collections": {
		{"add list[1] 7; remove list[0]; set list[2] 8", "list=[Int32:7 Int32:2 Int32:8]"},
		{"add empty 1; add empty 2", "empty=[Int32:1 Int32:2]"},
		{`add items {"Name":"bow"}`, "items=[" + axe + " Item(<Name>='bow' id=Int32:0)]"},
		{"remove items[0]", "items=[]"},
		{
			"set bytes 09; set chars a long text",
			"bytes=[Byte:9]; chars=[Char:a Char:  Char:l Char:o Char:n Char:g Char:  Char:t Char:e Char:x Char:t]",
		},
		{"add loose true", "loose=[Int32:1 'a' Boolean:True]"},
		{"add byName.7 1; remove byName.gold; set byName.gems 2", "byName={'7'=Int32:1 'gems'=Int32:2}"},
		{
			"add none.a 1; add none.b 2; add none.c 3; add none.d 4",
			"none={'a'=Int32:1 'b'=Int32:2 'c'=Int32:3 'd'=Int32:4}",
		},
		{"remove byName.gold; remove byName.gems; add byName.x 1", "byName={'x'=Int32:1}"},
		{`add byMode.0 ["y","z"]`, "byMode={Mode:Easy=['y' 'z'] Mode:Hard=['x']}"},
		{`add byEssay {"key":"s","value":2}; set byEssay[1].value 3; remove byEssay[1]`, ""},
		{"add table.j 2; add table.s text", "table={'j'=Double:2 'k'=Double:1.5 's'='text'}"},
		{"add sorted.0 z; add sorted.9 y", "sorted={Int32:0='z' Int32:1='a' Int32:2='b' Int32:9='y'}"},
		{"add set r; remove set[0]; add noSet n", "set=['q' 'r']; noSet=['n']"},
		{"add sortedSet 0; add linked[1] 5", "sortedSet=[Int32:0 Int32:1 Int32:2]; linked=[Int32:1 Int32:5 Int32:2]"},
		{"remove linked[0]; remove linked[0]; add stack 3", "stack=[Int32:3 Int32:2 Int32:1]; linked=[]"},
		{"set queue[2] 1; add queue 7", "queue=[Int32:4 Int32:5 Int32:1 Int32:7 Int32:99]"},
		{"remove queue[0]", "queue=[Int32:5 Int32:6 Int32:99]"},
	},
	"play": {
		{"set name Cy", "name='Cy'"},
		{"set alias Cy; set title Sir", "alias='Cy'; title='Sir'"},
		{"set essay short", "essay='short'"},
		{"set boxed 0; set any 5; set lives 3", "boxed=Mode:Easy; any=Int32:5; lives=Int32:3"},
		{"remove titles[1]", "titles=['Ann']"},
		{
			"set held.Name pick",
			"items=[Item(<Name>='pick' id=Int32:9) " + sword + " " + axe + "]; held=Item(<Name>='pick' id=Int32:9)",
		},
		{"remove items[1]", "items=[" + axe + " " + axe + "]"},
		{"set held null; remove items[0]", "items=[" + sword + " " + axe + "]; held=null; holds=-1"},
		{`set spare {"Name":"axe","id":9}; set scores [1]`, "spare=" + axe + "; scores=[Int32:1]"},
		{`add lost {"$type":"Sword","Name":"Bo","id":9,"damage":3}`, "lost=[" + sword + "]"},
		{`add worn.head {"Name":"axe","id":9}; add odds.3 0.5`, "worn={'head'=" + axe + "}; odds={Int32:3=Single:0.5}"},
		{
			"remove path[0]; add modes 7; add bag.n 2",
			"path=[]; modes=[Mode:Easy Mode:Hard]; bag={'f'=Single:1.5 'n'=Int32:2 's'='x'}",
		},
		{"remove ranks.a", "ranks={'b'=Int32:2}"},
		{"set stream 0708", "stream=3 bytes, ending 07-08-FF"},
		{"set stream " + strings.Repeat("07", 300), "stream=301 bytes, ending 07-07-FF"},
		{"set inner.Name a longer name", "inner=Item(<Name>='a longer name' id=Int32:9)"},
		{"set none 01", "none=[Byte:1]"},
	},
	"streams": {
		{"set [0] 4; set [1] three; add [2][1] 2", "0=Int32:4; 1='three'; 2=[Int32:1 Int32:2]"},
		{"set [3] 2000-01-01T00:00:00; set [4] 00:00:05", "3=2000-01-01 00:00:00 Unspecified; 4=TimeSpan:00:00:05"},
	},
}

// monoMerges are of play.bin: our commands, theirs, and what Mono sees.
var monoMerges = [][]string{
	{"set gold 5", "set name Cy; set boxed 0; set lives 1", "gold=Int32:5; name='Cy'; boxed=Mode:Easy; lives=Int32:1"},
	{"set name Cy", "set title Ann; set stream 0909", "name='Cy'; title='Ann'; stream=3 bytes, ending 09-09-FF"},
	{"add odds.1 1", "add odds.2 2; remove ranks.b", "odds={Int32:1=Single:1 Int32:2=Single:2}; ranks={'a'=Int32:1}"},
	{
		"remove items[1]", `add worn.hand {"$type":"Sword","Name":"Bo","id":9,"damage":3}`,
		"items=[" + axe + " " + axe + "]; worn={'hand'=" + sword + "}",
	},
	{
		"set gold 5", "set held.id 1",
		"gold=Int32:5; items=[Item(<Name>='axe' id=Int32:1) " + sword + " " + axe + "]; " +
			"held=Item(<Name>='axe' id=Int32:1)",
	},
}

func TestMonoLoadsEditsAndMerges(t *testing.T) {
	loadings := formattest.Loadings(t, fixture(t, "play"), monoMerges)
	for name, edits := range monoEdits {
		loadings = append(loadings, formattest.Loadings(t, fixture(t, name), edits)...)
	}
	game := filepath.Join(t.TempDir(), "Game.exe")
	testkit.Run(t, nil, "mcs", "-main:Load", "-out:"+game, "testdata/make.cs", "testdata/load.cs")
	formattest.WantLoaded(t, loadings, "mono", game)
}

func TestNRBFEditsKeepAllOtherBytes(t *testing.T) {
	for name, commands := range map[string]string{
		"primitives":  "set i32 1; set text x; set mode 1; set i32 -70000; set text naïve 😀; set mode 7",
		"arrays":      "add prices 1; remove prices[2]; set grid[0][0] 5; set grid[0][0] 1",
		"collections": "add list 4; remove list[3]; add byName.x 1; remove byName.x",
		"graph":       "set small.id 1; set twice.id 9",
		"play":        "set gold 1; set gold 10",
		"streams":     "set [0] 1; set [0] 3",
	} {
		data := fixture(t, name)
		if got := formattest.AfterCommands(t, data, strings.Split(commands, "; ")...); !bytes.Equal(got, data) {
			t.Errorf("%s is not as it was after %s:\n%q\n%q", name, commands, got, data)
		}
	}
}

func TestNRBFEditKeepsAnOldTail(t *testing.T) {
	data := slices.Concat(fixture(t, "play"), []byte("tail"))
	if got := formattest.AfterCommands(t, data, "set name Cyril"); !bytes.HasSuffix(got, []byte("\x0btail")) {
		t.Errorf("it ends with %q", got[len(got)-10:])
	}
}

func TestNRBFRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"primitives", "set u8 256", "from 0 to 255"},
		{"primitives", "set i32 1.5", "from -2147483648 to 2147483647"},
		{"primitives", "set i32 null", "whole number"},
		{"primitives", "set mode Hard", "whole number"},
		{"primitives", "set letter ab", "one character"},
		{"primitives", "set money 1e40", "decimal of up to 28 digits"},
		{"primitives", "set guid 12", "GUID"},
		{"primitives", "set at null", "with the fields x, y, z"},
		{"primitives", "set $type Other", "how the save is built"},
		{"primitives", "add extra 1", "the members that the game's code gives it"},
		{"primitives", "remove yes", "the members that the game's code gives it"},
		{"arrays", "remove grid[0]", "several dimensions"},
		{"arrays", "add grid[0][0] 1", "several dimensions"},
		{"arrays", `set slots[3] {"id":1}`, "no object of the class Item"},
		{"collections", "add set p", "same key twice"},
		{"collections", "set sortedSet[0] 2", "same key twice"},
		{"collections", "add list x", "whole number"},
		{"collections", "remove bag._items[0]", "inside of a collection"},
		{"collections", `add items {"Nmae":"x"}`, `no field "Nmae"`},
		{"play", "add ranks.c 3", "SortedList"},
		{"play", "set opened null", "chests[1] refers to an object in it"},
		{"play", `add items {"$type":"Chest"}`, "no Chest in a place of this type"},
		{"graph", "set again.$ref deep", "cannot be made to lead to another object"},
		{"streams", "remove [0]", "their number is fixed"},
		{"untyped", "set $unread 00", "without member types"},
	} {
		formattest.WantCommandRefused(t, fixture(t, c[0]), c[1], c[2])
	}
}

func TestNRBFCorpusStreamInBytes(t *testing.T) {
	data := testkit.Read(t, testkit.Corpus(t, "wrapped/stream-in-bytes.bin")[0])
	edited := formattest.AfterCommands(t, data, "set [6][0] A longer name")
	doc := formattest.Want(t, edited, "binaryformatter", format.Opaque, "")
	if got := doc.Tree.At(formattest.TrailTo(t, doc, "[6][0]")).Text; got != "A longer name" {
		t.Errorf("it reads back as %q", got)
	}
}
