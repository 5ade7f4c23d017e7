package main

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/mcp-connectors/mcp-connectors/internal/bench/launch"
	"github.com/mcp-connectors/mcp-connectors/internal/oauthtest"
)

// callers is how many people share a server that checks tokens.
const callers = 50

// issuer is the tests' authorization server, on loopback.
type issuer struct {
	*oauthtest.Issuer
	close func()
}

// outsideTest is all that package oauthtest needs of a test. It reports only
// what cannot fail on a working machine, such as making a key.
type outsideTest struct{ testing.TB }

func (outsideTest) Helper() {}

func (outsideTest) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func startIssuer() *issuer {
	login := oauthtest.InProcess(outsideTest{})
	web := httptest.NewUnstartedServer(login)
	login.URL = "http://" + web.Listener.Addr().String()
	web.Start()
	return &issuer{login, web.Close}
}

// signIn returns a token for each caller of the server at origin. If connect is
// set, each has also connected an account.
func (i *issuer) signIn(origin string, call launch.Call, connect bool) ([]string, error) {
	tokens := make([]string, callers)
	for n := range tokens {
		person := fmt.Sprint("person-", n)
		tokens[n] = i.Mint(map[string]any{
			"sub": person, "aud": origin + "/mcp", "client_id": "assistant", "scope": "inventory", "groups": []string{"staff"},
		})
		if connect {
			i.SetUser(person)
			if err := connectAccount(origin, tokens[n], call); err != nil {
				return nil, fmt.Errorf("connecting an account for %s: %w", person, err)
			}
		}
	}
	return tokens, nil
}

// connectAccount makes a call, follows the link in its refusal and agrees, as a person does.
func connectAccount(origin, token string, call launch.Call) error {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, call.Name, call.Arguments)
	request, err := http.NewRequest(http.MethodPost, origin+"/mcp", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return err
	}
	browser := &http.Client{Jar: jar}
	defer browser.CloseIdleConnections()
	link, err := find(regexp.QuoteMeta(origin)+`/connect/[\w/?=-]+`, func() (*http.Response, error) { return browser.Do(request) })
	if err != nil {
		return err
	}
	form, err := find(`(?s)action="([^"]+)".*?name="csrf" value="([^"]+)"`, func() (*http.Response, error) { return browser.Get(link[0]) })
	if err != nil {
		return err
	}
	action, err := request.URL.Parse(html.UnescapeString(form[1]))
	if err != nil {
		return err
	}
	_, err = find("is connected", func() (*http.Response, error) {
		return browser.PostForm(action.String(), url.Values{"csrf": {html.UnescapeString(form[2])}})
	})
	return err
}

// find returns the submatches of pattern in the body that fetch gets.
func find(pattern string, fetch func() (*http.Response, error)) ([]string, error) {
	response, err := fetch()
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	found := regexp.MustCompile(pattern).FindStringSubmatch(string(body))
	if found == nil {
		return nil, fmt.Errorf("nothing matches %s in: %s", pattern, body)
	}
	return found, nil
}
