// Package loader runs a game's own loader on a copy of a save, and says whether it accepts that. It uses no shell, and
// never touches a watched folder or a node.
package loader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/query"
)

// Placeholder stands for the copy's path in a command's arguments.
const Placeholder = "{file}"

// The exit codes that "git bisect run" gives a meaning.
const skipCode, highestBadCode = 125, 127

// Loader is a command that exits with 0 for a save that it can load.
type Loader struct {
	Command []string
	Environ []string
	Output  *os.File // for both of the command's outputs
}

// Save is the files to copy, by their names within the copy's directory.
type Save struct {
	Files  []api.FileContent
	Target string // the file or directory that the command is given
}

// Result is how one run has ended.
type Result struct {
	Trial query.Trial
	How   string // such as "exit code 3"
}

// Try runs the command in the current directory, on a copy in a private one that it then removes.
func (l Loader) Try(ctx context.Context, save Save) (_ Result, err error) {
	temp, err := filepath.Abs(os.TempDir()) // An absolute path is never taken for a flag.
	if err != nil {
		return Result{}, err
	}
	dir, err := os.MkdirTemp(temp, "savescope-bisect-")
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := l.write(dir, save.Files); err != nil {
		return Result{}, fmt.Errorf("copy the save: %w; check the temporary directory", err)
	}
	args := slices.Clone(l.Command[1:])
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], Placeholder, filepath.Join(dir, l.NameFor(save.Target)))
	}
	program := exec.CommandContext(ctx, l.Command[0], args...)
	program.Env, program.Stdout, program.Stderr = l.Environ, l.Output, l.Output
	stopWithChildren(program)
	err = program.Run()
	switch {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case program.ProcessState == nil:
		return Result{}, fmt.Errorf("the command cannot start: %w; check its path", err)
	}
	return judge(program.ProcessState)
}

func (l Loader) write(dir string, files []api.FileContent) (err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	for _, f := range files {
		name := l.NameFor(f.Name)
		if _, err := root.Lstat(name); err == nil {
			return fmt.Errorf("two of its files would be named %s", name)
		}
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		if err := root.WriteFile(name, f.Data, 0o600); err != nil {
			return err
		}
		if err := root.Chtimes(name, f.Saved, f.Saved); err != nil {
			return err
		}
	}
	return nil
}

func judge(state *os.ProcessState) (Result, error) {
	code := state.ExitCode()
	how := fmt.Sprintf("exit code %d", code)
	switch {
	case code == 0:
		return Result{Trial: query.TrialGood}, nil
	case crashed(state):
		return Result{query.TrialBad, "it crashed, with " + state.String()}, nil
	case code == skipCode:
		return Result{query.TrialSkipped, how}, nil
	case code > 0 && code <= highestBadCode:
		return Result{query.TrialBad, how}, nil
	}
	return Result{}, fmt.Errorf("the command ended with %s, which stops the search; "+
		"exit with 0 for a good save, 1 to %d for a bad one, and %d to skip it", state, highestBadCode, skipCode)
}

var (
	// loneFile matches an argument that is only the path, or a flag with the path for its value.
	loneFile = regexp.MustCompile(`^(-[-\w.]+[=:]?)?\{file\}$`)
	// windowsShell matches a program that reads all of its arguments as a script.
	windowsShell = regexp.MustCompile(`(?i)\.(bat|cmd)$|(^|[\\/])(cmd|powershell|pwsh)(\.exe)?$`)
	notPlain     = regexp.MustCompile(`[^\pL\pN\pM._/-]`)
)

// NameFor returns the name of a file's copy. That is its own, unless the command may read the path as part of a
// script, as in sh -c 'load {file}'. A peer chooses the name, so it then loses what a script could obey.
func (l Loader) NameFor(name string) string {
	inText := func(arg string) bool { return strings.Contains(arg, Placeholder) && !loneFile.MatchString(arg) }
	program := l.Command[0]
	if found, err := exec.LookPath(program); err == nil { // Windows adds the extension.
		program = found
	}
	if slices.ContainsFunc(l.Command[1:], inText) || windowsShell.MatchString(program) {
		return notPlain.ReplaceAllString(name, "_")
	}
	return name
}
