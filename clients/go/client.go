// Package cistern is the client library for Cistern, which gives pooled access to Redis.
//
//	cache, err := cistern.New("127.0.0.1:50051", cistern.Options{Prefix: "shop:"})
//	_, err = cache.Set(ctx, "greeting", []byte("hello"), cistern.SetOptions{TTL: time.Minute})
//	value, err := cache.Get(ctx, "greeting")
//
// Keys are strings, and may hold any bytes. A miss is ErrNotFound, and a failure an *Error.
package cistern

import (
	"context"
	"time"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/protobuf/proto"
)

// Client is safe for concurrent use. Make one for the process: concurrent calls then share
// messages. A call ends with its context, or after the client's timeout if that comes first.
type Client struct {
	options   *Options
	connector *connector
	flights   *flights
	timeout   time.Duration // Zero unless WithTimeout set it.
}

// New makes a client, which connects on first use. The address is HOST:PORT or unix:PATH, or
// several with commas.
func New(address string, options Options) (*Client, error) {
	if err := options.complete(address); err != nil {
		return nil, err
	}
	return &Client{options: &options, connector: newConnector(&options), flights: newFlights()}, nil
}

// WithTimeout is the same client, whose calls each have this long.
func (c *Client) WithTimeout(timeout time.Duration) *Client {
	view := *c
	view.timeout = timeout
	return &view
}

// Key is the key as Redis has it, for Execute and Borrow, which add no prefix.
func (c *Client) Key(key string) string { return c.options.Prefix + key }

// Close waits for the calls that were made. Blocking commands and streams are ended.
func (c *Client) Close() { c.connector.close() }

// A request is a call that may take several tries. Since its caller waits for it, no later call
// can be meant to follow it, and no order needs keeping.
type request struct {
	try       func(link *link, deadline time.Time) *Error
	size      int
	writes    bool
	extraTime time.Duration // That it waits on purpose. Close does not wait for such a call.
}

const mostTries = 5

func (c *Client) deadline(ctx context.Context, extraTime time.Duration) time.Time {
	timeout := c.timeout
	if timeout == 0 {
		timeout = c.options.Timeout + extraTime
	}
	deadline := time.Now().Add(timeout)
	if own, has := ctx.Deadline(); has && own.Before(deadline) {
		return own
	}
	return deadline
}

func (c *Client) send(ctx context.Context, r request) error {
	deadline := c.deadline(ctx, r.extraTime)
	awaited := r.extraTime == 0
	if err := c.connector.admit(r.size, awaited); err != nil {
		return err
	}
	defer c.connector.dismiss(r.size, awaited)
	for tries := 1; ; tries++ {
		link, err := c.connector.acquire(ctx, deadline)
		if err != nil {
			return err
		}
		if err = link.check(ctx, r.size, deadline); err == nil {
			err = r.try(link, deadline)
		}
		c.connector.release(link, err)
		if err == nil {
			return nil
		}
		pause := pauseAfter(tries, err)
		spent := tries >= mostTries && err.RetryAfter == 0
		if !err.mayRetry() || spent || time.Until(deadline) <= pause || !sleep(ctx, pause) {
			return err
		}
	}
}

// sendAlone makes a unary call.
func (c *Client) sendAlone(ctx context.Context, method string, in, out proto.Message, r request) error {
	if r.extraTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = c.connector.untilClosing(ctx)
		defer cancel()
	}
	r.size = proto.Size(in)
	r.try = func(link *link, deadline time.Time) *Error {
		return link.invoke(ctx, deadline, method, in, out, r.writes)
	}
	return c.send(ctx, r)
}

// sendOperation shares a message with other calls, unless the operation is large.
func (c *Client) sendOperation(ctx context.Context, op *pb.Operation, writes bool) (result *pb.Result, err error) {
	size := proto.Size(op) + operationFraming
	err = c.send(ctx, request{size: size, try: func(link *link, deadline time.Time) (err *Error) {
		if size <= link.limits.Load().gatheredBytes {
			result, err = link.gather(ctx, &call{op: op, size: size, writes: writes, deadline: deadline})
		} else {
			in := &pb.BatchRequest{Cache: c.options.Cache, Operations: []*pb.Operation{op}}
			out := &pb.BatchResponse{}
			if err = link.invoke(ctx, deadline, "Batch", in, out, writes); err == nil {
				result = out.Results[0]
			}
		}
		if err == nil {
			err = errorOfResult(result)
		}
		return err
	}})
	return result, err
}

func sleep(ctx context.Context, pause time.Duration) bool {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
