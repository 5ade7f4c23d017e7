package connect_test

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/credential/connect"
)

func TestAPersonSeesAndDisconnectsOnlyTheirOwnAccounts(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r := w.start()
		r.connect("alice")
		r.connect("bob")
		w.browser("carol").open(siteURL).is(t, http.StatusOK, "You have no connected accounts")

		alice := w.browser("alice")
		accounts := alice.open(siteURL)
		accounts.is(t, http.StatusOK, `For the forge tools, since <time datetime="2000-01-01">`)
		after := alice.submit(accounts)
		after.is(t, http.StatusOK, "Your Forge account is disconnected")
		after.is(t, http.StatusOK, "You have no connected accounts")
		r.link("alice")
		r.token("bob")

		w.restart(func(c *connect.Config) { delete(c.Upstreams, "forge") })
		bob := w.browser("bob")
		bob.submit(bob.open(siteURL)).is(t, http.StatusOK, "Your forge account is disconnected")
		assert.Zero(t, w.count("connect_grants"))
	})
}

func TestAFormCountsOnlyFromItsOwnPage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		r, alice := w.start(), w.browser("alice")
		r.connect("alice")
		_, err := r.Resolve(t.Context(), "wiki", w.request("alice"))
		pages := []view{alice.open(siteURL), alice.open(linkIn(t, err))}
		_, bobs := w.browser("bob").open(r.link("bob")).form(t)
		refused := func(v view) { t.Helper(); v.is(t, http.StatusForbidden, "This form has expired") }
		for _, page := range pages {
			action, fields := page.form(t)
			refused(alice.do(http.MethodPost, action, fields, "Sec-Fetch-Site", "same-site"))
			refused(alice.do(http.MethodPost, action, fields, "Origin", "https://elsewhere.test"))
			refused(w.browser("alice").do(http.MethodPost, action, fields))
			refused(alice.do(http.MethodPost, action, url.Values{"connector": {"forge"}}))
			refused(alice.do(http.MethodPost, action, url.Values{"connector": {"forge"}, "csrf": bobs["csrf"]}))
			assert.Equal(t, http.StatusOK, alice.open(action+"?"+fields.Encode()).status)
		}
		alice.submit(pages[1]).is(t, http.StatusOK, "is connected")
		time.Sleep(16 * time.Minute)
		refused(alice.submit(pages[0]))
		assert.Equal(t, 2, w.count("connect_grants"))
	})
}

func TestPagesEscapeWhatTheyShowAndCannotBeFramed(t *testing.T) {
	const markup = `"><script>x</script>`
	inWorld(t, func(t *testing.T, w *world) {
		link := w.start(forge(func(u *connect.Upstream) { u.Name, u.Scopes = markup, []string{markup} })).link("alice")
		b := w.browser("alice")
		confirm := b.signInWith(link, w.issuer, map[string]any{"name": markup})
		pages := []view{confirm, b.open(with(b.callback(link), "error", markup)), b.submit(confirm), b.open(siteURL), b.open(siteURL + "/" + url.PathEscape(markup))}
		assert.Contains(t, pages[3].body, "&lt;script&gt;")
		for i, page := range pages {
			assert.NotContains(t, page.body, "<script")
			style := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<style>(.*)</style>`).FindStringSubmatch(page.body)[1]))
			formAction := "'self'"
			if i == 0 {
				formAction += " https:"
			}
			assert.Equal(t, "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(style[:])+"'; form-action "+formAction+
				"; frame-ancestors 'none'; base-uri 'none'", page.header.Get("Content-Security-Policy"))
			assert.Equal(t, "no-store", page.header.Get("Cache-Control"))
			assert.Equal(t, "same-origin", page.header.Get("Referrer-Policy"))
		}
	})
}

func TestCookiesAreLockedDownAndDoNotPileUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		link, b := w.start().link("alice"), w.browser("alice")
		b.stopAt = w.issuer.URL
		assert.Regexp(t, `^__Host-connect-[^;]+; Path=/; Max-Age=600; HttpOnly; Secure; SameSite=Lax$`, b.open(link).header.Get("Set-Cookie"))
		for range 30 {
			b.open(link)
		}
		site, err := url.Parse(siteURL)
		require.NoError(t, err)
		assert.Len(t, b.client.Jar.Cookies(site), 5)
		b.stopAt = ""
		b.follow(link)
	})
}
