package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

type worldKey struct{}

// scriptCommands are what the scripts can do, beside testscript's own commands.
var scriptCommands = []struct {
	usage string // words in brackets are optional
	run   func(ts *testscript.TestScript, w *world, args []string) error
}{
	// Runs savescope, and requires an exit code. A failure must be explained in one line: what failed; what to do next.
	{"exits CODE [ARG...]", exits},
	// Matches the JSON text of a field of the last stdout.
	{"field PATH PATTERN", func(ts *testscript.TestScript, _ *world, args []string) error {
		return fieldMatches(ts.ReadFile("stdout"), args[0], args[1])
	}},
	// Writes a file, whose name may hold Go's escapes.
	{"save FILE TEXT", func(_ *testscript.TestScript, w *world, args []string) error {
		name, err := strconv.Unquote(`"` + args[0] + `"`)
		if err != nil {
			return err
		}
		return save(w.path(name), args[1])
	}},

	// These wait: for a file's whole content, for a match in a file, and for a field of "status --json".
	{"holds FILE TEXT", func(_ *testscript.TestScript, w *world, args []string) error {
		return awaitContent(w.path(args[0]), args[1])
	}},
	{"logs FILE PATTERN", func(_ *testscript.TestScript, w *world, args []string) error {
		return awaitMatch(w.path(args[0]), args[1])
	}},
	{"reaches PATH FIELD PATTERN", func(_ *testscript.TestScript, w *world, args []string) error {
		return w.awaitStatus(args[0], args[1], args[2])
	}},

	// Processes, each with its output in NAME.log. A node's NAME is its DIR.
	{
		"serve DIR [FLAG...]", func(ts *testscript.TestScript, w *world, args []string) error {
			keepSavesApart(ts, w, args[0])
			return w.serve(args[0], args[1:]...)
		},
	},
	{"pair DIR DIR", func(ts *testscript.TestScript, w *world, args []string) error {
		keepSavesApart(ts, w, args...)
		return w.pair(args[0], args[1])
	}},
	{"join DIR INVITER", func(ts *testscript.TestScript, w *world, args []string) error {
		keepSavesApart(ts, w, args[0])
		token, err := w.output("invite", args[1], "--addr", "127.0.0.1")
		if err != nil {
			return err
		}
		return w.serve(args[0], "--name", args[0], "--join", token)
	}},
	{
		"start NAME [ARG...]", func(_ *testscript.TestScript, w *world, args []string) error {
			return w.start(args[0], args[1:]...)
		},
	},
	{"quit NAME", func(_ *testscript.TestScript, w *world, args []string) error { return w.stop(args[0]) }},
	{"crash NAME", func(_ *testscript.TestScript, w *world, args []string) error { return w.kill(args[0]) }},

	// These set a variable.
	{"id VARIABLE DIR", func(ts *testscript.TestScript, w *world, args []string) error {
		id, err := w.id(args[1])
		ts.Setenv(args[0], id)
		return err
	}},
	{"invite VARIABLE DIR [FLAG...]", func(ts *testscript.TestScript, w *world, args []string) error {
		token, err := w.output(append([]string{"invite", "--addr", "127.0.0.1"}, args[1:]...)...)
		ts.Setenv(args[0], token)
		return err
	}},
	{"address VARIABLE DIR", func(ts *testscript.TestScript, w *world, args []string) error {
		address, err := w.address(args[1])
		ts.Setenv(args[0], address)
		return err
	}},
}

// keepSavesApart makes each file a save by itself, however close together a script writes two, unless the script is
// about sets.
func keepSavesApart(ts *testscript.TestScript, w *world, dirs ...string) {
	if strings.HasPrefix(ts.Name(), "sets") {
		return
	}
	for _, dir := range dirs {
		ts.Check(os.MkdirAll(w.path(dir), 0o777))
		_, err := w.output("config", dir, "independent", "*")
		ts.Check(err)
	}
}

func exits(ts *testscript.TestScript, _ *world, args []string) error {
	code, err := 0, ts.Exec("savescope", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	switch {
	case err != nil:
		return err
	case strconv.Itoa(code) != args[0]:
		return fmt.Errorf("exit code %d, want %s", code, args[0])
	case code != 0:
		return matches(ts.ReadFile("stderr"), `\Asavescope: .+; .+\n\z`)
	}
	return nil
}

func TestScripts(t *testing.T) {
	t.Parallel()
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for _, c := range scriptCommands {
		required, _, variadic := strings.Cut(c.usage, "[")
		words := strings.Fields(required)
		commands[words[0]] = func(ts *testscript.TestScript, negated bool, args []string) {
			if extra := len(args) - len(words[1:]); negated || extra < 0 || extra > 0 && !variadic {
				ts.Fatalf("usage: %s", c.usage)
			}
			w := ts.Value(worldKey{}).(*world)
			w.env = append(w.env, "SAVESCOPE_HOME="+ts.Getenv("SAVESCOPE_HOME")) // the last one counts
			ts.Check(c.run(ts, w, args))
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", Cmds: commands, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			w := worldAt(env.WorkDir)
			env.Values[worldKey{}] = w
			env.Vars = append(env.Vars, "SAVESCOPE_HOME="+w.path("home"), raceOptions)
			env.Setenv("BINARY", "\x01") // a file that has it is no text
			env.Defer(func() {
				if err := w.close(); err != nil {
					t.Error(err)
				}
			})
			return nil
		},
	})
}
