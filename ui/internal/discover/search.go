package discover

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"savescope/engine/slot"
)

// These limit the work of a search. All but maxDepth count directory entries.
const (
	maxEntries       = 100_000
	maxListEntries   = 2000
	maxFolderEntries = 300
	maxDepth         = 3
)

// Folder is a game's folder with at least one file that may be a save.
type Folder struct {
	Path   string // with no links
	Game   string
	Engine string
	Saved  time.Time // its newest file's time
}

type search struct {
	ctx     context.Context
	left    int
	visited map[string]bool
	found   []Folder
}

// Folders returns what it finds, the newest first. A place that cannot be read is one with no saves.
func Folders(ctx context.Context, sys System) []Folder {
	s := &search{ctx: ctx, left: maxEntries, visited: map[string]bool{}}
	s.system(sys)
	slices.SortStableFunc(s.found, func(a, b Folder) int { return b.Saved.Compare(a.Saved) })
	return s.found
}

// list returns some of a directory's entries.
func (s *search) list(dir string, most int) []fs.DirEntry {
	if most = min(most, s.left); most <= 0 || s.ctx.Err() != nil || !isDir(dir) { // opening a pipe would wait
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	entries, err := f.ReadDir(most)
	s.left -= len(entries)
	if err := errors.Join(err, f.Close()); err != nil {
		return nil
	}
	return entries
}

func isDir(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// glob matches a pattern under a root, whose own name may hold any character.
func (s *search) glob(root, pattern string) (paths []string) {
	part, rest, _ := strings.Cut(pattern, "/")
	switch {
	case part == "":
		if _, err := os.Stat(root); err != nil {
			return nil
		}
		return []string{root}
	case !strings.Contains(part, "*"):
		return s.glob(filepath.Join(root, part), rest)
	}
	for _, e := range s.list(root, maxListEntries) {
		if ok, err := path.Match(part, e.Name()); ok && err == nil && !isClutter(e.Name()) {
			paths = append(paths, s.glob(filepath.Join(root, e.Name()), rest)...)
		}
	}
	return paths
}

func (s *search) add(engine, root, pattern string) {
	for _, dir := range s.glob(root, pattern) {
		s.addIfHasSaves(engine, dir)
	}
}

// firstVisit resolves links, since Steam reaches one directory by several names.
func (s *search) firstVisit(dir string) (string, bool) {
	dir, err := filepath.EvalSymlinks(dir)
	first := err == nil && !s.visited[dir]
	s.visited[dir] = true
	return dir, first
}

// Game is the part of a save folder's path that is most likely to name its game.
func Game(dir string) string {
	return filepath.Base(strings.TrimSuffix(dir, filepath.Join("Saved", "SaveGames")))
}

func (s *search) addIfHasSaves(engine, dir string) {
	game := Game(dir)
	if dir, first := s.firstVisit(dir); first {
		if saved := s.newest(dir); !saved.IsZero() {
			s.found = append(s.found, Folder{dir, game, engine, saved})
		}
	}
}

// newest returns the time of a folder's newest file. It reads the files nearest the top first.
func (s *search) newest(dir string) (saved time.Time) {
	level, left := []string{dir}, maxFolderEntries
	for range maxDepth {
		var next []string
		for _, dir := range level {
			entries := s.list(dir, left)
			left -= len(entries)
			for _, e := range entries {
				switch info, err := e.Info(); {
				case err != nil || isClutter(e.Name()):
				case info.IsDir():
					next = append(next, filepath.Join(dir, e.Name()))
				case info.ModTime().After(saved) && slot.IsRegular(filepath.Join(dir, e.Name())):
					saved = info.ModTime()
				}
			}
		}
		level = next
	}
	return saved
}
