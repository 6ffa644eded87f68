package cistern

import (
	"context"
	"io"
	"strings"
	"sync"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// A stream is one RPC, which holds its link until close. It lasts as long as its context.
type stream struct {
	rpc    grpc.ClientStream
	ctx    context.Context
	cancel context.CancelFunc
	link   *link
	writes bool
	closed sync.Once
}

func (c *Client) openStream(ctx context.Context, method string, writes bool) (*stream, *Error) {
	if err := c.connector.admit(0, false); err != nil {
		return nil, err
	}
	defer c.connector.dismiss(0, false)
	link, err := c.connector.acquire(ctx, c.deadline(ctx, 0))
	if err != nil {
		return nil, err
	}
	defer c.connector.release(link, nil)
	link.streams.Add(1)
	s := &stream{link: link, writes: writes}
	s.ctx, s.cancel = context.WithCancel(link.outgoing(ctx, c.options.sampledTrace(ctx)))
	var cause error
	both := &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}
	if s.rpc, cause = link.conn.NewStream(s.ctx, both, service+method); cause != nil {
		err = link.errorOf(s.ctx, cause, nil, false)
		s.close(err)
	}
	return s, err
}

// ask opens a stream with its one request.
func (c *Client) ask(ctx context.Context, method string, request proto.Message, writes bool) (*stream, *Error) {
	s, err := c.openStream(ctx, method, writes)
	if err == nil {
		_ = s.rpc.SendMsg(request) // read gives the cause of a failure.
		_ = s.rpc.CloseSend()
	}
	return s, err
}

// read gives false and no error at a good end.
func (s *stream) read(response proto.Message) (more bool, err *Error) {
	cause := s.rpc.RecvMsg(response)
	if cause == nil {
		return true, nil
	}
	if cause != io.EOF {
		err = s.link.errorOf(s.ctx, cause, s.rpc.Trailer(), s.writes)
	}
	s.close(err)
	return false, err
}

func (s *stream) close(err *Error) {
	s.closed.Do(func() {
		s.cancel()
		s.link.connector.endStream(s.link, err)
	})
}

// readAll calls `take` after each response, until that gives false. It starts again, a few times,
// if that is safe.
func (c *Client) readAll(ctx context.Context, method string, request, response proto.Message, writes bool, take func() bool) error {
	for tries := 1; ; tries++ {
		s, err := c.ask(ctx, method, request, writes)
		if s == nil {
			return err
		}
		defer s.close(nil)
		for more := err == nil; more; more = more && take() {
			more, err = s.read(response)
		}
		if err == nil {
			return nil
		}
		if tries == mostTries || !err.mayRetry() || !sleep(ctx, pauseAfter(tries, err)) {
			return err
		}
	}
}

func (c *Client) pattern(match string) []byte { return []byte(escapeGlob(c.options.Prefix) + match) }

func (c *Client) withoutPrefix(name []byte) string {
	return strings.TrimPrefix(string(name), c.options.Prefix)
}

// Scan visits the keys that match a Redis glob pattern, until `visit` gives false. A key may repeat.
func (c *Client) Scan(ctx context.Context, match string, visit func(key string) bool) error {
	request, page := &pb.ScanRequest{Cache: c.options.Cache, Match: c.pattern(match)}, &pb.ScanResponse{}
	return c.readAll(ctx, "Scan", request, page, false, func() bool {
		for _, key := range page.Keys {
			if !visit(c.withoutPrefix(key)) {
				return false
			}
		}
		return true
	})
}

// DeleteMatching deletes the keys that match, and stops their loads. It gives their number.
func (c *Client) DeleteMatching(ctx context.Context, match string) (deleted int64, err error) {
	if match == "" {
		return 0, newError(InvalidRequest, "match must not be empty; for every key, give *")
	}
	defer c.flights.forgetAll()
	request := &pb.DeleteMatchingRequest{Cache: c.options.Cache, Match: c.pattern(match)}
	progress := &pb.DeleteMatchingResponse{}
	err = c.readAll(ctx, "DeleteMatching", request, progress, true, func() bool {
		deleted = progress.DeletedCount
		return true
	})
	return deleted, err
}

// Event is a published message, or a gap: messages may have been lost, and now arrive again.
type Event struct {
	Channel string
	Payload []byte
	Gap     bool
}

// Subscription is in force until Close, or the end of the context that it was made with.
type Subscription struct {
	client  *Client
	ctx     context.Context
	cancel  context.CancelFunc
	request *pb.SubscribeRequest
	stream  *stream
}

// Subscribe returns once the subscription is in force. It reconnects, and then gives a gap.
func (c *Client) Subscribe(ctx context.Context, channels, patterns []string) (*Subscription, error) {
	s := &Subscription{client: c, request: &pb.SubscribeRequest{Cache: c.options.Cache, Channels: c.single().keys(channels)}}
	for _, pattern := range patterns {
		s.request.Patterns = append(s.request.Patterns, c.pattern(pattern))
	}
	s.ctx, s.cancel = context.WithCancel(ctx)
	if err := s.open(); err != nil {
		s.cancel()
		return nil, err
	}
	return s, nil
}

func (s *Subscription) open() *Error {
	stream, err := s.client.ask(s.ctx, "Subscribe", s.request, false)
	if err == nil {
		s.stream = stream
		go func() { // Nobody may be reading when the context ends.
			<-stream.ctx.Done()
			stream.close(nil)
		}()
		_, err = stream.read(&pb.SubscribeResponse{}) // The first says that all are in force.
	}
	return err
}

// Next waits for an event. It is for one goroutine at a time.
func (s *Subscription) Next() (Event, error) {
	response := &pb.SubscribeResponse{}
	more, err := s.stream.read(response)
	if more {
		return Event{s.client.withoutPrefix(response.Channel), response.Payload, response.Gap}, nil
	}
	if err == nil {
		err = newError(ShuttingDown, "Cistern ended the subscription")
	}
	for tries := 1; err != nil; tries++ {
		refused := err.Reason == Unauthenticated && tries > 1
		if refused || !(err.mayRetry() || err.Reason == Timeout) || !sleep(s.ctx, pauseAfter(tries, err)) {
			return Event{}, err
		}
		err = s.open()
	}
	return Event{Gap: true}, nil
}

// Close ends the subscription, and a Next that is waiting.
func (s *Subscription) Close() { s.cancel() }

// Connection is one Redis connection, for WATCH and MULTI. It is for one goroutine.
type Connection struct {
	client     *Client
	stream     *stream
	routingKey []byte
}

// Borrow lends a connection to `use`, and returns once it is back in its pool. In a cluster it
// goes to the primary of routingKey or, if that is empty, of the first command's key.
func (c *Client) Borrow(ctx context.Context, routingKey string, use func(*Connection) error) error {
	s, err := c.openStream(ctx, "Borrow", true)
	if err != nil {
		return err
	}
	defer func() {
		_ = s.rpc.CloseSend()
		_, _ = s.read(&pb.BorrowResponse{}) // Every command has had its own answer.
		s.close(nil)
	}()
	connection := &Connection{client: c, stream: s}
	if routingKey != "" {
		connection.routingKey = []byte(c.Key(routingKey))
	}
	return use(connection)
}

// Execute is as the client's. After a RedisError the connection can still be used.
func (c *Connection) Execute(args ...any) (any, error) {
	b := c.client.single()
	words := b.words(args)
	if b.invalid != nil {
		return nil, b.invalid
	}
	if isClosed(c.client.connector.closing) {
		return nil, errClosed()
	}
	defer c.client.flights.forgetAll()
	_ = c.stream.rpc.SendMsg(&pb.BorrowRequest{Cache: c.client.options.Cache, Args: words, RoutingKey: c.routingKey})
	response := &pb.BorrowResponse{}
	if more, err := c.stream.read(response); err != nil {
		return nil, err
	} else if !more {
		return nil, newError(Closed, "the connection has been given back")
	}
	reply := native(response.Reply)
	if err, failed := reply.(*Error); failed {
		return nil, err
	}
	return reply, nil
}
