package connect

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{"style": style}).Parse(pageHTML))
	})
)

// style is as a browser hashes it, even from a checkout with CRLF.
func style() template.CSS { return template.CSS(strings.ReplaceAll(pageCSS, "\r", "")) }

// page is an answer to a browser. Its exported fields are for page.html.
type page struct {
	Status int
	Title  string
	Text   []string
	// Next is a way on from here.
	Next *anchor
	// Session says who is signed in, and SwitchURL how to change that.
	Session   *session
	SwitchURL string
	Confirm   *confirmForm
	Accounts  *accountsForm

	location string
	// leavesBy is the scheme of the site to which this page's form is redirected, if any.
	leavesBy string
}

type anchor struct{ Text, URL string }

type confirmForm struct {
	Action, Server, Connector, Name, Host string
	Scopes                                []string
}

type accountsForm struct {
	Action, Disconnected string
	List                 []Account
}

func (p page) write(w http.ResponseWriter) {
	// Browsers check form-action on every redirect after a form, and an upstream may
	// send the browser on to any single sign-on host. So it names only a scheme.
	formAction := "'self'"
	if p.leavesBy != "" {
		formAction += " " + p.leavesBy + ":"
	}
	digest := sha256.Sum256([]byte(style()))
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(digest[:])+
		"'; form-action "+formAction+"; frame-ancestors 'none'; base-uri 'none'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	if p.location != "" {
		h.Set("Location", p.location)
		w.WriteHeader(p.Status)
		return
	}
	var body bytes.Buffer
	if err := pageTemplate().Execute(&body, p); err != nil {
		panic(err) // Only a mistake in page.html.
	}
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Length", strconv.Itoa(body.Len()))
	w.WriteHeader(p.Status)
	_, _ = w.Write(body.Bytes()) // The browser may have gone.
}

func redirect(location string) page { return page{Status: http.StatusSeeOther, location: location} }

func notice(status int, title string, text ...string) page {
	return page{Status: status, Title: title, Text: text}
}

func (p page) then(text, url string) page {
	p.Next = &anchor{text, url}
	return p
}

const askAgain = "To connect an account, ask your assistant to try again. It will give you a link."

func connectedPage(name string, granted terms, accountsURL string) page {
	return notice(http.StatusOK, "Your "+name+" account is connected",
		"You can close this tab. If your assistant has stopped, ask it to try again.").
		ifNarrower(granted, "disconnect the account, ask your assistant to try again,").then("See your connected accounts", accountsURL)
}

// ifNarrower says first what was not granted. That is no failure: services rename and omit scopes.
func (p page) ifNarrower(granted terms, howToRepeat string) page {
	if _, missing := granted.scopes(); missing != nil {
		p.Text = append([]string{"Some of the access requested was not confirmed: " + strings.Join(missing, ", ") +
			". If a tool is refused, " + howToRepeat + " and approve all of it."}, p.Text...)
	}
	return p
}

func declinedPage(name string) page {
	return notice(http.StatusOK, "Nothing was connected",
		"You declined to connect your "+name+" account, so nothing was stored. You can close this tab.",
		"If you change your mind, ask your assistant to try again.")
}

func closedLinkPage() page {
	return notice(http.StatusGone, "This link has expired or was already used",
		"A link works once, and for a short time. Opening it now has changed nothing.", askAgain)
}

func wrongPersonPage(who session, switchURL string) page {
	p := notice(http.StatusForbidden, "This link is for somebody else",
		"It was made for a request from a different person, so nothing was connected.",
		"If somebody sent it to you, close this tab. It would have let them act as you.")
	p.Session, p.SwitchURL = &who, switchURL
	return p
}

func notSignedInPage(startURL string) page {
	return notice(http.StatusOK, "You did not sign in", "Signing in was declined, so nothing was connected.").then("Start again", startURL)
}

func staleTripPage() page {
	return notice(http.StatusBadRequest, "This step has expired or was already used",
		"Each step works once, for a short time, in the browser where you began. That browser must accept cookies. Opening this page has changed nothing.",
		askAgain)
}

func staleFormPage(startURL string) page {
	return notice(http.StatusForbidden, "This form has expired",
		"It was open for too long, or did not come from this site. Nothing was changed.").then("Start again", startURL)
}

func notFoundPage() page { return notice(http.StatusNotFound, "There is no such page", askAgain) }

func failurePage(task, reference string, passing bool) page {
	title, report := "We could not "+task, "If this goes on, give whoever runs this server the reference "+reference+"."
	if passing {
		return notice(http.StatusServiceUnavailable, title, "A service that we need is not answering. Start again in a minute.", report)
	}
	return notice(http.StatusBadGateway, title, "Something went wrong, and nothing was changed. Start again from your link.", report)
}

func loginPage(name string, granted terms, err error) page {
	switch {
	case err == nil:
		return notice(http.StatusOK, "Your "+name+" account is connected", "You can close this tab and go back to the terminal.").
			ifNarrower(granted, "log in again")
	case errors.Is(err, errDeclined):
		return notice(http.StatusOK, "Nothing was connected", "You declined to connect your "+name+" account. You can close this tab.")
	}
	return notice(http.StatusBadGateway, "Something went wrong", "Nothing was connected. The terminal has the cause.")
}

func strayLoginPage() page {
	return notice(http.StatusBadRequest, "This is not the login in progress", "Open the address that the terminal shows.")
}
