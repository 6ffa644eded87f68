package cistern

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/protobuf/types/known/durationpb"
)

// LoadOptions are those of one GetOrLoad.
type LoadOptions struct {
	TTL time.Duration // If zero, the cache's default applies.
	// With less than this left to live, the value is loaded again in the background.
	RefreshBefore time.Duration
	// Without this, the loader stands in for a cache that cannot be reached.
	FailIfUnreachable bool
}

// GetOrLoad gives the cached value, or else the loader's. One caller in all processes runs its
// loader, and gets its error unchanged; those who wait for that caller get LoadFailed. The loader's
// context ends with the caller's, or after LoadTimeout.
func GetOrLoad[T any](ctx context.Context, c *Client, key string, codec Codec[T],
	loader func(context.Context) (T, error), o LoadOptions) (none T, _ error) {
	if o.RefreshBefore != 0 && o.RefreshBefore >= o.TTL {
		return none, newError(InvalidRequest, "RefreshBefore needs a TTL, and must be below it")
	}
	l := &load[T]{c, c.Key(key), codec, loader, o, time.Now().Add(c.options.LoadTimeout)}
	for {
		if ctx.Err() != nil {
			return none, errorOfEnd(ctx)
		}
		flight, leads := c.flights.join(flightName{l.key, o.FailIfUnreachable}, c.options.LoadTimeout)
		if leads {
			return l.lead(ctx, flight)
		}
		if err := l.await(ctx, flight); err != nil {
			return none, err
		}
		if flight.stored != nil {
			return codec.Decode(flight.stored)
		}
		if !flight.abandoned {
			return none, nil
		}
	}
}

type load[T any] struct {
	*Client
	key    string
	codec  Codec[T]
	loader func(context.Context) (T, error)
	LoadOptions
	giveUp time.Time
}

func (l *load[T]) await(ctx context.Context, f *flight) *Error {
	timer := time.NewTimer(time.Until(l.giveUp))
	defer timer.Stop()
	select {
	case <-f.landed:
		return f.err
	case <-ctx.Done():
		return errorOfEnd(ctx)
	case <-timer.C:
		return newError(Timeout, "another caller's load outlasted LoadTimeout")
	}
}

// lead lets the request outlast its caller, because only the answer can give a granted claim up.
func (l *load[T]) lead(ctx context.Context, f *flight) (none T, _ error) {
	var got *pb.GetOrClaimResponse
	var err error
	answered := make(chan struct{}) // With no buffer, so that both sides agree who lands the flight.
	go func() {
		got, err = l.ask(ctx)
		select {
		case answered <- struct{}{}:
		case <-ctx.Done():
			l.decline(detached{ctx}, f, got)
		}
	}()
	select {
	case <-answered:
		return l.take(ctx, f, got, err)
	case <-ctx.Done():
		return none, errorOfEnd(ctx)
	}
}

func (l *load[T]) decline(ctx context.Context, f *flight, got *pb.GetOrClaimResponse) {
	defer l.flights.land(f)
	for _, claim := range [][]byte{got.GetClaim(), got.GetRefreshClaim()} {
		if len(claim) > 0 {
			l.fill(ctx, claim, &pb.FillRequest{})
		}
	}
}

func (l *load[T]) take(ctx context.Context, f *flight, got *pb.GetOrClaimResponse, err error) (value T, _ error) {
	defer l.flights.land(f)
	var failure *Error
	if found, has := got.GetOutcome().(*pb.GetOrClaimResponse_Value); err != nil {
		errors.As(err, &failure)
	} else if has {
		f.stored = notNil(found.Value)
		value, err = l.codec.Decode(f.stored)
	} else if value, f.stored, err = l.run(ctx, got.GetClaim()); err != nil {
		failure = newError(LoadFailed, "another caller's load failed: %T", err)
	}
	if claim := got.GetRefreshClaim(); len(claim) > 0 {
		go l.refresh(detached{ctx}, claim)
	}
	if f.abandoned = failure != nil && isOver(ctx); !f.abandoned {
		f.err = failure
	}
	return value, err
}

// A call can end a little before its context does.
func isOver(ctx context.Context) bool {
	deadline, has := ctx.Deadline()
	return ctx.Err() != nil || has && time.Until(deadline) < 50*time.Millisecond
}

// ask gives neither value nor claim if the cache is unreachable.
func (l *load[T]) ask(ctx context.Context) (got *pb.GetOrClaimResponse, err error) {
	in := &pb.GetOrClaimRequest{Cache: l.options.Cache, Key: []byte(l.key),
		ClaimTtl: durationpb.New(l.options.ClaimTTL), RefreshBefore: optional(l.RefreshBefore)}
	waiting := false
	if outage := l.connector.outage(); outage != nil {
		err = outage
	} else {
		// It counts as a read: a claim whose answer is lost only expires.
		var result *pb.Result
		result, err = l.sendOperation(detached{ctx}, &pb.Operation{Kind: &pb.Operation_GetOrClaim{GetOrClaim: in}}, false)
		got = result.GetGetOrClaim()
	}
	if waiting = got.GetBusy(); waiting {
		err = l.WithTimeout(time.Until(l.giveUp)).sendAlone(detached{ctx}, "GetOrClaim", in, got, request{extraTime: forEver})
	}
	var failure *Error
	if !errors.As(err, &failure) {
		return got, nil
	}
	switch failure.Reason {
	case Timeout, OutcomeUnknown:
		if waiting {
			return nil, err
		}
	case CisternUnreachable, RedisUnreachable, RedisNotReady, ShuttingDown:
	default:
		return nil, err
	}
	if l.FailIfUnreachable || isOver(ctx) {
		return nil, err
	}
	l.options.OnError(err)
	return nil, nil
}

func (l *load[T]) run(ctx context.Context, claim []byte) (value T, stored []byte, err error) {
	fill := &pb.FillRequest{} // After a panic or a cancellation, this gives the claim up.
	if len(claim) > 0 {
		keeping, stop := context.WithTimeout(detached{ctx}, l.options.LoadTimeout)
		go l.keep(keeping, claim)
		defer l.fill(detached{ctx}, claim, fill)
		defer stop()
	}
	loading, cancel := context.WithTimeout(ctx, l.options.LoadTimeout)
	defer cancel()
	if value, err = l.loader(loading); err == nil {
		stored, err = l.codec.Encode(value)
	}
	if err == nil && stored != nil {
		fill.Value, fill.Ttl = stored, optional(l.TTL)
	} else if err != nil && !isOver(loading) {
		kind := fmt.Sprintf("%T", err) // Its text may hold what other callers must not see.
		fill.Failure = &kind
	}
	return value, stored, err
}

func (l *load[T]) keep(ctx context.Context, claim []byte) {
	giveUp, _ := ctx.Deadline()
	for sleep(ctx, l.options.ClaimTTL/3) {
		ttl := durationpb.New(least(l.options.ClaimTTL, time.Until(giveUp)))
		in := &pb.ExtendClaimRequest{Key: []byte(l.key), Claim: claim, ClaimTtl: ttl}
		result, err := l.sendOperation(ctx, &pb.Operation{Kind: &pb.Operation_ExtendClaim{ExtendClaim: in}}, false)
		if errors.Is(err, Closed) || err == nil && !result.GetExtendClaim().GetExtended() {
			return
		}
	}
}

// A claim is used once, so this may be repeated as a read may.
func (l *load[T]) fill(ctx context.Context, claim []byte, in *pb.FillRequest) {
	in.Key, in.Claim = []byte(l.key), claim
	if _, err := l.sendOperation(ctx, &pb.Operation{Kind: &pb.Operation_Fill{Fill: in}}, false); err != nil {
		l.options.OnError(err)
		if in.Value != nil {
			go l.fill(ctx, claim, &pb.FillRequest{})
		}
	}
}

func (l *load[T]) refresh(ctx context.Context, claim []byte) {
	select {
	case l.flights.refreshes <- struct{}{}:
		defer func() { <-l.flights.refreshes }()
	default:
		l.fill(ctx, claim, &pb.FillRequest{})
		return
	}
	defer func() { // No caller can recover on this goroutine.
		if cause := recover(); cause != nil {
			l.options.OnError(newError(LoadFailed, "a refresh panicked: %v\n%s", cause, debug.Stack()))
		}
	}()
	if _, _, err := l.run(ctx, claim); err != nil {
		l.options.OnError(err)
	}
}

// A detached context has the values of its parent, and not its end.
type detached struct{ context.Context }

func (detached) Deadline() (time.Time, bool) { return time.Time{}, false }
func (detached) Done() <-chan struct{}       { return nil }
func (detached) Err() error                  { return nil }
