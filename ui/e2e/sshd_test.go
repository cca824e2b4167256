//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

// sshServer is an OpenSSH server on loopback, whose keys and settings are all in one world.
type sshServer struct {
	t *testing.T
	w *world
}

const sshdConfig = `ListenAddress %[1]s
HostKey "%[2]s/host_key"
AuthorizedKeysFile "%[2]s/user_key.pub"
AuthenticationMethods publickey
KexAlgorithms curve25519-sha256
PidFile none
StrictModes no
UsePAM no
PermitUserRC no
DisableForwarding yes
SetEnv "HOME=%[2]s" "SAVESCOPE_HOME=%[2]s/home" LANG=C.UTF-8 %[3]s
`

const sshConfig = `HostName 127.0.0.1
Port %[1]d
User %[3]s
HostKeyAlias box
IdentityFile "%[2]s/user_key"
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile "%[2]s/known_hosts"
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
BatchMode yes
RequestTTY force
`

func startSSH(t *testing.T, w *world) sshServer {
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd = "/usr/sbin/sshd" // which is on few users' PATH
	}
	needs(t, sshd, "ssh", "ssh-keygen")
	for _, key := range []string{"host_key", "user_key"} {
		must(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", w.path(key)).Run())
	}
	hostKey, err := os.ReadFile(w.path("host_key.pub"))
	must(t, err)
	me, err := user.Current()
	must(t, err)
	probe, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	address := probe.Addr().(*net.TCPAddr)
	must(t, errors.Join(
		probe.Close(),
		save(w.path("known_hosts"), "box "+string(hostKey)),
		save(w.path("sshd_config"), fmt.Sprintf(sshdConfig, address, w.dir, raceOptions)),
		save(w.path("ssh_config"), fmt.Sprintf(sshConfig, address.Port, w.dir, me.Username)),
	))
	said, err := exec.Command(sshd, "-t", "-f", w.path("sshd_config")).CombinedOutput()
	if strings.Contains(string(said), "privilege separation") {
		t.Skipf("sshd cannot run as root here: %s", said)
	} else if err != nil {
		t.Fatalf("sshd: %v: %s", err, said)
	}
	server := exec.Command(sshd, "-D", "-f", w.path("sshd_config"), "-E", w.path("sshd.log"))
	must(t, server.Start())
	w.running["sshd"] = server
	must(t, awaitMatch(w.path("sshd.log"), `Server listening`))
	return sshServer{t, w}
}

// client is the command line that runs a shell command on the server, in the world's directory.
func (s sshServer) client(command string) []string {
	return []string{
		"ssh", "-F", s.w.path("ssh_config"), "box", fmt.Sprintf(`cd && PATH='%s' && %s`, os.Getenv("PATH"), command),
	}
}

// login runs the client on a terminal that answers no query.
func (s sshServer) login(command string) *console {
	return programOnTerminal(s.t, s.w, s.client(command)...)
}

// tmux returns the command for a tmux server of the test's own, with stock settings, and ends that with the test.
func (s sshServer) tmux() string {
	needs(s.t, "tmux")
	dir, err := os.MkdirTemp("", "tmux") // the world's path may be too long for a socket
	must(s.t, err)
	socket := filepath.Join(dir, "socket")
	s.t.Cleanup(func() {
		// It may have ended by itself, with its last session.
		if err := exec.Command("tmux", "-S", socket, "kill-server").Run(); err != nil &&
			exec.Command("tmux", "-S", socket, "has-session").Run() == nil {
			s.t.Error("tmux still runs:", err)
		}
		must(s.t, os.RemoveAll(dir))
	})
	return fmt.Sprintf("tmux -u -f /dev/null -S '%s'", socket)
}
