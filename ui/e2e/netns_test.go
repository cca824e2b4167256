//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// namespace is a network of the test's own, with no route to any other until a cable is laid.
type namespace struct {
	t    *testing.T
	name string
}

func newNamespace(t *testing.T, role string) namespace {
	needs(t, "ip")
	n := namespace{t, fmt.Sprintf("savescope-%d-%s", os.Getpid(), role)}
	if out, err := exec.Command("ip", "netns", "add", n.name).CombinedOutput(); err != nil {
		t.Skipf("a network namespace needs root: %v: %s", err, out)
	}
	t.Cleanup(func() { must(t, exec.Command("ip", "netns", "delete", n.name).Run()) })
	n.run("ip link set lo up")
	return n
}

// run runs a command there, whose words have spaces between them.
func (n namespace) run(format string, args ...any) string {
	n.t.Helper()
	line := fmt.Sprintf(format, args...)
	ipArgs := append([]string{"netns", "exec", n.name}, strings.Fields(line)...)
	out, err := exec.Command("ip", ipArgs...).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s: %v: %s", line, err, out)
	}
	return string(out)
}

// plug makes a machine on a /24 of its own, as SUBNET.2. This end is SUBNET.1, on a device named after the role.
func (n namespace) plug(role, subnet string) (namespace, *world) {
	machine := newNamespace(n.t, role)
	n.run("ip link add name %s type veth peer name eth0 netns %s", role, machine.name)
	n.run("ip address add %s.1/24 dev %s", subnet, role)
	n.run("ip link set %s up", role)
	machine.run("ip address add %s.2/24 dev eth0", subnet)
	machine.run("ip link set eth0 up")
	w := newWorld(n.t)
	w.netns = machine.name
	return machine, w
}

// listen opens a socket there, which stays there whichever thread uses it.
func (n namespace) listen(ip string) (socket *net.UDPConn) {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocks, so the thread ends with the goroutine
		handle, err := os.Open("/run/netns/" + n.name)
		if err == nil {
			err = errors.Join(unix.Setns(int(handle.Fd()), unix.CLONE_NEWNET), handle.Close())
		}
		if err == nil {
			socket, err = net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(ip)})
		}
		done <- err
	}()
	must(n.t, <-done)
	return socket
}
