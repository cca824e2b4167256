package control

import (
	"io"
	"net"
)

// httpOnlyListener ends at once any connection that does not start as an HTTP request. A command of an older release
// sends gob, which has no line break for package http to stop at, and would wait for an answer until the timeout.
type httpOnlyListener struct{ net.Listener }

func (l httpOnlyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &httpOnlyConn{Conn: conn}, nil
}

// methodPrefix is the length of the shortest HTTP method. Gob has a byte that is no letter within that many.
const methodPrefix = 3

type httpOnlyConn struct {
	net.Conn
	checked int  // how many bytes of the methodPrefix have been read
	refused bool // one of them was no letter
}

// Read returns io.EOF for a connection that is refused, which package http then closes without an answer.
func (c *httpOnlyConn) Read(p []byte) (int, error) {
	if c.refused {
		return 0, io.EOF
	}
	n, err := c.Conn.Read(p)
	for _, b := range p[:min(n, methodPrefix-c.checked)] {
		if !isLetter(b) {
			c.refused = true
			return 0, io.EOF
		}
		c.checked++
	}
	return n, err
}

func isLetter(b byte) bool { return 'A' <= b && b <= 'Z' || 'a' <= b && b <= 'z' }
