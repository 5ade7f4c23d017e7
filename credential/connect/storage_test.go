package connect_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/credential/connect"
	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
)

func keys(fills ...byte) func(*connect.Config) {
	return func(c *connect.Config) {
		c.Keys = nil
		for _, fill := range fills {
			c.Keys = append(c.Keys, key(fill))
		}
	}
}

// refuses requires that New fails with cause and leaves the file as it was.
func (w *world) refuses(cause string, changes ...func(*connect.Config)) {
	w.t.Helper()
	before, err := os.ReadFile(w.path)
	require.NoError(w.t, err)
	_, err = connect.New(w.t.Context(), w.config(changes...))
	require.ErrorContains(w.t, err, cause)
	after, err := os.ReadFile(w.path)
	require.NoError(w.t, err)
	require.Equal(w.t, before, after)
}

func TestAWrongKeyIsRefusedAtStartUp(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		r := w.start()
		w.refuses("wrong key", keys(2))
		r.connect("alice")
		w.refuses("wrong key", keys(2, 3))
	})
}

func TestKeysRotateWhileReplicasRun(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		unaware := w.start()
		for i := range 210 { // More than one batch.
			unaware.connect(fmt.Sprint("person", i))
		}
		behind := w.restart(keys(1, 2))
		ahead := w.start(keys(2, 1))
		time.Sleep(time.Minute)
		_, err := unaware.resolve(w.request("person0"))
		assert.ErrorIs(t, err, credential.ErrUnavailable)
		behind.token("person0")
		ahead.connect("alice")

		time.Sleep(2 * time.Hour)
		behind.token("alice") // Its refresh is stored under the old key.
		w.refuses("wrong key", keys(2))
		w.restart(keys(2, 1))
		w.refuses("wrong key", keys(1))
		last := w.restart(keys(2))
		last.token("alice")
		for i := range 210 {
			last.token(fmt.Sprint("person", i))
		}
	})
}

func TestAPassiveProcessLeavesTheDatabaseToTheServer(t *testing.T) {
	passive := func(c *connect.Config) { c.Passive = true }
	inWorld(t, func(t *testing.T, w *world) {
		_, err := connect.New(t.Context(), w.config(passive))
		require.ErrorIs(t, err, connect.ErrNoTables)
		server := w.start()
		server.connect("alice")
		w.refuses("wrong key", passive, keys(2))

		before, err := os.ReadFile(w.path)
		require.NoError(t, err)
		command := w.start(passive, keys(2, 1))
		command.token("alice")
		after, err := os.ReadFile(w.path)
		require.NoError(t, err)
		assert.Equal(t, before, after)

		time.Sleep(2 * time.Hour)
		assert.True(t, command.token("alice").Equal(server.token("alice")), "the server can open what the command refreshed")
	})
}

func TestAGrantOpensOnlyForItsOwnerAndConnector(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r := w.start()
		r.connect("alice")
		r.link("bob")
		w.exec(`INSERT INTO connect_grants SELECT l.owner, g.connector, 'copy', key_id, sealed, '', 0 FROM connect_grants g, connect_links l`)
		w.exec(`INSERT INTO connect_grants SELECT owner, 'wiki', 'copy', key_id, sealed, '', 0 FROM connect_grants`)
		require.Equal(t, 4, w.count("connect_grants"))
		r.link("bob")
		_, err := r.Resolve(t.Context(), "wiki", w.request("alice"))
		linkIn(t, err)

		w.restart(keys(2, 1))
		r = w.restart(keys(2))
		r.token("alice")
		r.connect("bob")
	})
}

func TestAGrantIsNotUsedForAnotherUpstreamOrForMoreThanWasAgreed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r := w.start()
		r.connect("alice")
		bob := w.browser("bob")
		back := bob.callback(r.link("bob"))
		for _, change := range []func(*connect.Upstream){
			func(u *connect.Upstream) { u.TokenURL = w.issuer.URL + "/token" },
			func(u *connect.Upstream) { u.ClientID = "another" },
			func(u *connect.Upstream) { u.Scopes = []string{"read", "admin"} },
		} {
			w.restart(forge(change)).link("alice")
		}
		bob.open(back.String()).is(t, http.StatusGone, "expired")

		resolve := func(scopes []string, origins ...string) error {
			req := w.request("alice")
			req.Scopes, req.Origins = scopes, origins
			_, err := r.resolve(req)
			return err
		}
		assert.NoError(t, resolve([]string{"write"}, "https://api.forge.test"))
		assert.ErrorContains(t, resolve([]string{"admin"}), "not those that you agreed to")
		assert.NotEqual(t, linkIn(t, resolve(nil, "https://elsewhere.test")), linkIn(t, resolve([]string{"admin"})))
		w.restart().token("alice")
	})
}

func TestADatabaseFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.start().connect("alice")
		w.exec("UPDATE connect_meta SET version = 2")
		w.exec("DROP TABLE connect_links")
		w.refuses("version 2", keys(2, 1))
	})
}

func TestAFileThatIsNoDatabaseIsRefusedUntouched(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, os.WriteFile(w.path, []byte("name: tools\n"), 0o600))
		w.refuses("not a database")
	})
}

// The sample was written by the release that fixed version 1, on the fake clock's
// first day, under key(1). It is never made again: it stands for users' databases.
func TestTheStoredSampleOfVersion1Opens(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		sample, err := os.ReadFile("testdata/v1.db")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(w.path, sample, 0o600))
		reveal := func(r *replica, req credential.Request) string {
			token, err := r.resolve(req)
			require.NoError(t, err)
			return token.Reveal()
		}
		local := w.request("")
		local.Caller = credential.Caller{}
		assert.Equal(t, "sample-local", reveal(w.start(onLaptop), local))

		r := w.restart()
		assert.Equal(t, "sample-first", reveal(r, w.request("alice")))
		listed, err := r.List(t.Context(), w.request("alice").Caller)
		require.NoError(t, err)
		assert.Equal(t, []connect.Account{{"forge", "Forge", []string{"read", "write"}, nil, time.Now().UTC()}}, listed)
		w.browser("bob").follow(siteURL + "/link/SAMPLELINK")

		w.upstream.Override("/token", func(rw http.ResponseWriter, r *http.Request) {
			oauthtest.WriteJSON(rw, http.StatusOK, map[string]any{"access_token": "from " + r.FormValue("refresh_token")})
		})
		time.Sleep(56 * time.Minute)
		assert.Equal(t, "from sample-renewal", reveal(r, w.request("alice")))
	})
}

func TestAnySQLiteDSNWorks(t *testing.T) {
	for _, dsn := range []string{
		"%s", "file:%s?_txlock=immediate", "file:%s?_txlock=exclusive&_pragma=busy_timeout(50)", "file:%s?_pragma=journal_mode(wal)",
		"file:%s?cache=shared", ":memory:",
	} {
		t.Run(dsn, func(t *testing.T) {
			w := newWorld(t)
			name := dsn
			if dsn != ":memory:" {
				name = fmt.Sprintf(dsn, w.path)
			}
			r := w.start(func(c *connect.Config) { c.DB = openDB(t, name) })
			req := w.request("alice")
			req.Rejected = r.connect("alice")
			var calls sync.WaitGroup
			for i := range 20 {
				calls.Go(func() {
					gone, cancel := context.WithTimeout(t.Context(), time.Duration(i)*100*time.Microsecond)
					defer cancel()
					_, _ = r.Resolve(gone, "wiki", req)
					_, err := r.resolve(req)
					assert.NoError(t, err)
				})
			}
			calls.Wait()
			assert.Equal(t, 1, w.refreshes())
		})
	}
}

// The test runs itself as the other processes. They create the tables at once,
// each log in, and then have one another's tokens refreshed.
func TestProcessesShareAFileWithNoSettings(t *testing.T) {
	const rounds, processes = 10, 3
	if base := os.Getenv("CONNECT_TEST_UPSTREAM"); base != "" {
		accounts := laptop(t, os.Getenv("CONNECT_TEST_FILE"), upstreamAt(base))
		require.NoError(t, accounts.Login(t.Context(), "forge", connect.LoginOptions{Open: visit}))
		var req credential.Request
		for range rounds {
			found, err := accounts.Resolve(t.Context(), "forge", req)
			require.NoError(t, err)
			require.False(t, found.Token.Equal(req.Rejected))
			req.Rejected = found.Token
		}
		return
	}

	upstream, file := oauthtest.New(t), filepath.Join(t.TempDir(), "grants.db")
	var spent sync.Map
	upstream.Override("/token", func(w http.ResponseWriter, r *http.Request) {
		_, again := spent.LoadOrStore(r.FormValue("code")+r.FormValue("refresh_token"), true)
		assert.False(t, again, "a refresh token was sent twice")
		upstream.Answer(w, r)
	})
	var running sync.WaitGroup
	for range processes {
		running.Go(func() {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "CONNECT_TEST_UPSTREAM="+upstream.URL, "CONNECT_TEST_FILE="+file)
			output, err := child.CombinedOutput()
			assert.NoError(t, err, "%s", output)
		})
	}
	running.Wait()
	assert.GreaterOrEqual(t, upstream.Count("refresh_token"), rounds-processes)
}
