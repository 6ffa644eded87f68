package cistern

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"strconv"
	"strings"
	"time"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// ErrNotFound is a miss.
var ErrNotFound = errors.New("cistern: not found")

// Reason is why a call failed. Test for one with errors.Is(err, cistern.Timeout).
type Reason string

// The reasons that Cistern gives, and then those of this library.
const (
	InvalidRequest   Reason = "INVALID_REQUEST"
	UnknownCache     Reason = "UNKNOWN_CACHE"
	Unauthenticated  Reason = "UNAUTHENTICATED"
	NotAllowed       Reason = "NOT_ALLOWED"
	TooLarge         Reason = "TOO_LARGE"
	Overloaded       Reason = "OVERLOADED"
	ClientLimit      Reason = "CLIENT_LIMIT"
	PoolExhausted    Reason = "POOL_EXHAUSTED"
	PoolSuspended    Reason = "POOL_SUSPENDED"
	RedisOutOfMemory Reason = "REDIS_OUT_OF_MEMORY"
	RedisUnreachable Reason = "REDIS_UNREACHABLE"
	RedisAuthFailed  Reason = "REDIS_AUTH_FAILED"
	RedisNotReady    Reason = "REDIS_NOT_READY"
	RedisError       Reason = "REDIS_ERROR"
	ShuttingDown     Reason = "SHUTTING_DOWN"
	Timeout          Reason = "TIMEOUT"
	OutcomeUnknown   Reason = "OUTCOME_UNKNOWN"
	LeaseRevoked     Reason = "LEASE_REVOKED"
	LoadFailed       Reason = "LOAD_FAILED"

	CisternUnreachable Reason = "CISTERN_UNREACHABLE"
	UnsupportedServer  Reason = "UNSUPPORTED_SERVER"
	QueueFull          Reason = "QUEUE_FULL"
	Cancelled          Reason = "CANCELLED"
	Closed             Reason = "CLOSED"
)

func (r Reason) Error() string { return string(r) }

// Error is a failed call. Never repeat a write that MayHaveApplied.
type Error struct {
	Reason         Reason
	Message        string
	RedisError     string // The first word of Redis's own error, if it gave one.
	MayHaveApplied bool
	RetryAfter     time.Duration

	cause error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Reason, e.Message) }

// Is matches the error's Reason.
func (e *Error) Is(target error) bool { return target == e.Reason }

// Unwrap gives the context's error, if that ended the call.
func (e *Error) Unwrap() error { return e.cause }

func newError(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// mayPass says whether the same call could succeed a moment later.
func (e *Error) mayPass() bool {
	switch e.Reason {
	case CisternUnreachable, ClientLimit, Overloaded, PoolExhausted, PoolSuspended, RedisNotReady,
		RedisUnreachable, ShuttingDown:
		return true
	}
	return false
}

// A new link reads the token again, and fails at once if that is no cure.
func (e *Error) mayRetry() bool {
	return !e.MayHaveApplied && (e.mayPass() || e.Reason == Unauthenticated)
}

func pauseAfter(tries int, err *Error) time.Duration {
	pause := 500 * time.Millisecond
	if tries < 6 {
		pause = 10 * time.Millisecond << tries
	}
	return err.RetryAfter + pause/2 + time.Duration(rand.Int63n(int64(pause/2)))
}

func (e *Error) afterSending(writes bool) *Error {
	if writes {
		return &Error{Reason: OutcomeUnknown, Message: e.Message, MayHaveApplied: true, cause: e.cause}
	}
	return e
}

// errorOfEnd is for a call whose context or time is over.
func errorOfEnd(ctx context.Context) *Error {
	if ctx.Err() == context.Canceled {
		return &Error{Reason: Cancelled, Message: "the call was cancelled", cause: context.Canceled}
	}
	const message = "Cistern gave no answer before the call's deadline"
	return &Error{Reason: Timeout, Message: message, cause: context.DeadlineExceeded}
}

func errorOfResult(result *pb.Result) *Error {
	e := result.GetError()
	if e == nil {
		return nil
	}
	return &Error{Reason(e.Reason), e.Message, e.RedisError, e.MayHaveApplied, e.RetryAfter.AsDuration(), nil}
}

func errorOfRedis(text string) *Error {
	word, _, _ := strings.Cut(text, " ")
	return &Error{Reason: RedisError, Message: text, RedisError: word}
}

func errorOfRPC(ctx context.Context, err error, trailers metadata.MD, address string, writes bool) *Error {
	trailer := func(name string) string { return strings.Join(trailers.Get(name), "") }
	rpc := status.Convert(err)
	if reason := trailer("cistern-reason"); reason != "" {
		wait, _ := strconv.Atoi(trailer("grpc-retry-pushback-ms"))
		return &Error{Reason(reason), rpc.Message(), trailer("cistern-redis-error"),
			trailer("cistern-may-have-applied") != "", time.Duration(wait) * time.Millisecond, nil}
	}
	if rpc.Code() == codes.Unimplemented {
		return newError(UnsupportedServer, "%s is a Cistern older than 0.2.0, or is not Cistern's data port", address)
	}
	if rpc.Code() == codes.DeadlineExceeded || ctx.Err() != nil {
		return errorOfEnd(ctx).afterSending(writes)
	}
	return newError(CisternUnreachable, "Cistern at %s: %s", address, rpc.Message()).afterSending(writes)
}
