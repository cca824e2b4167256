package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"
)

// rsyncDaemon starts one that takes files into the folder "rsync-b", and returns its URL.
func (bed *testbed) rsyncDaemon() (string, error) {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	address := free.Addr().(*net.TCPAddr)
	cfg := fmt.Appendf(nil, "use chroot = no\nreverse lookup = no\nuid = %d\ngid = %d\nsocket options = TCP_NODELAY\n"+
		"log file = /dev/null\n[saves]\npath = %s\nread only = no\n", os.Getuid(), os.Getgid(), bed.path("rsync-b"))
	err = errors.Join(free.Close(), os.Mkdir(bed.path("rsync-a"), 0o755), os.Mkdir(bed.path("rsync-b"), 0o755),
		os.WriteFile(bed.path("rsyncd.conf"), cfg, 0o644))
	if err == nil {
		err = bed.start("rsync-b", exec.Command("rsync", "--daemon", "--no-detach", "--address=127.0.0.1",
			fmt.Sprint("--port=", address.Port), "--config="+bed.path("rsyncd.conf")))
	}
	if err == nil {
		err = bed.await("rsync to listen", time.Millisecond, func() (bool, error) {
			conn, refused := net.Dial("tcp", address.String())
			return refused == nil && conn.Close() == nil, nil
		})
	}
	return fmt.Sprintf("rsync://%s/saves/", address), err
}

// rsync starts the client right after the save, so it pays for no watcher.
func (bed *testbed) rsync(url string, data []byte) (time.Duration, error) {
	from := bed.path("rsync-a", saveName)
	cmd := exec.Command("rsync", "-I", "--no-whole-file", "--fsync", "-z", "--sockopts=TCP_NODELAY", from, url)
	took, err := bed.deliver(from, bed.path("rsync-b", saveName), data, cmd.Start)
	return took, errors.Join(err, cmd.Wait())
}
