package inspect_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"savescope/engine/config"
	"savescope/engine/inspect"
)

const asDecoder = "as-decoder"

// TestMain lets this binary stand in for a studio's program.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != asDecoder {
		os.Exit(m.Run())
	}
	if err := studioProgram(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}

func studioProgram(act string, args []string) (err error) {
	var data []byte
	switch act {
	case "input":
		data, err = io.ReadAll(os.Stdin)
		fmt.Printf("[%q]", data)
	case "file":
		data, err = os.ReadFile(args[0])
		fmt.Printf("[%q,%q]", filepath.Base(args[0]), data)
	case "print":
		fmt.Print(strings.Join(args, ""))
	case "flood":
		for err == nil {
			_, err = os.Stdout.Write(make([]byte, 1<<16))
		}
	case "complain":
		err = fmt.Errorf("first\r\n%slast", strings.Repeat("more\n", 1<<16))
	case "hang":
		time.Sleep(time.Hour)
	default:
		err = fmt.Errorf("unknown\nversion %s", act)
	}
	return err
}

func TestDecoder(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, glob  string
		args        []string
		timeout     time.Duration
		tree, cause string
	}{
		{name: "standard input", glob: "*.dat", args: []string{"input"}, tree: `["HP7"]`},
		{name: "a file", glob: "*.dat", args: []string{"file", "{file}"}, tree: `["save.dat", "HP7"]`},
		{name: "no part of a peer's name", glob: "*", args: []string{"file", "{file}"}, tree: `["save", "HP7"]`},
		{
			name: "no shell", glob: "*.dat", args: []string{"print", `["$HOME `, "*", `; a | b"]`},
			tree: `["$HOME *; a | b"]`,
		},
		{name: "failure", glob: "*.dat", args: []string{"9"}, cause: "exit status 3: version 9"},
		{name: "another glob", glob: "*.sav", args: []string{"input"}, tree: `{lines: ["HP7"]}`},
		{name: "not JSON", glob: "*.dat", args: []string{"print", "hello"}, cause: `it printed "hello"`},
		{name: "cut JSON", glob: "*.dat", args: []string{"print", `{"hp":`}, cause: "not a JSON object or list"},
		{name: "endless output", glob: "*.dat", args: []string{"flood"}, cause: "more than max_payload_size"},
		{
			name: "time limit", glob: "*.dat", args: []string{"hang"}, timeout: 50 * time.Millisecond,
			cause: "it took more than 50ms",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			cfg := config.Default()
			cfg.MaxPayloadSize.Bytes = 1 << 20
			cfg.Decoders = []config.Decoder{{
				Glob: c.glob, Command: append([]string{self, asDecoder}, c.args...),
				Timeout: config.Duration{Duration: c.timeout},
			}}
			save, got := new(inspect.Keyring).Opener(cfg).Open("old/slot 1.dat", "slot", []byte("HP7")), ""
			if save.Tree != nil {
				got = save.Tree.Summary(200)
			}
			if got != c.tree || !strings.Contains(save.Cause, c.cause) || save.Damaged() {
				t.Errorf("got %s, cause %q, damaged %t; want %s, cause %q",
					got, save.Cause, save.Damaged(), c.tree, c.cause)
			}
		})
	}
}

func TestALongErrorKeepsItsStartAndItsEnd(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cfg := config.Default()
	cfg.Decoders = []config.Decoder{{Glob: "*", Command: []string{self, asDecoder, "complain"}}}
	failure := new(inspect.Keyring).Opener(cfg).Open("slot", "slot", []byte("HP7")).Failure
	lines := failure.Lines()
	if lines[0] != "first" || lines[len(lines)-1] != "last" || len(failure.Output)>>10 != 64 {
		t.Errorf("%d bytes are kept, from %q to %q", len(failure.Output), lines[0], lines[len(lines)-1])
	}
}
