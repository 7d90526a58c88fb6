package mcpserver

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// inTurn reads no message until the last request has its answer. Left to itself, the SDK would
// apply requests in any order, and drop the answers that are still due when the input ends.
type inTurn struct{ mcp.Transport }

func (t inTurn) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &turns{Connection: conn, answered: make(chan struct{}, 1)}, err
}

type turns struct {
	mcp.Connection
	due      bool
	answered chan struct{}
}

func (t *turns) Read(ctx context.Context) (jsonrpc.Message, error) {
	if t.due {
		select {
		case <-t.answered:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	message, err := t.Connection.Read(ctx)
	request, ok := message.(*jsonrpc.Request)
	t.due = ok && request.IsCall() && request.Method != "subscriptions/listen" // that one stays open
	select {
	case <-t.answered: // of a request that was not waited for
	default:
	}
	return message, err
}

func (t *turns) Write(ctx context.Context, message jsonrpc.Message) error {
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
