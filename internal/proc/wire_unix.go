//go:build unix

package proc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// wire is one end of the socket between hench and a keeper.
type wire struct{ *net.UnixConn }

type messageKind byte

const (
	// hench sends these.
	runCommand  messageKind = iota // the body is the program, the files are its stdio
	stopCommand                    // ignored if the command is over

	// The keeper sends these.
	commandStarted    // the number is the process id; one of the next two follows
	commandExited     // the number is the exit code
	commandStopped    // it was ended before it exited
	commandNotStarted // the number is an errno
)

type message struct {
	kind   messageKind
	number int
	body   []byte
	files  []int
}

// headerSize covers a message's kind, its number and the length of its body.
const headerSize = 1 + 4 + 4

func socketPair() (ours, theirs *os.File, err error) {
	// A child that was forked before the sockets are marked close-on-exec would inherit them.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "keeper"), os.NewFile(uintptr(fds[1]), "hench"), nil
}

// openWire closes socket, and keeps a copy that children do not inherit.
func openWire(socket *os.File) (wire, error) {
	defer func() { _ = socket.Close() }()
	conn, err := net.FileConn(socket)
	if err != nil {
		return wire{}, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return wire{}, errors.Join(errors.New("not a Unix socket"), conn.Close())
	}
	return wire{unixConn}, nil
}

func (w wire) send(m message) error {
	data := append(make([]byte, 0, headerSize+len(m.body)), byte(m.kind))
	data = binary.BigEndian.AppendUint32(data, uint32(m.number))
	data = binary.BigEndian.AppendUint32(data, uint32(len(m.body)))
	data = append(data, m.body...)
	var rights []byte
	if len(m.files) > 0 {
		rights = syscall.UnixRights(m.files...)
	}
	n, _, err := w.WriteMsgUnix(data, rights, nil)
	if err == nil && n < len(data) {
		_, err = w.Write(data[n:])
	}
	return err
}

func (w wire) receive() (message, error) {
	header := make([]byte, headerSize)
	rights := make([]byte, syscall.CmsgSpace(4*len(stdio{})))
	n, rightsLen, _, _, err := w.ReadMsgUnix(header, rights)
	if err != nil {
		return message{}, err
	}
	if _, err := io.ReadFull(w, header[n:]); err != nil {
		return message{}, err
	}
	m := message{
		kind:   messageKind(header[0]),
		number: int(binary.BigEndian.Uint32(header[1:])),
		body:   make([]byte, binary.BigEndian.Uint32(header[5:])),
	}
	controls, err := syscall.ParseSocketControlMessage(rights[:rightsLen])
	if err == nil && len(controls) > 0 {
		m.files, err = syscall.ParseUnixRights(&controls[0])
	}
	if err == nil {
		_, err = io.ReadFull(w, m.body)
	}
	return m, err
}

// encode serialises the program for a keeper. JSON would corrupt arguments that are not UTF-8.
func (p program) encode() []byte {
	data := []byte{0}
	if p.finish {
		data[0] = 1
	}
	for _, list := range [][]string{{p.path, p.dir, p.hidden}, p.args, p.env, p.visible} {
		data = binary.BigEndian.AppendUint32(data, uint32(len(list)))
		for _, field := range list {
			data = binary.BigEndian.AppendUint32(data, uint32(len(field)))
			data = append(data, field...)
		}
	}
	return data
}

// decodeProgram is the inverse of encode. It does not validate its input, which only hench can have written.
func decodeProgram(data []byte) program {
	rest := bytes.NewBuffer(data)
	nextLength := func() int { return int(binary.BigEndian.Uint32(rest.Next(4))) }
	nextList := func() []string {
		list := make([]string, nextLength())
		for i := range list {
			list[i] = string(rest.Next(nextLength()))
		}
		return list
	}
	finish := rest.Next(1)[0] == 1
	paths := nextList()
	return program{
		finish: finish, path: paths[0], dir: paths[1], hidden: paths[2],
		args: nextList(), env: nextList(), visible: nextList(),
	}
}
