package cistern

import "sync"

// A flight is one request for a key's value, which other callers in this process may join.
type flight struct {
	landed    chan struct{}
	stored    []byte // Nil for "no such thing".
	err       *Error
	abandoned bool // Its leader has left, so one of those who joined must take over.
}

type flights struct {
	refreshes chan struct{} // Bounds those in the background.

	mutex sync.Mutex
	byKey map[string]*flight
}

func newFlights() *flights {
	return &flights{refreshes: make(chan struct{}, 32), byKey: map[string]*flight{}}
}

func (f *flights) join(key string) (joined *flight, leads bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if joined = f.byKey[key]; joined == nil {
		joined, leads = &flight{landed: make(chan struct{}), abandoned: true}, true
		f.byKey[key] = joined
	}
	return joined, leads
}

func (f *flights) land(key string, own *flight) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.byKey[key] == own {
		delete(f.byKey, key)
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
		delete(f.byKey, string(key))
	}
}

func (f *flights) forgetAll() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.byKey = map[string]*flight{}
}
