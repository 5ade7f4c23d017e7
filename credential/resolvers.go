package credential

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxTokenBytes = 64 << 10

// Fixed resolves from a map of connector ids to tokens.
func Fixed(tokens map[string]string) Resolver {
	return perConnector(tokens, func(token string) (Credential, error) {
		return parseToken(token, "the fixed token")
	})
}

// Env resolves from a map of connector ids to environment variables, which are
// read on every call.
func Env(variables map[string]string) Resolver { return perConnector(variables, readEnv) }

// EnvHints lets the named connectors choose their own environment variable,
// through their Auth.Env. Name only connectors that you trust: a hint can point
// at any of the host's variables.
func EnvHints(id string, more ...string) Resolver {
	trusted := append([]string{id}, more...)
	return func(_ context.Context, id string, req Request) (Credential, error) {
		if req.EnvHint == "" || !slices.Contains(trusted, id) {
			return Credential{}, ErrNotFound
		}
		return readEnv(req.EnvHint)
	}
}

// File resolves from a map of connector ids to files that each hold one token.
// A file is read on every call, so it may be rotated.
func File(paths map[string]string) Resolver { return perConnector(paths, readFile) }

// Chain asks each resolver in turn until one gives an answer other than
// [ErrNotFound]. Any other error ends the search, so that an outage never
// swaps one identity for another.
func Chain(resolvers ...Resolver) Resolver {
	resolvers = slices.Clone(resolvers)
	return func(ctx context.Context, id string, req Request) (Credential, error) {
		missing := ErrNotFound
		for _, resolve := range resolvers {
			found, err := resolve(ctx, id, req)
			if !errors.Is(err, ErrNotFound) {
				return found, err
			}
			if errors.Unwrap(err) != nil {
				missing = err // This one says what is missing.
			}
		}
		return Credential{}, missing
	}
}

func perConnector(sources map[string]string, read func(string) (Credential, error)) Resolver {
	sources = maps.Clone(sources)
	return func(_ context.Context, id string, _ Request) (Credential, error) {
		source, ok := sources[id]
		if !ok {
			return Credential{}, ErrNotFound
		}
		return read(source)
	}
}

func readEnv(name string) (Credential, error) {
	return parseToken(os.Getenv(name), "the variable "+name)
}

func readFile(path string) (Credential, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Credential{}, fmt.Errorf("%w: the file %s does not exist", ErrNotFound, path)
	} else if err != nil {
		return Credential{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxTokenBytes+1))
	if err != nil {
		return Credential{}, err
	}
	return parseToken(string(text), "the file "+path)
}

// parseToken drops what editors and shells put around a token. Its errors name
// the source and never quote it.
func parseToken(text, source string) (Credential, error) {
	token := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	switch {
	case len(text) > maxTokenBytes:
		return Credential{}, fmt.Errorf("%s is over %d KiB, too long for a token", source, maxTokenBytes>>10)
	case token == "":
		return Credential{}, fmt.Errorf("%w: %s has no value", ErrNotFound, source)
	case !utf8.ValidString(token) || strings.ContainsFunc(token, unicode.IsControl):
		return Credential{}, fmt.Errorf("%s must hold just the token, as one line of UTF-8 text", source)
	}
	return Credential{Token: NewSecret(token)}, nil
}
