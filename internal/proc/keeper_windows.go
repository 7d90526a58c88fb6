package proc

import (
	"context"
	"sync"
)

// ServeIfKeeper does nothing on Windows, where hench is its own keeper.
func ServeIfKeeper() {}

// keeperProcess stands in for a keeper on Windows, inside hench's own process.
type keeperProcess struct {
	life    context.Context
	end     context.CancelCauseFunc
	running sync.Mutex
	beating sync.WaitGroup
}

func startKeeperProcess(held *lock) (*keeperProcess, error) {
	p := new(keeperProcess)
	p.life, p.end = context.WithCancelCause(context.Background())
	if held != nil {
		p.beating.Go(func() { held.heartbeat(p.life.Done()) })
	}
	return p, nil
}

func (p *keeperProcess) execute(ctx context.Context, prog program, files stdio) error {
	p.running.Lock()
	defer p.running.Unlock()
	if p.life.Err() != nil {
		return ErrKeeperGone
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.life, func() { cancel(ErrKeeperGone) })()
	return executeDirectly(ctx, prog, files)
}

func (p *keeperProcess) stop() error {
	p.end(ErrKeeperGone)
	p.running.Lock()
	defer p.running.Unlock()
	p.beating.Wait()
	return nil
}
