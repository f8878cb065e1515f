package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A socket stays in the network namespace where it was made, whoever holds it. So tenon has the keeper make its
// sockets inside the sandbox, and needs no privilege to enter. Over the link, a request is "VERB ARGUMENT", and the
// reply is a descriptor or the text of an error.

const (
	linkDescriptor  = 4 // the keeper's end; see Command.Files
	linkTimeout     = 10 * time.Second
	loopDialTimeout = 2 * time.Second // only a server whose queue is full takes any time
	maxMessageBytes = 512
)

// link is tenon's end.
type link struct {
	mu   sync.Mutex // one request at a time
	conn *net.UnixConn
}

// newLink returns both ends.
func newLink() (*link, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	conn, err := unixConn(pair[0])
	if err != nil {
		unix.Close(pair[1])
		return nil, nil, err
	}
	return &link{conn: conn}, os.NewFile(uintptr(pair[1]), "link"), nil
}

// unixConn takes over a descriptor.
func unixConn(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "link")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func (l *link) close() { l.conn.Close() }

// start lets the command begin.
func (l *link) start() { _, _ = l.conn.Write([]byte("start")) } // a keeper that is gone starts nothing

// request has the keeper open a "listen" or a "dial" socket for an address, or a "table" of /proc/net.
func (l *link) request(verb, argument string) (*os.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.conn.SetDeadline(time.Now().Add(linkTimeout)) // on a closed link the write fails too
	if _, err := l.conn.Write([]byte(verb + " " + argument)); err != nil {
		return nil, err
	}
	text, control := make([]byte, maxMessageBytes), make([]byte, unix.CmsgSpace(4))
	n, controlBytes, _, _, err := l.conn.ReadMsgUnix(text, control)
	if err != nil {
		l.close() // a late reply would be taken for that to the next request
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlBytes])
	if err != nil || len(messages) != 1 {
		return nil, fmt.Errorf("in the sandbox: %s", text[:n])
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), argument), nil
}

// serveLink is the keeper's end. It returns once the command may start, and goes on answering.
func serveLink() error {
	_ = raiseLoopback() // where the keeper may not, the program that made the namespace has
	conn, err := unixConn(linkDescriptor)
	if err != nil {
		return fmt.Errorf("the link to tenon: %w", err)
	}
	if err := answerUntilStart(conn); err != nil {
		return fmt.Errorf("the link to tenon: %w", err)
	}
	go answerUntilStart(conn) //nolint:errcheck // it ends when tenon closes the link
	return nil
}

func answerUntilStart(conn *net.UnixConn) error {
	request := make([]byte, maxMessageBytes)
	for {
		n, err := conn.Read(request)
		if err != nil {
			return err
		}
		verb, argument, _ := strings.Cut(string(request[:n]), " ")
		if verb == "start" {
			return nil
		}
		file, err := openInside(verb, argument)
		if err != nil {
			_, err = io.WriteString(conn, err.Error())
		} else {
			_, _, err = conn.WriteMsgUnix([]byte("ok"), unix.UnixRights(int(file.Fd())), nil)
			file.Close()
		}
		if err != nil {
			return err
		}
	}
}

func openInside(verb, argument string) (*os.File, error) {
	switch verb {
	case "table":
		return os.Open("/proc/self/net/" + argument)
	case "listen":
		listener, err := net.Listen("tcp", argument)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		return listener.(*net.TCPListener).File()
	case "dial":
		conn, err := net.DialTimeout("tcp", argument, loopDialTimeout)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		return conn.(*net.TCPConn).File()
	}
	return nil, errOtherVersion
}
