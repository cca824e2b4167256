//go:build linux

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// rerunAs runs a test again in a process with these attributes, which takes root. It returns true in that process.
func rerunAs(t *testing.T, attributes syscall.SysProcAttr) bool {
	const marker = "SAVESCOPE_RERUN"
	byProofPass(t, true, true)
	if os.Getenv(marker) != "" {
		return true
	}
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	t.Parallel()
	cmd := exec.Command(publicCopyOfTests(t), "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", append(os.Environ(), marker+"=1", "TMPDIR=/tmp"), &attributes
	out, err := cmd.CombinedOutput()
	switch report := strings.ReplaceAll(string(out), "--- ", ""); {
	case errors.Is(err, syscall.EPERM):
		t.Skip("root may not do that here:", err)
	case err != nil:
		t.Fatalf("%v\n%s", err, report)
	case !strings.Contains(report, "PASS: "+t.Name()):
		t.Skip(report)
	}
	return false
}

// publicCopyOfTests returns a copy of this program that any user can read.
func publicCopyOfTests(t *testing.T) string {
	program, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	dir, err := os.MkdirTemp("/tmp", "") //nolint:usetesting // the test's own directory is private
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	path := filepath.Join(dir, "tests")
	// A child that another test forks meanwhile would hold the copy open, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, errors.Join(os.Chmod(dir, 0o755), os.WriteFile(path, program, 0o755), os.Chmod(path, 0o755)))
	return path
}

var ownMounts = syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}

// mount leaves a file system on a directory until the nodes have stopped.
func (p players) mount(dir string, how ...string) {
	must(p.t, os.MkdirAll(p.path(dir), 0o777))
	p.shell("mount", append(how, dir)...)
	p.t.Cleanup(func() {
		err := p.close()
		p.shell("umount", dir)
		must(p.t, err)
	})
}

// fill takes all the space on a directory's disk, and returns the file that has it.
func (p players) fill(dir string) string {
	name := filepath.Join(p.path(dir), ".filler")
	if err := os.WriteFile(name, make([]byte, 32<<20), 0o666); !errors.Is(err, syscall.ENOSPC) {
		p.t.Fatalf("the disk did not fill: %v", err)
	}
	return name
}

// refusesUntil shows that b takes no version and says why, that a knows it, and that the cure is all it takes.
func (p players) refusesUntil(why, old, next string, cure func()) {
	p.t.Helper()
	p.saves("a/slot", next)
	p.reaches("b/slot", "error", why)
	p.reaches("a/slot", "syncing", why)
	p.holds("b/slot", old)
	must(p.t, eventually(func() error { // a retry's own may be there for a moment
		litter, err := filepath.Glob(p.path("b/.savescope-*"))
		return errors.Join(err, matches(strings.Join(litter, " "), `\A\z`))
	}))
	cure()
	p.holds("b/slot", next)
	p.holds("b/slot.bak", old)
	p.reaches("a/slot", "synced", "")
	p.reaches("b/slot", "synced", "")
	_, err := p.output("verify", "b")
	must(p.t, err)
}

func (p players) shares(content string) {
	p.t.Helper()
	p.meet()
	p.saves("a/slot", content)
	p.reaches("a/slot", "synced", "")
}

func TestProofFolderFillsOrIsMountedReadOnly(t *testing.T) {
	if !rerunAs(t, ownMounts) {
		return
	}
	p := newPlayers(t)
	p.mount("b", "-t", "tmpfs", "-o", "size=1m", "tmpfs")
	p.shares(level1)
	filler := p.fill("b")
	p.refusesUntil("no space left", level1, level2, func() { must(t, os.Remove(filler)) })
	p.shell("mount", "-o", "remount,ro", "b")
	p.refusesUntil("read-only", level2, level3, func() { p.shell("mount", "-o", "remount,rw", "b") })
}

func TestProofHistoryFills(t *testing.T) {
	if !rerunAs(t, ownMounts) {
		return
	}
	p := newPlayers(t)
	must(t, os.Mkdir(p.path("b"), 0o777))
	state, err := p.stateOf("b")
	must(t, err)
	state, err = filepath.Rel(p.dir, state)
	must(t, err)
	p.mount(state, "-t", "tmpfs", "-o", "size=8m,mode=700", "tmpfs")
	p.shares(level1)
	filler := p.fill(state)
	received, played := numberedSave(5000, 0), numberedSave(20000, 100)
	p.refusesUntil("no space left", level1, received, func() { must(t, os.Remove(filler)) })

	// What the game saves meanwhile is not replaced, though history could not take it.
	filler = p.fill(state)
	p.saves("b/slot", played)
	p.reaches("b/slot", "error", "no space left")
	p.saves("a/slot", level3)
	p.reaches("a/slot", "syncing", "no space left")
	must(t, os.Remove(filler))
	p.reaches("a/slot", "conflict", "")
	p.reaches("b/slot", "conflict", "")
	p.holds("b/slot", played)
	must(t, eventually(func() error {
		status, err := p.output("status", "b", "--json")
		if problem, absent := field(status, "problem"); absent == nil {
			return errors.New(problem)
		}
		return err
	}))
}

func TestProofReadOnlyToAnOrdinaryUser(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() == 0 &&
		!rerunAs(t, syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}) {
		return
	}
	p := newPlayers(t)
	p.shares(level1)
	p.shell("chmod", "a-w", "b")
	p.refusesUntil("permission denied", level1, level2, func() { p.shell("chmod", "u+w", "b") })
	p.shell("chmod", "a-w", "b/slot")
	p.refusesUntil("read-only", level2, level3, func() { p.shell("chmod", "u+w", "b/slot") })

	// A subfolder that cannot be read is not one that was deleted.
	p.saves("b/world/slot", level1)
	p.holds("a/world/slot", level1)
	p.shell("chmod", "0", "b/world")
	p.reaches("b/world/slot", "error", "permission denied")
	p.shell("chmod", "700", "b/world")
	p.reaches("b/world/slot", "synced", "")
	p.holds("a/world/slot", level1)
}

func TestProofFolderIsUnmounted(t *testing.T) {
	if !rerunAs(t, ownMounts) {
		return
	}
	for name, disk := range map[string]struct{ at, holds string }{
		"leaving an empty folder": {"b", ""}, "with its parent": {"disk", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlayers(t)
			p.mount("card", "-t", "tmpfs", "tmpfs")
			p.mount(disk.at, "--bind", "card")
			if disk.holds != "" {
				must(t, errors.Join(os.Mkdir(p.path("disk/b"), 0o777), os.Symlink("disk/b", p.path("b"))))
			}
			folder := filepath.Join(disk.at, disk.holds)
			p.shares(level1)
			p.shell("umount", "--lazy", disk.at) // as when a card is pulled
			p.reaches(folder+"/slot", "missing", "is gone")
			p.shell("mount", "--bind", "card", disk.at)
			p.reaches("b/slot", "synced", "")
			must(t, p.awaitStatus("a/slot", "slots.0.versions", "1"))
			p.saves("b/slot", level2)
			p.holds("a/slot", level2)
			p.saves("a/slot", level3)
			p.holds("b/slot", level3)
		})
	}
}

func TestProofCaseBlindPeer(t *testing.T) {
	needs(t, "mkfs.exfat", "mount.exfat-fuse")
	if !rerunAs(t, ownMounts) {
		return
	}
	p := newPlayers(t)
	p.shell("truncate", "--size=16M", "card.img")
	p.shell("mkfs.exfat", "card.img")
	p.mount("b", "-t", "exfat-fuse", "-o", "loop", "card.img")
	p.shares(level1)

	// Where case makes no difference, it is still the same slot.
	p.shell("mv", "b/slot", "b/moved.tmp")
	p.shell("mv", "b/moved.tmp", "b/SLOT")
	const longer = level2 + "\n" // FUSE caches each spelling's content apart, until its size changes
	p.saves("b/SLOT", longer)
	p.holds("a/slot", longer)
	p.saves("a/slot", level3)
	p.holds("b/slot", level3)

	// Where it does, a rename by case is a rename.
	p.shell("mv", "a/slot", "a/Slot")
	p.reaches("a/Slot", "synced", "")
	p.saves("a/Slot", level1)
	p.holds("b/slot", level1)
	must(t, p.awaitStatus("b", "slots.0.versions", "4"))
}
