package replica

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

// A mutant breaks one rule by changing one piece of source. In to, ON is true while that rule is the broken one.
type mutant struct{ name, file, from, to, caught string }

// rareMutants says from which seed to look for those that few seeds catch. It only saves time.
var rareMutants = map[string]string{"every run counts under one id": "705", "receivers keep their own picks": "1036"}

var mutants = []mutant{
	{"a concurrent version overwrites", "ancestry.go",
		"case v.Vector.Covers(head.Vector):", "case ON || v.Vector.Covers(head.Vector):", "a hidden conflict"},
	{"an ancestor overwrites", "ancestry.go",
		"\tswitch {\n", "\tswitch {\n\tcase ON && v.Hash != head.Hash:\nreturn step.decide(Write, " +
			"s.withHead(v.with(joined)), \"\")\n", "an older save|a hidden conflict"},
	{"a delete beats a concurrent edit", "ancestry.go",
		"\tcase v.Deleted:", "case ON && v.Deleted:\nreturn step.decide(Write, s.withHead(v.with(joined)), " +
			"\"\")\ncase v.Deleted:", "a hidden conflict|no agreement"},
	{"a rival is not recorded", "ancestry.go",
		`return step.decide(Record, s, "conflict`, "if ON {\nreturn step.decide(Adopt, s, \"\")\n}\n" +
			`return step.decide(Record, s, "conflict`, "a version vanished"},
	{"a rival is forgotten", "ancestry.go",
		"s.Rivals = append(others, step.Version)", "if !ON {\ns.Rivals = append(others, step.Version)\n}",
		"no agreement|a version vanished"},
	{"every run counts under one id", "ancestry.go",
		"return uint16(r.epoch)", "\nif ON {\nreturn 0\n}\nreturn uint16(r.epoch)\n",
		"a hidden conflict|an older save"},
	{"a one-way link has no conflicts", "ancestry.go",
		"case oneWay && s.carriedOnBy(v):", "case oneWay && (ON || s.carriedOnBy(v)):", "a hidden conflict"},
	{"receivers keep their own picks", "ancestry.go",
		"case from == Receive &&", "case !ON && from == Receive &&", "no agreement"},
	{"a receiver's own game is replaced", "ancestry.go",
		"contested := s.Unsent.Unrelated &&", "contested := !ON && s.Unsent.Unrelated &&", "a hidden conflict"},
	{"playing on is a conflict", "ancestry.go",
		"\tcase covered(v.Vector, s.Rivals):",
		"case ON && head.Exists() && !v.Deleted:\nreturn step.conflict(s)\ncase covered(v.Vector, s.Rivals):",
		"a false conflict"},
	{"a new game descends from the lost one", "local.go",
		"if s.returnsWith(v) {", "if ON || s.returnsWith(v) {", "a hidden conflict"},
	{"a save descends from what it overwrote", "local.go",
		"settings.OnConflict == Newest {", "ON || settings.OnConflict == Newest {",
		"a hidden conflict|a version vanished"},
	{"a send replaces later play", "give.go",
		"case !forced &&", "case !ON && !forced &&", "an overtaken send"},
	{"the result's hash is not checked", "receive.go",
		"step.Version.Hash != e.ResultHash {", "step.Version.Hash != e.ResultHash && !ON {", "bytes that nobody saved"},
	{"a resolution descends from one side", "local.go",
		"s.Head.Vector = s.Head.Vector.Join(rival.Vector)",
		"if !ON {\ns.Head.Vector = s.Head.Vector.Join(rival.Vector)\n}", "no agreement"},
	{"a receiver sends", "settings.go",
		"(!from.Passive() ||", "(ON || !from.Passive() ||", "against the modes|no agreement"},
	{"a Nack counts as an Ack", "inbound.go",
		"\t\tif e.Type == envelope.Ack {", "\t\tif e.Type == envelope.Ack || ON {", "no agreement"},
	{"a lost version is not sent again", "outbound.go",
		"} else if l.flight == f {", "} else if l.flight == f && !ON {", "no agreement"},
}

func TestProofSimulationCatchesBrokenRules(t *testing.T) {
	fullProof(t)
	binary := buildMutants(t)
	run := func(broken, test string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), binary, "-test.run", test)
		cmd.Env = append(os.Environ(), "BROKEN="+broken, "SAVESCOPE_PROOF=full",
			"SAVESCOPE_SEED="+cmp.Or(rareMutants[broken], "1"))
		return cmd.CombinedOutput()
	}
	if out, err := run("nothing", "^TestSimulation$"); err != nil {
		t.Fatalf("with no rule broken: %v\n%s", err, out)
	}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			out, _ := run(m.name, "^TestProofSimulation$") // it must fail, and out says how
			failure := regexp.MustCompile(`SAVESCOPE_SEED=.*\): (` + m.caught + `).*`).Find(out)
			if failure == nil {
				t.Fatalf("want %q, got:\n%s", m.caught, out)
			}
			t.Logf("%s", failure)
		})
	}
}

// buildMutants builds this package's tests once, with every mutant in an overlay behind $BROKEN.
func buildMutants(t *testing.T) (binary string) {
	dir := t.TempDir()
	sources := map[string]string{"broken.go": "package replica\nimport \"os\"\nvar broken = os.Getenv(\"BROKEN\")\n"}
	for _, m := range mutants {
		if sources[m.file] == "" {
			sources[m.file] = string(testkit.Read(t, m.file))
		}
		if n := strings.Count(sources[m.file], m.from); n != 1 {
			t.Fatalf("%s has %q %d times; bring the mutant %q up to date", m.file, m.from, n, m.name)
		}
		sources[m.file] = strings.Replace(sources[m.file], m.from,
			strings.ReplaceAll(m.to, "ON", `(broken == "`+m.name+`")`), 1)
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, source := range sources {
		overlay.Replace[name] = filepath.Join(dir, name)
		testkit.Must(t, os.WriteFile(overlay.Replace[name], []byte(source), 0o600))
	}
	text, err := json.Marshal(overlay)
	testkit.Must(t, err)
	binary, list := filepath.Join(dir, "mutants.exe"), filepath.Join(dir, "overlay.json")
	testkit.Must(t, os.WriteFile(list, text, 0o600))
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", list, "-o",
		binary).CombinedOutput(); err != nil {
		t.Fatalf("build the mutants: %v\n%s", err, out)
	}
	return binary
}
