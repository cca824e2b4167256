package simulation

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

func TestEveryMutantApplies(t *testing.T) { mutatedSources(t) }

func TestProofSimulationCatchesBrokenRules(t *testing.T) {
	fullProof(t)
	binary := buildMutants(t)
	run := func(m mutant, test string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), binary, "-test.run", test)
		seed := fmt.Sprintf("SAVESCOPE_SEED=%d", max(m.seed, 1))
		cmd.Env = append(os.Environ(), "BROKEN="+m.name, "SAVESCOPE_PROOF=full", seed)
		return cmd.CombinedOutput()
	}
	if out, err := run(mutant{name: "nothing"}, "^Test(Set)?Simulation$"); err != nil {
		t.Fatalf("with no rule broken: %v\n%s", err, out)
	}
	for _, m := range slices.Concat(mutants, setMutants) {
		test := "^TestProofSimulation$"
		if slices.Contains(setMutants, m) {
			test = "^TestProofSetSimulation$"
		}
		t.Run(m.name, func(t *testing.T) {
			out, err := run(m, test)
			failure := regexp.MustCompile(`SAVESCOPE_SEED=.*\): (` + m.caught + `).*`).Find(out)
			if err == nil || failure == nil {
				t.Fatalf("want %q, got:\n%s", m.caught, out)
			}
			t.Logf("%s", failure)
		})
	}
}

// mutatedSources returns the files that put every mutant behind $BROKEN, by path. It fails if one does not apply.
func mutatedSources(t *testing.T) map[string]string {
	sources := map[string]string{}
	for _, m := range slices.Concat(mutants, setMutants) {
		path := filepath.Join("..", "..", m.file)
		if sources[path] == "" {
			sources[path] = string(testkit.Read(t, path))
		}
		if count := strings.Count(sources[path], m.from); count != 1 {
			t.Errorf("%s has %q %d times; bring the mutant %q up to date", m.file, m.from, count, m.name)
			continue
		}
		to := strings.ReplaceAll(m.to, "ON", fmt.Sprintf("(broken == %q)", m.name))
		mutated := strings.Replace(sources[path], m.from, to, 1)
		parsed, err := parser.ParseFile(token.NewFileSet(), path, mutated, parser.SkipObjectResolution)
		if err != nil {
			t.Errorf("the mutant %q does not parse: %v", m.name, err)
			continue
		}
		sources[path] = mutated
		sources[filepath.Join(filepath.Dir(path), "broken.go")] =
			fmt.Sprintf(`package %s; import "os"; var broken = os.Getenv("BROKEN")`, parsed.Name)
	}
	if t.Failed() {
		t.FailNow()
	}
	return sources
}

// buildMutants builds this package's tests once, with the mutated sources in an overlay.
func buildMutants(t *testing.T) (binary string) {
	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for path, source := range mutatedSources(t) {
		replacement := filepath.Join(dir, fmt.Sprintf("%d.go", len(overlay.Replace)))
		testkit.Must(t, os.WriteFile(replacement, []byte(source), 0o600))
		overlay.Replace[path] = replacement
	}
	text, err := json.Marshal(overlay)
	testkit.Must(t, err)
	binary, list := filepath.Join(dir, "mutants.exe"), filepath.Join(dir, "overlay.json")
	testkit.Must(t, os.WriteFile(list, text, 0o600))
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", list, "-o", binary)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the mutants: %v\n%s", err, out)
	}
	return binary
}
