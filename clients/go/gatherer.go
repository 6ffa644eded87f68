package cistern

import (
	"context"
	"runtime"
	"sync"
	"time"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/protobuf/types/known/durationpb"
)

const operationFraming = 6 // Its tag and length in a message, at most.

// A call is one try of an operation on a Multiplex stream.
type call struct {
	op       *pb.Operation
	size     int
	writes   bool
	deadline time.Time
	trace    string

	done   chan struct{}
	result *pb.Result
	err    *Error

	sent, abandoned bool // Under the gatherer's mutex.
}

// A gatherer packs the calls of one stream into messages, and gives each its result.
type gatherer struct {
	wake chan struct{} // The queue has calls.

	mutex      sync.Mutex
	queue      []*call
	unanswered map[uint64]*call
	nextIndex  uint64
	shared     bool // Several calls were in flight at the last response.
	failure    *Error
}

func newGatherer() gatherer {
	return gatherer{wake: make(chan struct{}, 1), unanswered: map[uint64]*call{}}
}

func (g *gatherer) await(ctx context.Context, c *call) (*pb.Result, *Error) {
	c.done = make(chan struct{})
	g.mutex.Lock()
	if failure := g.failure; failure != nil {
		g.mutex.Unlock()
		return nil, failure
	}
	g.queue = append(g.queue, c)
	first := len(g.queue) == 1
	g.mutex.Unlock()
	if first {
		signal(g.wake)
	}

	timer := time.NewTimer(time.Until(c.deadline))
	defer timer.Stop()
	select {
	case <-c.done:
		return c.result, c.err
	case <-timer.C:
	case <-ctx.Done():
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	c.abandoned, c.op = true, nil
	return nil, errorOfEnd(ctx).afterSending(c.writes && c.sent)
}

// take empties the queue. A message has one timeout, so only calls with nearly the same deadline
// share it.
func (g *gatherer) take(most limits) (messages []*pb.MultiplexRequest) {
	g.mutex.Lock()
	if g.shared { // The callers whom that woke are about to call again.
		g.mutex.Unlock()
		runtime.Gosched()
		g.mutex.Lock()
	}
	defer g.mutex.Unlock()
	now := time.Now()
	var first *call
	var message *pb.MultiplexRequest
	var size int
	var shortest time.Duration
	for i, c := range g.queue {
		g.queue[i] = nil
		left := c.deadline.Sub(now)
		if c.abandoned || left <= 0 {
			continue
		}
		if first == nil || c.trace != first.trace || size+c.size > most.gatheredBytes ||
			len(message.Operations) >= most.gatheredCalls || c.deadline.Sub(first.deadline).Abs() > left/64 {
			first, size, shortest = c, 0, left+1
			message = &pb.MultiplexRequest{Traceparent: c.trace}
			messages = append(messages, message)
		}
		if left < shortest {
			// A little less, so that Cistern's answer, which names the cause, comes in time.
			shortest, message.Timeout = left, durationpb.New(left-least(left/16, 50*time.Millisecond))
		}
		size += c.size
		message.Operations = append(message.Operations, c.op)
		c.sent = true
		g.unanswered[g.nextIndex] = c
		g.nextIndex++
	}
	g.queue = g.queue[:0]
	return messages
}

func (g *gatherer) answer(response *pb.MultiplexResponse) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.shared = len(g.unanswered) > 1
	for i, index := range response.Indexes {
		c := g.unanswered[index]
		delete(g.unanswered, index)
		c.result = response.Results[i]
		close(c.done)
	}
}

func (g *gatherer) failAll(why func(writeWasSent bool) *Error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.failure = why(false)
	for _, c := range g.unanswered {
		g.queue = append(g.queue, c)
	}
	for _, c := range g.queue {
		c.err = why(c.writes && c.sent)
		close(c.done)
	}
	g.queue, g.unanswered = nil, nil
}
