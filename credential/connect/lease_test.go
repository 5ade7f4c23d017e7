package connect_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/credential"
)

// begin starts alice's call, and lets it get as far as it can at once.
func (r *replica) begin() <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := r.resolve(r.w.request("alice"))
		done <- err
	}()
	synctest.Wait()
	return done
}

func TestParallelCallsOnThreeReplicasShareOneRefresh(t *testing.T) {
	for _, cause := range []string{"expiry", "rejection"} {
		inWorld(t, func(t *testing.T, w *world) {
			replicas := []*replica{w.start(), w.start(), w.start()}
			req, old := w.request("alice"), replicas[0].connect("alice")
			if cause == "expiry" {
				time.Sleep(2 * time.Hour)
			} else {
				w.upstream.RevokeAccess("alice@forge")
				req.Rejected = old
			}
			w.slowRefresh(15 * time.Second) // Longer than a dead holder is waited for.
			var calls sync.WaitGroup
			for i := range 50 {
				calls.Go(func() {
					token, err := replicas[i%3].resolve(req)
					assert.NoError(t, err)
					assert.Equal(t, "alice@forge", w.ownerOf(token))
				})
			}
			calls.Wait()
			_, err := replicas[1].resolve(req)
			assert.NoError(t, err)
			assert.Equal(t, 1, w.refreshes(), cause)
		})
	}
}

func TestARotatedTokenIsStoredAfterItsCallAndItsServerHaveEnded(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r := w.start()
		r.connect("alice")
		time.Sleep(2 * time.Hour)
		w.slowRefresh(10 * time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := r.Resolve(ctx, "forge", w.request("alice"))
		assert.ErrorIs(t, err, credential.ErrUnavailable)
		require.NoError(t, r.Close())
		require.NoError(t, r.db.Close())

		time.Sleep(2 * time.Hour)
		w.restart().token("alice")
		assert.Equal(t, 2, w.refreshes())
	})
}

func TestCloseDoesNotWaitForAnotherReplicasRefresh(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		holder, r := w.start(), w.start()
		r.connect("alice")
		time.Sleep(2 * time.Hour)
		w.slowRefresh(18 * time.Second)
		held, waiting := holder.begin(), r.begin()
		assert.NoError(t, r.Close())
		assert.ErrorIs(t, <-waiting, credential.ErrUnavailable)
		assert.ErrorIs(t, <-r.begin(), credential.ErrUnavailable)
		assert.NoError(t, <-held)
	})
}

func TestARotatedTokenOutlastsAnOutageOfTheDatabaseAndIsNotUsedBefore(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r, other := w.start(), w.start()
		r.connect("alice")
		time.Sleep(2 * time.Hour)
		w.slowRefresh(time.Second)
		first, second := r.begin(), other.begin()
		mend := w.breakDatabase()
		assert.ErrorIs(t, <-first, credential.ErrUnavailable)
		assert.ErrorIs(t, <-second, credential.ErrUnavailable)
		time.Sleep(5 * time.Minute)
		mend()
		other.token("alice")
		assert.Equal(t, 1, w.refreshes())
	})
}

func TestADeadReplicasRefreshIsTakenOver(t *testing.T) {
	for _, rotated := range []bool{false, true} {
		inWorld(t, func(t *testing.T, w *world) {
			dead := w.start()
			dead.connect("alice")
			time.Sleep(2 * time.Hour)
			w.upstream.Override("/token", func(_ http.ResponseWriter, r *http.Request) {
				w.upstream.Override("/token", nil)
				if rotated {
					w.upstream.Answer(httptest.NewRecorder(), r)
				}
				<-r.Context().Done()
			})
			dead.begin()
			require.NoError(t, dead.db.Close())

			r, began := w.restart(), time.Now()
			if rotated {
				r.connect("alice")
			} else {
				r.token("alice")
			}
			assert.Equal(t, 6*time.Second, time.Since(began))
			assert.ErrorContains(t, dead.Close(), "did not finish")
		})
	}
}

func TestAHolderWronglyTakenForDeadStillSavesTheGrant(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		stalled, other := w.start(), w.start()
		stalled.connect("alice")
		time.Sleep(2 * time.Hour)
		w.exec("CREATE TRIGGER stall BEFORE UPDATE OF beat ON connect_grants BEGIN SELECT RAISE(IGNORE); END")
		w.slowRefresh(10 * time.Second)
		call := stalled.begin()
		other.link("alice")
		assert.NoError(t, <-call)
		other.token("alice")
	})
}

func TestASlowRefreshUndoesNeitherADisconnectNorAReconnect(t *testing.T) {
	for _, reconnect := range []bool{false, true} {
		for _, revoked := range []bool{false, true} {
			inWorld(t, func(t *testing.T, w *world) {
				r, other := w.start(), w.start()
				r.connect("alice")
				time.Sleep(2 * time.Hour)
				if revoked {
					w.upstream.Revoke("alice@forge")
				}
				w.slowRefresh(3 * time.Second)
				call := r.begin()
				require.NoError(t, other.Disconnect(t.Context(), w.request("alice").Caller, "forge"))
				if !reconnect {
					linkIn(t, <-call)
					assert.Zero(t, w.count("connect_grants"))
					return
				}
				fresh := other.connect("alice")
				assert.NoError(t, <-call)
				assert.True(t, fresh.Equal(r.token("alice")))
			})
		}
	}
}
