package cistern

import (
	"context"
	"sync"
	"time"
)

// An older failure to connect says nothing about the present.
const outageMemory = 2 * time.Second

// A connector keeps a link to one replica, moves to another when it must, and bounds the calls.
type connector struct {
	options  *Options
	life     context.Context // Ends every link.
	end      context.CancelFunc
	closing  chan struct{}
	awaited  sync.WaitGroup
	routines sync.WaitGroup

	mutex    sync.Mutex
	current  *link
	last     replica
	search   *search // Nil unless one is under way.
	failure  *Error  // Why the last search found no replica.
	failedAt time.Time
	misses   int // Searches in a row that found none.
	retryAt  time.Time
	calls    int
	bytes    int
}

type search struct {
	over    chan struct{}
	failure *Error
}

func newConnector(options *Options) *connector {
	life, end := context.WithCancel(context.Background())
	return &connector{options: options, life: life, end: end, closing: make(chan struct{})}
}

func errClosed() *Error { return newError(Closed, "the client is closed") }

func (c *connector) admit(size int, awaited bool) *Error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if isClosed(c.closing) {
		return errClosed()
	}
	if c.calls >= c.options.MaxPendingCalls || (c.calls > 0 && c.bytes+size > c.options.MaxPendingBytes) {
		return newError(QueueFull, "the client is at its MaxPendingCalls or MaxPendingBytes")
	}
	c.calls, c.bytes = c.calls+1, c.bytes+size
	if awaited {
		c.awaited.Add(1)
	}
	return nil
}

func (c *connector) dismiss(size int, awaited bool) {
	c.mutex.Lock()
	c.calls, c.bytes = c.calls-1, c.bytes-size
	c.mutex.Unlock()
	if awaited {
		c.awaited.Done()
	}
}

// acquire waits for a link, which stays open until it is released.
func (c *connector) acquire(ctx context.Context, deadline time.Time) (*link, *Error) {
	for {
		c.mutex.Lock()
		if link := c.current; link != nil {
			link.users++
			link.used = true
			c.mutex.Unlock()
			return link, nil
		}
		search, failure := c.connect(), c.failure
		c.mutex.Unlock()
		if search == nil {
			return nil, errClosed()
		}
		timer := time.NewTimer(time.Until(deadline))
		select {
		case <-search.over:
			timer.Stop()
			if search.failure != nil && !search.failure.mayPass() {
				return nil, search.failure
			}
			continue
		case <-ctx.Done():
			timer.Stop()
		case <-timer.C:
		}
		err := errorOfEnd(ctx)
		if failure != nil && err.Reason == Timeout {
			err.Reason, err.Message = failure.Reason, failure.Message
		}
		return nil, err
	}
}

// release takes what the link's user failed with, if anything.
func (c *connector) release(link *link, err *Error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	link.users--
	c.review(link, err)
}

// endStream takes what the stream failed with, if anything.
func (c *connector) endStream(link *link, err *Error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	link.streams.Add(-1)
	c.review(link, err)
}

// review needs the mutex.
func (c *connector) review(link *link, err *Error) {
	if link != c.current || err != nil &&
		(err.Reason == Unauthenticated || err.Reason == ShuttingDown || err.Reason == CisternUnreachable) {
		c.retire(link)
	}
}

// outage says why no replica can be reached, if that is known. It then also looks for one.
func (c *connector) outage() *Error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.failure == nil || time.Since(c.failedAt) >= outageMemory || isClosed(c.closing) || !c.failure.mayPass() {
		return nil
	}
	c.connect()
	return c.failure
}

// untilClosing is for a call that close does not wait for.
func (c *connector) untilClosing(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		select {
		case <-c.closing:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

func (c *connector) close() {
	c.mutex.Lock()
	if !isClosed(c.closing) {
		close(c.closing)
	}
	c.mutex.Unlock()
	c.awaited.Wait()
	c.mutex.Lock()
	c.end()
	c.mutex.Unlock()
	c.routines.Wait()
}

// moveFrom looks for a new link. The old one is used until that is found.
func (c *connector) moveFrom(link *link, toldToLeave bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	link.toldToLeave = link.toldToLeave || toldToLeave
	if link == c.current {
		c.connect()
	}
}

// connect needs the mutex. It gives nil once the client's life is over.
func (c *connector) connect() *search {
	if c.search == nil && c.life.Err() == nil {
		c.search = &search{over: make(chan struct{})}
		last, pause := c.last, time.Until(c.retryAt)
		c.spawn(func() {
			sleep(c.life, pause)
			c.conclude(c.openAny(last))
		})
	}
	return c.search
}

func (c *connector) spawn(work func()) {
	c.routines.Add(1)
	go func() {
		defer c.routines.Done()
		work()
	}()
}

func (c *connector) openAny(last replica) (*link, *Error) {
	replicas, failure := findReplicas(c.life, c.options.addresses, last)
	for _, replica := range replicas {
		link, err := openLink(c, replica)
		if failure = err; err == nil {
			return link, nil
		}
	}
	return nil, failure
}

func (c *connector) conclude(link *link, failure *Error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	search := c.search
	c.search = nil
	defer close(search.over)
	if link == nil && c.current != nil && !c.current.toldToLeave {
		return // Cistern may not know the new token yet. A later tick tries again.
	}
	// Even with no successor: to hold on would keep a stopping replica from its exit.
	if c.current != nil {
		c.retire(c.current)
	}
	c.current, c.failure = link, failure
	if link != nil {
		c.last, c.misses = link.replica, 0
		c.spawn(link.read)
	} else {
		c.misses++
		c.failedAt = time.Now()
		c.retryAt = time.Now().Add(pauseAfter(c.misses+1, failure))
	}
	search.failure = failure
}

// retire needs the mutex.
func (c *connector) retire(link *link) {
	if link == c.current {
		c.current = nil
	}
	if link.users == 0 {
		link.dismissed.Do(func() { close(link.unwanted) })
	}
}
