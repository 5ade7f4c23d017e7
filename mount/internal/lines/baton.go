package lines

import (
	"sync/atomic"
	"time"
)

// lookEvery is how often a baton's holder is looked at. It loses the baton
// within two looks.
const lookEvery = 2 * time.Millisecond

// Baton is the role of reading a stream. Its holder may do quick work between
// two reads, which is far cheaper than waking another goroutine. If the work
// turns out slow, the role passes to a new goroutine.
type Baton struct {
	// steps is odd while the holder is at work.
	steps   atomic.Uint64
	watched atomic.Bool
	resume  func()
}

// NewBaton returns a baton that calls resume, on a new goroutine, when it passes on.
func NewBaton(resume func()) *Baton { return &Baton{resume: resume} }

// Do runs work for the holder, and reports whether the caller is still the holder.
func (b *Baton) Do(work func()) bool {
	step := b.steps.Add(1)
	if !b.watched.Swap(true) {
		b.watch(step)
	}
	work()
	return b.steps.CompareAndSwap(step, step+1)
}

// watch goes on for as long as there is work, so that a busy holder sets no timers.
func (b *Baton) watch(last uint64) {
	time.AfterFunc(lookEvery, func() {
		switch step := b.steps.Load(); {
		case step != last:
			b.watch(step)
		case step%2 == 0:
			b.watched.Store(false)
			if step = b.steps.Load(); step != last && !b.watched.Swap(true) {
				b.watch(step) // Work began as we were leaving.
			}
		default:
			passed := b.steps.CompareAndSwap(step, step+1)
			if b.watch(step); passed {
				b.resume()
			}
		}
	})
}
