package cistern

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

const (
	service = "/cistern.v1.CacheService/"
	// Ticks are counted, not seconds, so that a pause of this process blames nobody.
	tick          = 500 * time.Millisecond
	patienceTicks = 4
)

// A link is one connection to one replica, with its Multiplex stream.
type link struct {
	connector *connector
	replica   replica
	token     string
	conn      *grpc.ClientConn
	stream    pb.CacheService_MultiplexClient
	limits    atomic.Pointer[limits]
	silence   atomic.Int32 // One more than the ticks since a sign of life was asked for, or 0.
	streams   atomic.Int32 // These keep the connection open, but not its Multiplex stream.
	pings     chan struct{}
	ended     chan struct{} // The stream has.
	unwanted  chan struct{} // It is retired, and has no user.
	dismissed sync.Once
	gatherer

	// Under the connector's mutex.
	users       int
	used        bool // Since the last tick.
	toldToLeave bool // By its replica.
}

type limits struct{ messageSize, gatheredBytes, gatheredCalls int }

// openLink returns once the replica has answered, so no call is ever sent into the unknown.
func openLink(c *connector, replica replica) (*link, *Error) {
	token, err := c.options.readToken()
	if err != nil {
		return nil, err
	}
	conn, cause := replica.dial(c.options)
	if cause != nil {
		return nil, newError(CisternUnreachable, "Cistern at %s: %v", replica.address, cause)
	}
	l := &link{connector: c, replica: replica, token: token, conn: conn, pings: make(chan struct{}, 1),
		ended: make(chan struct{}), unwanted: make(chan struct{}), gatherer: newGatherer()}
	l.silence.Store(1)
	c.spawn(l.watch)
	if err = l.greet(); err != nil {
		close(l.ended)
		close(l.unwanted)
		return nil, err
	}
	c.spawn(l.write)
	return l, nil
}

func (l *link) greet() *Error {
	var cause error
	ctx := l.outgoing(context.Background(), "")
	if l.stream, cause = pb.NewCacheServiceClient(l.conn).Multiplex(ctx); cause != nil {
		return l.errorOf(ctx, cause, nil, false)
	}
	_ = l.stream.Send(&pb.MultiplexRequest{}) // Recv gives the cause of a failure.
	response, cause := l.stream.Recv()
	if cause != nil {
		return l.errorOf(ctx, cause, l.stream.Trailer(), false)
	}
	if response.Limits == nil {
		return newError(ShuttingDown, "%s is stopping", l.replica.address)
	}
	l.note(response)
	return nil
}

func (l *link) note(response *pb.MultiplexResponse) {
	l.silence.Store(0)
	if given := response.Limits; given != nil {
		size := int(given.MaxMessageSize)
		l.limits.Store(&limits{size, least(256<<10, size/2),
			least(1024, least(int(given.MaxBatchOperations), size/32))})
	}
}

func least[T int | time.Duration](a, b T) T {
	if a < b {
		return a
	}
	return b
}

func (l *link) read() {
	response, cause := l.stream.Recv()
	for ; cause == nil; response, cause = l.stream.Recv() {
		l.note(response)
		l.answer(response)
		if response.Reopen {
			l.connector.moveFrom(l, true)
		}
	}
	l.connector.mutex.Lock()
	l.connector.retire(l)
	l.connector.mutex.Unlock()
	close(l.ended)
	l.failAll(func(writeWasSent bool) *Error {
		return l.errorOf(context.Background(), cause, l.stream.Trailer(), writeWasSent)
	})
}

// A failure to send also fails Recv, which gives the cause.
func (l *link) write() {
	for {
		select {
		case <-l.wake:
			for _, message := range l.take(*l.limits.Load()) {
				message.Cache = l.connector.options.Cache
				_ = l.stream.Send(message)
			}
		case <-l.pings:
			_ = l.stream.Send(&pb.MultiplexRequest{})
		case <-l.unwanted:
			l.silence.Store(1)
			_ = l.stream.CloseSend()
			return
		case <-l.ended:
			return
		}
	}
}

// watch closes the connection when it is over or silent, which ends every call on it.
func (l *link) watch() {
	defer l.conn.Close()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()

	for {
		select {
		case <-ticker.C:
			if isClosed(l.ended) {
				if isClosed(l.unwanted) && l.streams.Load() == 0 {
					return
				}
			} else if l.silence.Load() == 0 {
				l.askForLife()
			} else if l.silence.Add(1) > patienceTicks {
				return
			}

		case <-l.connector.life.Done():
			return
		}
	}
}

func (l *link) askForLife() {
	c := l.connector
	if token, err := c.options.readToken(); err == nil && token != l.token {
		c.moveFrom(l, false)
	}
	c.mutex.Lock()
	busy := l.used || l.users > 0 || l.streams.Load() > 0 || l != c.current
	l.used = false
	c.mutex.Unlock()
	if busy {
		l.silence.Store(1)
		signal(l.pings)
	}
}

func isClosed(event chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (l *link) outgoing(ctx context.Context, trace string) context.Context {
	headers := metadata.MD{} // What the context has is meant for other services.
	if l.token != "" {
		headers.Set("authorization", "Bearer "+l.token)
	}
	if trace != "" {
		headers.Set("traceparent", trace)
	}
	return metadata.NewOutgoingContext(ctx, headers)
}

// check says why a request must not be sent.
func (l *link) check(ctx context.Context, size int, deadline time.Time) *Error {
	if limit := l.limits.Load().messageSize; size > limit {
		return newError(TooLarge, "the request is over Cistern's limit of %d bytes", limit)
	}
	if ctx.Err() != nil || time.Until(deadline) <= 0 {
		return errorOfEnd(ctx)
	}
	return nil
}

func (l *link) invoke(ctx context.Context, deadline time.Time, method string, in, out proto.Message, writes bool) *Error {
	ctx, cancel := context.WithDeadline(l.outgoing(ctx, l.connector.options.sampledTrace(ctx)), deadline)
	defer cancel()
	var trailers metadata.MD
	if cause := l.conn.Invoke(ctx, service+method, in, out, grpc.Trailer(&trailers)); cause != nil {
		return l.errorOf(ctx, cause, trailers, writes)
	}
	return nil
}

func (l *link) gather(ctx context.Context, c *call) (*pb.Result, *Error) {
	c.trace = l.connector.options.sampledTrace(ctx)
	return l.await(ctx, c)
}

func (l *link) errorOf(ctx context.Context, cause error, trailers metadata.MD, writes bool) *Error {
	switch {
	case l.connector.life.Err() != nil || ctx.Err() == context.Canceled && isClosed(l.connector.closing):
		return errClosed().afterSending(writes)
	case l.silence.Load() > patienceTicks:
		return newError(CisternUnreachable, "Cistern at %s does not answer", l.replica.address).afterSending(writes)
	case cause == io.EOF:
		return newError(ShuttingDown, "Cistern ended the stream")
	}
	return errorOfRPC(ctx, cause, trailers, l.replica.address, writes)
}
