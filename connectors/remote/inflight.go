package remote

import (
	"sync"

	"github.com/mcp-connectors/mcp-connectors/connector"
)

const (
	// firstID is past the ids that the handshake used.
	firstID = 100
	// progressBacklog is how many reports may wait for a slow client. More are dropped.
	progressBacklog = 256
)

type progressFunc func(done, total float64, message string)

// inFlight tracks the requests that somebody is waiting for.
type inFlight struct {
	mu      sync.Mutex
	issued  int64
	waiters map[int64]*waiter
}

// waiter gets its reports through a goroutine of its own, which the first one
// starts, so that a slow client holds up nobody else's answers.
type waiter struct {
	progress progressFunc
	reports  chan connector.Progress
	relaying sync.WaitGroup
}

func (f *inFlight) nextID() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.issued++
	return firstID + f.issued
}

// begin returns the id of a new request. progress may be nil.
func (f *inFlight) begin(progress progressFunc) int64 {
	id := f.nextID()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.waiters == nil {
		f.waiters = map[int64]*waiter{}
	}
	f.waiters[id] = &waiter{progress: progress}
	return id
}

// finish returns once the request's reports have been passed on.
func (f *inFlight) finish(id int64) {
	f.mu.Lock()
	w := f.waiters[id]
	delete(f.waiters, id)
	f.mu.Unlock()
	if w.reports != nil {
		close(w.reports)
		w.relaying.Wait()
	}
}

func (f *inFlight) report(id int64, report connector.Progress) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := f.waiters[id]
	if w == nil || w.progress == nil {
		return
	}
	if w.reports == nil {
		w.reports = make(chan connector.Progress, progressBacklog)
		w.relaying.Go(func() {
			for report := range w.reports {
				w.progress(report.Done, report.Total, report.Message)
			}
		})
	}
	select {
	case w.reports <- report:
	default:
	}
}

func (f *inFlight) waitingBefore(id int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for waiting := range f.waiters {
		if waiting < id {
			return true
		}
	}
	return false
}
