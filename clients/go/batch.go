package cistern

import (
	"context"
	"fmt"

	pb "cistern.invalid/client/cisternv1"
)

// Batch collects operations for one request. It is for one goroutine.
type Batch struct {
	client  *Client
	steps   []*step // Nil in a batch of one.
	invalid error
}

type step struct {
	op      *pb.Operation
	written [][]byte // The keys that it may change. Nil if it only reads.
	result  *pb.Result
}

// Pending is the outcome of one operation, once its batch has run.
type Pending[T any] struct {
	step
	batch  *Batch
	decode func(*pb.Result) (T, error)
}

// Result gives what the client's method of the same name would have.
func (p *Pending[T]) Result() (none T, _ error) {
	if p.result == nil {
		return none, newError(InvalidRequest, "the batch has not been answered")
	}
	if err := errorOfResult(p.result); err != nil {
		return none, err
	}
	return p.decode(p.result)
}

// Atomic runs the operations that `fill` adds as one transaction, and gives the first error.
func (c *Client) Atomic(ctx context.Context, fill func(*Batch)) error {
	return c.runBatch(ctx, true, fill)
}

// Batch is as Atomic, but other callers' commands may come between.
func (c *Client) Batch(ctx context.Context, fill func(*Batch)) error {
	return c.runBatch(ctx, false, fill)
}

func (c *Client) runBatch(ctx context.Context, atomic bool, fill func(*Batch)) error {
	b := &Batch{client: c, steps: []*step{}}
	if fill(b); b.invalid != nil {
		return b.invalid
	}
	in, out := &pb.BatchRequest{Cache: c.options.Cache, Atomic: atomic}, &pb.BatchResponse{}
	writes := false
	for _, step := range b.steps {
		in.Operations = append(in.Operations, step.op)
		writes = writes || step.written != nil
		defer c.flights.forget(step.written)
	}
	if err := c.sendAlone(ctx, "Batch", in, out, request{writes: writes}); err != nil {
		return err
	}
	var first *Error
	applied := false
	for i, step := range b.steps {
		step.result = out.Results[i]
		err := errorOfResult(step.result)
		applied = applied || (err == nil && step.written != nil) || (err != nil && err.MayHaveApplied)
		if first == nil {
			first = err
		}
	}
	if first == nil {
		return nil
	}
	first.MayHaveApplied = applied
	return first
}

func (c *Client) single() *Batch { return &Batch{client: c} }

func add[T any](b *Batch, op *pb.Operation, written [][]byte, decode func(*pb.Result) (T, error)) *Pending[T] {
	p := &Pending[T]{step{op: op, written: written}, b, decode}
	if b.steps != nil {
		b.steps = append(b.steps, &p.step)
	}
	return p
}

func (p *Pending[T]) await(ctx context.Context) (none T, _ error) {
	if p.batch.invalid != nil {
		return none, p.batch.invalid
	}
	result, err := p.batch.client.sendOperation(ctx, p.op, p.written != nil)
	p.batch.client.flights.forget(p.written)
	if err != nil {
		return none, err
	}
	return p.decode(result)
}

func (b *Batch) key(key string) []byte {
	prefix := b.client.options.Prefix
	return append(append(make([]byte, 0, len(prefix)+len(key)), prefix...), key...)
}

func (b *Batch) keys(keys []string) [][]byte {
	full := make([][]byte, len(keys))
	for i, key := range keys {
		full[i] = b.key(key)
	}
	return full
}

func (b *Batch) words(args []any) [][]byte {
	words := make([][]byte, len(args))
	for i, arg := range args {
		switch word := arg.(type) {
		case []byte:
			words[i] = clone(word)
		case string, int, int32, int64, uint, uint32, uint64, float32, float64:
			words[i] = fmt.Append(nil, word)
		default:
			b.invalid = newError(InvalidRequest, "an argument is a %T, and not a string, bytes or a number", arg)
		}
	}
	return words
}
