package cistern

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// CISTERN_ADDRESS names a Cistern.
func newTestClient(t *testing.T) *Client {
	c, err := New(os.Getenv("CISTERN_ADDRESS"), Options{Prefix: t.Name(), Timeout: 30 * time.Second, ClaimTTL: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestACancelledCallIsNotSentAndMatchesBothErrors(t *testing.T) {
	c := newTestClient(t)
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := c.Increment(ctx, "n", 1, 0); !errors.Is(err, Cancelled) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := c.Get(context.Background(), "n"); err != ErrNotFound {
		t.Errorf("got %v", err)
	}
}

func TestAMissInABatchIsNoFailure(t *testing.T) {
	var got *Pending[[]byte]
	if err := newTestClient(t).Batch(context.Background(), func(b *Batch) { got = b.Get("k") }); err != nil {
		t.Fatal(err)
	}
	if _, err := got.Result(); err != ErrNotFound {
		t.Errorf("got %v", err)
	}
}

func TestAnArgumentOfAnotherTypeIsRefused(t *testing.T) {
	if _, err := newTestClient(t).Execute(context.Background(), "EXPIRE", "k", time.Second); !errors.Is(err, InvalidRequest) {
		t.Errorf("got %v", err)
	}
}

func TestOthersTakeOverFromALoaderThatIsCancelledOrPanics(t *testing.T) {
	c := newTestClient(t)
	for _, key := range []string{"cancel", "panic"} {
		ctx, cancel := context.WithCancel(context.Background())
		loading := make(chan struct{})
		go func(key string) {
			defer func() { _ = recover() }()
			_, _ = GetOrLoad(ctx, c, key, JSON[int](), func(ctx context.Context) (int, error) {
				close(loading)
				if <-ctx.Done(); key == "panic" {
					panic(key)
				}
				return 0, ctx.Err()
			}, LoadOptions{})
		}(key)
		<-loading
		values := make(chan int)
		for i := 0; i < 20; i++ {
			go func(key string) {
				value, _ := GetOrLoad(context.Background(), c, key, JSON[int](), func(context.Context) (int, error) { return 7, nil }, LoadOptions{})
				values <- value
			}(key)
		}
		_, _ = c.Get(ctx, "other")
		cancel()
		for i := 0; i < 20; i++ {
			if value := <-values; value != 7 {
				t.Errorf("%s: got %d", key, value)
			}
		}
	}
}

func seven(context.Context) (int, error) { return 7, nil }

func TestAClaimGrantedAfterItsCallerLeftIsGivenUp(t *testing.T) {
	c, other := newTestClient(t), newTestClient(t)
	other.options.LoadTimeout = 10 * time.Second
	for i := 0; i < 200; i++ {
		key := strconv.Itoa(i)
		ctx, cancel := context.WithCancel(context.Background())
		go func(spins int) { // Some of these come while the request is in flight.
			for ; spins > 0; spins-- {
				runtime.Gosched()
			}
			cancel()
		}(i)
		_, _ = GetOrLoad(ctx, c, key, JSON[int](), seven, LoadOptions{})
		if _, err := GetOrLoad(context.Background(), other, key, JSON[int](), seven, LoadOptions{}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestALoadersContextEndsAfterLoadTimeout(t *testing.T) {
	c := newTestClient(t)
	c.options.LoadTimeout = 50 * time.Millisecond
	_, err := GetOrLoad(context.Background(), c, "k", JSON[int](), func(ctx context.Context) (int, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	}, LoadOptions{})
	if err != context.DeadlineExceeded {
		t.Errorf("got %v", err)
	}
}

func TestAPanicInARefreshGoesToOnError(t *testing.T) {
	c, ctx, heard := newTestClient(t), context.Background(), make(chan error, 1)
	c.options.OnError = func(err error) { heard <- err }
	if _, err := c.Set(ctx, "k", []byte("1"), SetOptions{TTL: time.Minute}); err != nil {
		t.Fatal(err)
	}
	value, err := GetOrLoad(ctx, c, "k", JSON[int](), func(context.Context) (int, error) { panic("teapot") },
		LoadOptions{TTL: time.Hour, RefreshBefore: 2 * time.Minute})
	if value != 1 || err != nil {
		t.Fatalf("got %d, %v", value, err)
	}
	if err := <-heard; !errors.Is(err, LoadFailed) || !strings.Contains(err.Error(), "teapot") {
		t.Errorf("got %v", err)
	}
}

func TestStreamsOfAClosedClientGiveClosed(t *testing.T) {
	c, ctx := newTestClient(t), context.Background()
	subscription, err := c.Subscribe(ctx, []string{"news"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer subscription.Close()
	err = c.Borrow(ctx, "", func(connection *Connection) error {
		c.Close()
		_, err := connection.Execute("GET", "k")
		return err
	})
	if _, next := subscription.Next(); !errors.Is(err, Closed) || !errors.Is(next, Closed) {
		t.Errorf("got %v and %v", err, next)
	}
}
