package cistern

import (
	"context"
	"errors"
	"os"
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
