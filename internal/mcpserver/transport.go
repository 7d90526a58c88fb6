package mcpserver

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sequentialTransport reads no message until the last request has been answered.
// Otherwise the SDK would apply requests in any order, and drop the answers that are still due when the input ends.
type sequentialTransport struct{ mcp.Transport }

func (t sequentialTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &sequentialConn{Connection: conn, answered: make(chan struct{}, 1)}, err
}

type sequentialConn struct {
	mcp.Connection
	due      bool
	answered chan struct{}
}

func (t *sequentialConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	if t.due {
		select {
		case <-t.answered:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	message, err := t.Connection.Read(ctx)
	request, ok := message.(*jsonrpc.Request)
	t.due = ok && request.IsCall() && request.Method != "subscriptions/listen" // a subscription stays open
	select {
	case <-t.answered: // discard the answer to a request that was not waited for
	default:
	}
	return message, err
}

func (t *sequentialConn) Write(ctx context.Context, message jsonrpc.Message) error {
	err := t.Connection.Write(ctx, message)
	if _, ok := message.(*jsonrpc.Response); ok || err != nil {
		select {
		case t.answered <- struct{}{}:
		default:
		}
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
