package main

import (
	"io"
	"net/http"
)

// loansService plays the REST API behind the loans connector.
func loansService(token string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /loans/b1", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"book":"b1","due":"2027-03-01","borrower":"not passed on"}`)
	})
	return mux
}
