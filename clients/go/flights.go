package cistern

import (
	"sync"
	"time"
)

// A flight is one request for a key's value, which other callers in this process may join.
type flight struct {
	name      flightName
	giveUp    time.Time // Nobody joins later, since its loader may hang.
	landed    chan struct{}
	stored    []byte // Nil for "no such thing".
	err       *Error
	abandoned bool // Its leader has left, so one of those who joined must take over.
}

// Callers share a flight only if they want the same from a cache that cannot be reached.
type flightName struct {
	key               string
	failIfUnreachable bool
}

type flights struct {
	refreshes chan struct{} // Bounds those in the background.

	mutex  sync.Mutex
	byName map[flightName]*flight
}

func newFlights() *flights {
	return &flights{refreshes: make(chan struct{}, 32), byName: map[flightName]*flight{}}
}

func (f *flights) join(name flightName, timeout time.Duration) (joined *flight, leads bool) {
	now := time.Now()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if joined = f.byName[name]; joined == nil || now.After(joined.giveUp) {
		joined = &flight{name: name, giveUp: now.Add(timeout), landed: make(chan struct{}), abandoned: true}
		f.byName[name], leads = joined, true
	}
	return joined, leads
}

func (f *flights) land(own *flight) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.byName[own.name] == own {
		delete(f.byName, own.name)
	}
	close(own.landed)
}

// forget follows a write, so that whoever knows of the write joins no request from before it.
func (f *flights) forget(keys [][]byte) {
	if len(keys) == 0 {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, key := range keys {
		delete(f.byName, flightName{string(key), false})
		delete(f.byName, flightName{string(key), true})
	}
}

func (f *flights) forgetAll() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.byName = map[flightName]*flight{}
}
