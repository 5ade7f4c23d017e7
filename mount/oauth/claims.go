package oauth

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-connectors/mcp-connectors/credential"
	"github.com/mcp-connectors/mcp-connectors/internal/issuer"
)

// callerOf reads who a checked token stands for.
func callerOf(issuerURL string, token *issuer.Token) (credential.Caller, error) {
	caller := credential.Caller{Issuer: issuerURL, Subject: token.Text("sub"), ClientID: token.Text("client_id"), Claims: token.Claims}
	if caller.Scopes = scopesIn(token.Claims["scope"]); len(caller.Scopes) == 0 {
		caller.Scopes = scopesIn(token.Claims["scp"])
	}
	_, named := token.Claims["sub"].(string)
	switch {
	case !isAccessToken(token):
		return credential.Caller{}, issuer.Invalid("the token is not an access token")
	case token.Claims["cnf"] != nil:
		return credential.Caller{}, issuer.Invalid("the token is bound to a key, and only bearer tokens are supported")
	case !named && token.Claims["sub"] != nil: // To go by client_id would make all of a client's users one.
		return credential.Caller{}, issuer.Invalid("the token's sub is not a string")
	case caller.Anonymous():
		return credential.Caller{}, issuer.Invalid("the token has neither sub nor client_id")
	case caller.Subject == caller.ClientID: // RFC 9068 marks a program that acts for itself in this way.
		caller.Subject = ""
	}
	caller.ClientID = cmp.Or(caller.ClientID, token.Text("azp"), token.Text("cid"), token.Text("appid"))
	return caller, nil
}

// isAccessToken is false for an ID, refresh or logout token that shows what it is.
func isAccessToken(token *issuer.Token) bool {
	for _, claim := range []string{"typ", "token_use", "token_type"} {
		if slices.Contains([]string{"id", "id_token", "refresh", "refresh_token", "offline", "logout"}, strings.ToLower(token.Text(claim))) {
			return false
		}
	}
	if strings.HasSuffix(token.Type, "+jwt") {
		return token.Type == "at+jwt"
	}
	has := func(claims ...string) bool {
		return slices.ContainsFunc(claims, func(claim string) bool { return token.Claims[claim] != nil })
	}
	// Some issuers copy the nonce into access tokens, but ID tokens have no scopes.
	return !has("at_hash", "c_hash", "events") && (!has("nonce") || has("scope", "scp"))
}

func scopesIn(claim any) (scopes []string) {
	switch claim := claim.(type) {
	case string:
		return strings.FieldsFunc(claim, func(r rune) bool { return r == ' ' })
	case []any:
		for _, item := range claim {
			if scope, ok := item.(string); ok {
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}
