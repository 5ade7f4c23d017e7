package github

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// rateLimit tells GitHub's limits from its refusals, as both can be a 403.
func rateLimit(header http.Header, body []byte) (wait time.Duration, limited bool) {
	if header.Get("X-Ratelimit-Remaining") == "0" {
		reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
		if err != nil {
			return time.Minute, true
		}
		return max(0, time.Until(time.Unix(reset, 0))), true
	}
	// GitHub asks for at least a minute after a limit that names no wait.
	text := strings.ToLower(string(body))
	if strings.Contains(text, "rate limit") || strings.Contains(text, "abuse detection") {
		return time.Minute, true
	}
	return 0, false
}

func explain(f *rest.Failure) {
	for _, problem := range problemsIn(f.Body) {
		f.Message += "; " + cmp.Or(problem.Message, problem.Field+" is "+problem.Code)
		if problem.Code == "too_large" {
			f.Code, f.Advice = connector.TooLarge, "GitHub's API does not serve this; use a clone of the repository"
			return
		}
	}
	switch f.Status {
	case http.StatusForbidden:
		if needed := f.Header.Get("X-Accepted-Github-Permissions"); needed != "" {
			f.Advice = "Ask the user for a token with these permissions: " + needed
		}
	case http.StatusNotFound:
		f.Advice = "Check the spelling and the token's access: GitHub gives this answer for private things that the token cannot see, too"
	case http.StatusGone:
		f.Advice = "The issue was deleted, or the repository has issues switched off"
	}
}

// problem is an entry of an answer's errors. GitHub sends some as bare strings.
type problem struct{ Field, Code, Message string }

func problemsIn(body []byte) (problems []problem) {
	var answer struct{ Errors []json.RawMessage }
	_ = json.Unmarshal(body, &answer) // Any other body has no details to give.
	for _, raw := range answer.Errors {
		var p problem
		if json.Unmarshal(raw, &p) == nil || json.Unmarshal(raw, &p.Message) == nil {
			problems = append(problems, p)
		}
	}
	return problems
}
