package slot

import (
	"strings"
	"testing"
)

func TestCheckName(t *testing.T) {
	for _, name := range []string{"slot1.sav", "a/b/c", "Spielstände/存档 1.sav", "..x", strings.Repeat("x", 255)} {
		if err := CheckName(name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	for _, name := range []string{
		"", ".", "..", "../x", "a/../x", "/x", "a//b", "a/", "./a", "a\x00", "\xff", strings.Repeat("x", 256),
		strings.Repeat("x/", 512) + "x",
	} {
		if CheckName(name) == nil {
			t.Errorf("%q is accepted", name)
		}
	}
}

func TestWindowsHolds(t *testing.T) {
	for part, want := range map[string]bool{
		"a b.sav": true, "a.": false, "a ": false, "a?": false, "a|b": false, "a\n": false,
	} {
		if windowsAllows(part) != want {
			t.Errorf("%q: want %v", part, want)
		}
	}
}

func TestFold(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{{"Dir/Slot.SAV", "dir/slot.sav", true}, {"caf\u00e9", "CAFE\u0301", true}, {"caf\u00e9", "cafe", false}} {
		if (Fold(c.a) == Fold(c.b)) != c.same {
			t.Errorf("%q and %q: want %v", c.a, c.b, c.same)
		}
	}
}

func TestCompanion(t *testing.T) {
	type split struct {
		owner, suffix string
		sure          bool
	}
	for name, want := range map[string]split{
		"d/x.tmp": {"d/x", ".tmp", true}, "x.BAK": {"x", ".BAK", true}, "x.bac": {"x", ".bac", true},
		"x.tmp.bak": {"x", ".tmp.bak", true},
		"x_old":     {"x", "_old", false}, "x_": {"x", "_", false},
		"x": {}, "_": {}, "d/_old": {}, "x.bak/y": {}, "x.bakery": {},
	} {
		if owner, suffix, sure := Companion(name); (split{owner, suffix, sure}) != want {
			t.Errorf("%s: %q, %q, %v; want %v", name, owner, suffix, sure, want)
		}
	}
}

func TestTempNames(t *testing.T) {
	temp := Temp("sync", "d/x")
	if owner, _, _ := Companion(temp); owner != "" || !strings.HasPrefix(temp, "d/.") || !IsTemp(temp) ||
		IsTemp("d/x.tmp") {
		t.Errorf("%s could be a game's own", temp)
	}
	if temp == Temp("sync", "d/y") || temp == Temp("game", "d/x") || !IsTempOf("sync", temp) || IsTempOf("game", temp) {
		t.Errorf("%s is not one writer's, for one slot", temp)
	}
}

func TestFilter(t *testing.T) {
	for name, c := range map[string]struct {
		filter        Filter
		ignored, kept []string
	}{
		"defaults": {
			Filter{},
			[]string{
				"Player.LOG", "a/b.dmp", "Unity/a/b", "a/logs/godot2026.log", "shader_cache/a", "vulkan/a",
				"steam_autocloud.vdf", ".a", "a/.git/b", "thumbs.db", "desktop.ini",
			},
			[]string{"slot1.sav", "quest.log", "logs/a", "logs", "catalog", "Unity.sav", "a/b/c"},
		},
		"ignore": {
			Filter{Ignore: Globs{"*.{png,jpg}", "cache/", "/top", "a/*.cfg"}},
			[]string{"d/x.PNG", "d/cache/x", "top", "top/x", "a/x.cfg"},
			[]string{"cache", "d/top", "d/a/x.cfg", "a/b/x.cfg"},
		},
		"include": {
			Filter{Ignore: Globs{"*.sav"}, Include: Globs{"keep.sav", ".config/", "vulkan/quest", "Unity/**/*.dat"}},
			[]string{"x.sav", "vulkan/keep.sav", "vulkan/other", ".config/x.dmp", "Unity/a/x"},
			[]string{"d/keep.sav", ".config/x", "vulkan/quest", "Unity/a/b/x.dat"},
		},
		"include through a wildcard": {
			Filter{Include: Globs{"*/quest", "{Unity,vulkan}/a*/x"}},
			[]string{"vulkan/other", "Unity/b/x"},
			[]string{"vulkan/quest", "Unity/ab/x"},
		},
	} {
		for _, file := range c.ignored {
			if !c.filter.Ignores(file) {
				t.Errorf("%s: %s is not ignored", name, file)
			}
		}
		for _, file := range c.kept {
			if c.filter.Ignores(file) {
				t.Errorf("%s: %s is ignored", name, file)
			}
			for i, r := range file {
				if r == '/' && !c.filter.Enters(file[:i]) {
					t.Errorf("%s: a scan would not reach %s", name, file)
				}
			}
		}
		if c.filter.Enters("a/b/.git") {
			t.Errorf("%s: a scan would enter a/b/.git", name)
		}
	}
}

func TestMayBeLog(t *testing.T) {
	filter := Filter{Include: Globs{"keep.log", "a/logs/", "linked"}}
	for name, want := range map[string]bool{
		"x.LOG": true, "20260102.log": true, "x.log.1": true, "x.log.gz": true, "Logs/x": true,
		"b/logs/c/x": true, "linked/x.log": true,
		"db/000003.log": false, "keep.log": false, "a/logs/x": false, "logs": false,
		"x.login": false, "x.log.sav": false,
	} {
		if filter.MayBeLog(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestOnlyAGlobThatNamesALinkFollowsIt(t *testing.T) {
	for glob, want := range map[string]bool{
		"link": true, "LINK/": true, "a/link": true, "/a/link/": true, "a/link/*.sav": true, "*/link/**": true,
		"*": false, "l*": false, "**": false, "a/*": false, "a": false, "/link": false, "link/x": false,
	} {
		if (Filter{Include: Globs{glob}}).Follows("a/link") != want {
			t.Errorf("%s: want %v", glob, want)
		}
	}
}
