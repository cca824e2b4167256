package formattest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

// RunGodot runs a function's body in Godot 3, in a folder that is its project. It returns the lines that start
// with "> ". It skips the test if Godot is missing.
func RunGodot(t *testing.T, dir, body string) (lines []string) {
	t.Helper()
	testkit.Need(t, "godot3-server")
	// Quitting comes first, so that a fault in the script does not leave Godot running.
	script := "extends SceneTree\nfunc _init():\n\tquit()" + strings.ReplaceAll("\n"+body, "\n", "\n\t") + "\n"
	WriteIn(t, dir, "run.gd", []byte(script))
	WriteIn(t, dir, "project.godot", nil)
	cmd := exec.CommandContext(t.Context(), "godot3-server", "--quit", "-s", "run.gd")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LANG=en_US", "LC_ALL=en_US", "HOME="+dir, "XDG_DATA_HOME="+dir)
	out, err := cmd.CombinedOutput()
	if err != nil || strings.Contains(string(out), "ERROR") {
		t.Fatalf("Godot fails (%v):\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		if text, ours := strings.CutPrefix(line, "> "); ours {
			lines = append(lines, strings.TrimSpace(text))
		}
	}
	return lines
}

// WriteIn puts a file in a folder.
func WriteIn(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
}

// GodotBefore and GodotAfter are a save as GDScript, before and after the GodotEdits.
const (
	GodotBefore = `{"gold": 5, "big": 5000000000, "speed": 1.5, "tenth": 0.1, "name": "Ada", ` +
		`"alive": true, "pet": null, ` +
		`"at": Vector2(1, 2), "box": Rect2(1, 2, 3, 4), "turn": Basis(), "path": NodePath("a/b"), "gone": [1], ` +
		`"bag": [{"n": 1, "w": 0.5, "at": Vector2(1, 1)}], "times": [1.5], "levels": {1: "a"}, "none": [], ` +
		`"cells": {Vector2(1, 2): 3}, "raw": PoolByteArray([1]), "ints": PoolIntArray([1, 2]), ` +
		`"words": PoolStringArray(["a"]), "way": PoolVector2Array([Vector2(1, 2), Vector2(3, 4)])}`
	GodotAfter = `{"gold": 9000000000, "big": 7, "speed": 0.3, "tenth": 2.0, ` +
		`"name": "Zoë \"Z\" \\\n", "alive": false, ` +
		`"pet": {"age": 2, "size": 1.0}, "at": Vector2(1, -2.5), "box": Rect2(1, 2, 7, 8), ` +
		`"turn": Basis(Vector3(1, 5, 0), Vector3(0, 1, 0), Vector3(0, 0, 1)), "path": NodePath("/root/x:y"), ` +
		`"bag": [{"n": 2, "w": 3.0, "at": Vector2(4, 5)}, {"n": 1, "at": Vector2(1, 1)}], "times": [1.5, 2.0], ` +
		`"levels": {1: "", 7: "b"}, "none": ["x"], "cells": {Vector2(3, 4): 5}, ` +
		`"raw": PoolByteArray([1, 2, 3, 4, 255]), ` +
		`"ints": PoolIntArray([2, -9]), "words": PoolStringArray(["four", "é"]), ` +
		`"way": PoolVector2Array([Vector2(3, 4), Vector2(5, 6)]), "new": [1, 2.5, null, true]}`
)

// GodotEdits returns the edits that turn GodotBefore, at some field, into GodotAfter.
func GodotEdits(prefix string) (commands []string) {
	for _, command := range []string{
		"set gold 9000000000", "set big 7", "set speed 0.3", "set tenth 2", "set name Zoë \"Z\" \\\n",
		"set alive false", "set path /root/x:y",
		`set pet {"age": 2, "size": 1.0}`, "set at.y -2.5", "set box.size (7, 8)", "set turn.x.y 5",
		"remove gone", `add bag[0] {"n": 2, "w": 3, "at": {"x": 4, "y": 5}}`, "remove bag[1].w", "add times 2",
		`set levels.1 ""`, "add levels.7 b", "add none x", `add cells."(3,\u00204)" 5`, `remove cells."(1,\u00202)"`,
		"set raw 01020304ff", "remove ints[0]", "add ints -9", "set words[0] four", "add words é", "remove way[0]",
		"add way [5, 6]", "add new [1, 2.5, null, true]",
	} {
		commands = append(commands, strings.Replace(command, " ", " "+prefix, 1))
	}
	return commands
}

// GodotRefusals returns edits of GodotBefore that no format can make, with words of their errors.
func GodotRefusals(prefix string) map[string]string {
	all := map[string]string{}
	for command, words := range map[string]string{
		"set gold 1.5": "whole number", "set gold 9223372036854775808": "to 9223372036854775807",
		"set ints[0] 3000000000": "to 2147483647", "set alive 1": "true or false", "set speed fast": "a number",
		"add at.z 1": "fixed fields", "remove at.x": "fixed fields", "add times x": "a number", "set at [1]": "[x, y]",
		`set name "\u0000"`: "zero",
	} {
		all[strings.Replace(command, " ", " "+prefix, 1)] = words
	}
	return all
}

// GodotCompare returns a line of GDScript that prints "same" if a value has the types and the content of
// GodotAfter, and else the value.
func GodotCompare(value string) string {
	spelled := "var2str(" + value + ")"
	return `print("> ", "same" if ` + spelled + " == var2str(" + GodotAfter + ") else " + spelled + ".c_escape())"
}
