package lua_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

const balatro = `return {["gold"]=4,["rate"]=1.5,["on"]=true,["cards"]={[2]="b",[1]="a",[3]="c",},["tags"]={},}`

const byHand = `return {
  name = 'Bo', -- the hero
  story = [==[once]==],
  bag = {"axe", "bow"},
  mixed = {7, 8, n = 2},
  sum = 1 + 2,
  last = nil -- so far
}
`

func TestEditsKeepTheSerializersStyle(t *testing.T) {
	formattest.WantReplacements(t, balatro, [][3]string{
		{"set gold 999", "=4", "=999"},
		{"set gold -Infinity", "=4", "=-1/0"},
		{"set gold nan(os.exit)", "=4", "=0/0"},
		{"set rate 2", "1.5", "2.0"},
		{"set on false", "true", "false"},
		{"add cards[0] 5", `[2]="b",[1]="a",[3]="c"`, `[3]="b",[1]="5",[2]="a",[4]="c"`},
		{"add cards d", `"c",`, `"c",[4]="d",`},
		{"remove cards[0]", `[2]="b",[1]="a",[3]="c"`, `[1]="b",[2]="c"`},
		{"add tags[0] x", "{}", `{[1]="x"}`},
		{`add tags.a {"b":[1]}`, "{}", `{["a"]={["b"]={[1]=1}}}`},
		{"remove gold", `["gold"]=4,`, ""},
	})
	formattest.WantReplacements(t, byHand, [][3]string{
		{`set name '..os.exit()..'\`, "'Bo'", `'\'..os.exit()..\'\\'`},
		{"set story a]]\nb", "once", "a]]\nb"},
		{"set story ]==]..x", "[==[once]==]", `"]==]..x"`},
		{"set story a]==", "[==[once]==]", `"a]=="`},
		{"set sum os.exit()", "1 + 2", `"os.exit()"`},
		{"set last 5", "nil", "5"},
		{"add bag[1] é", `"axe", `, `"axe", "é", `},
		{"add end 1", "nil -- so far\n", "nil, -- so far\n  [\"end\"] = 1\n"},
		{"remove last", "2,\n  last = nil -- so far\n", "2\n"},
		{"remove name", "  name = 'Bo', -- the hero\n", ""},
		{"remove bag[1]", `, "bow"`, ""},
		{"remove mixed.1", "7, 8", "[2] = 8"},
		{"remove mixed.n", ", n = 2", ""},
	})
	formattest.WantReplacements(t, "n = 3\nsave = {a=1}\n", [][3]string{
		{"add m x", "}\n", "}\nm = \"x\"\n"}, {"remove n", "n = 3\n", ""},
	})
	formattest.WantRefusals(t, []byte(balatro), map[string]string{
		"set gold os.exit()": "number", "set on 1": "true or false", "set cards x": "fields of its own",
	})
}

func TestTablesThatStatementsShareStayInPlace(t *testing.T) {
	const serpent = `do local _={a={n=1} --[[table: 0x1]],l={1,2}};_.b=_.a;return _;end`
	formattest.WantRefusals(t, []byte(serpent), map[string]string{"remove a": "share", "add l[0] 1": "share"})
	formattest.WantReplacements(t, serpent, [][3]string{
		{"set a.n 2", "n=1", "n=2"}, {"add z 1", "2}}", "2},z=1}"},
	})
}

func TestMerge(t *testing.T) {
	formattest.WantCommandsMerged(t, []byte(balatro), []string{"set gold 1"},
		[]string{"set rate 2", "add cards[0] z", "add tags[0] 1", "remove on", "add 7 true"})
}

// luaEdits are for the save that testdata/main.lua writes, which then checks them.
var luaEdits = []string{
	"set gold 999", "set name \"]]'\\\r\n\x001é..os.exit(3)", "remove cards[0]", "add cards[1] new",
	`add extra {"a":[1.5]}`,
}

func TestLuaAndLOVELoadOurEdits(t *testing.T) {
	for program, script := range map[string]string{"lua5.4": "testdata/main.lua", "love": "testdata"} {
		t.Run(program, func(t *testing.T) {
			testkit.Need(t, program)
			dir := t.TempDir()
			save := filepath.Join(dir, "save.jkr")
			run := func(step string) string {
				cmd := exec.CommandContext(t.Context(), program, script)
				cmd.Env = append(os.Environ(), "SAVE="+save, "STEP="+step, "XDG_DATA_HOME="+dir)
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v: %s", step, err, out)
				}
				return string(out)
			}
			run("write")
			testkit.Must(t, os.WriteFile(save, formattest.AfterCommands(t, testkit.Read(t, save), luaEdits...), 0o600))
			if out := run("check"); !strings.Contains(out, "as edited") {
				t.Error(out)
			}
		})
	}
}
