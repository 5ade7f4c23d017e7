// Package config reads the command's configuration file.
//
// The types below are its grammar. A field's tags give its key, the form of its
// text ("is", see forms.go), whether it is required, and which kinds of
// connector it is for ("use"). No problem quotes a value, in case it is a secret
// in the wrong place.
package config

import (
	"cmp"
	"encoding/json"
	"time"
)

// The kinds of connector.
const (
	Northstar = "northstar"
	GitHub    = "github"
	Drive     = "google-drive"
	Remote    = "remote"
)

// File is a whole configuration. Its paths are absolute.
type File struct {
	Place
	// Path is the file's own, as it was given, and Dir its folder.
	Path, Dir string
	// VariableLines has the line that first names each environment variable.
	VariableLines map[string]int

	Name           string      `key:"name"`
	Instructions   string      `key:"instructions"`
	ReadOnly       bool        `key:"readOnly"`
	Audit          string      `key:"audit" is:"path"`
	Auth           *Auth       `key:"auth"`
	Store          *Store      `key:"store"`
	AllowedOrigins []string    `key:"allowedOrigins" is:"origin"`
	AllowedHosts   []string    `key:"allowedHosts"`
	Limits         Limits      `key:"limits"`
	Connectors     []Connector `key:"connectors" required:"true"`
}

// Auth says who may call over HTTP.
type Auth struct {
	Place
	URL              string              `key:"url" is:"url"`
	Issuer           string              `key:"issuer" is:"url"`
	Audience         string              `key:"audience"`
	ClientID         string              `key:"clientID"`
	ClientSecretEnv  string              `key:"clientSecretEnv" is:"variable"`
	AlwaysIntrospect bool                `key:"alwaysIntrospect"`
	NeverIntrospect  bool                `key:"neverIntrospect"`
	SignInScopes     []string            `key:"signInScopes" is:"scope"`
	Implies          map[string][]string `key:"implies" is:"scope"`
	CallerClaim      string              `key:"callerClaim"`
	IDTokenClaim     string              `key:"idTokenClaim"`
	APIKeys          []APIKey            `key:"apiKeys"`
}

// APIKey stands for one person where there is no issuer.
type APIKey struct {
	Subject string   `key:"subject" required:"true"`
	KeyEnv  string   `key:"keyEnv" is:"variable" required:"true"`
	Scopes  []string `key:"scopes" is:"scope"`
}

// Store says where connected accounts are kept.
type Store struct {
	Place
	URL        string   `key:"url" is:"database"`
	URLEnv     string   `key:"urlEnv" is:"variable"`
	KeyEnv     string   `key:"keyEnv" is:"variable" required:"true"`
	OldKeyEnvs []string `key:"oldKeyEnvs" is:"variable"`
}

// Limits are those of mount.Limits.
type Limits struct {
	MessageBytes    int           `key:"messageBytes"`
	ResultBytes     int           `key:"resultBytes"`
	Depth           int           `key:"depth"`
	CallTimeout     time.Duration `key:"callTimeout"`
	Calls           int           `key:"calls"`
	CallerCalls     int           `key:"callerCalls"`
	CallerRate      float64       `key:"callerRate"`
	ShutdownTimeout time.Duration `key:"shutdownTimeout"`
}

// Connector is one connector to mount.
type Connector struct {
	Place
	Use          string                     `key:"use" is:"use" required:"true"`
	ID           string                     `key:"id" is:"id"`
	ReadOnly     bool                       `key:"readOnly"`
	Tools        []string                   `key:"tools"`
	Descriptions map[string]string          `key:"descriptions"`
	Bind         map[string]json.RawMessage `key:"bind"`
	Unbound      []string                   `key:"unbound"`
	Scopes       []string                   `key:"scopes" is:"scope"`
	ToolScopes   map[string][]string        `key:"toolScopes" is:"scope"`

	Profile            string      `key:"profile" is:"profile" use:"northstar"`
	BaseURL            string      `key:"baseURL" is:"url" use:"github google-drive"`
	AllowPublicSharing bool        `key:"allowPublicSharing" use:"google-drive"`
	Credential         *Credential `key:"credential" use:"github google-drive remote"`

	Command        []string          `key:"command" is:"verbatim" use:"remote"`
	Dir            string            `key:"dir" is:"path" use:"remote"`
	Env            map[string]string `key:"env" is:"verbatim" use:"remote"`
	URL            string            `key:"url" is:"url" use:"remote"`
	Instructions   string            `key:"instructions" use:"remote"`
	StartTimeout   time.Duration     `key:"startTimeout" use:"remote"`
	ListCredential *Token            `key:"listCredential" use:"remote"`
}

// MountedID returns the id that prefixes the connector's tools.
func (c *Connector) MountedID() string { return cmp.Or(c.ID, c.Use) }

// Token names a token that the host already has.
type Token struct {
	Place
	Env  string `key:"env" is:"variable"`
	File string `key:"file" is:"path"`
}

// Credential has one source of a connector's token, and says how a remote server gets it.
type Credential struct {
	Token
	Connect           *Connect `key:"connect"`
	Exchange          *Grant   `key:"exchange"`
	ClientCredentials *Grant   `key:"clientCredentials"`

	As     string `key:"as" is:"variable" use:"remote"`
	Header string `key:"header" use:"remote"`
}

// Connect is an OAuth app through which each person connects their own account.
type Connect struct {
	Place
	ClientID        string            `key:"clientID" required:"true"`
	ClientSecretEnv string            `key:"clientSecretEnv" is:"variable"`
	AuthURL         string            `key:"authURL" is:"url"`
	TokenURL        string            `key:"tokenURL" is:"url"`
	Scopes          []string          `key:"scopes" is:"scope"`
	Resource        string            `key:"resource" is:"verbatim"`
	AuthParams      map[string]string `key:"authParams"`
	Issuer          string            `key:"issuer" is:"url"`
	RedirectURL     string            `key:"redirectURL" is:"url"`
}

// Grant is a token to ask an issuer for. The issuer and the client default to those of [Auth].
type Grant struct {
	Place
	Audience        string   `key:"audience"`
	Resource        string   `key:"resource"`
	Scopes          []string `key:"scopes" is:"scope"`
	Issuer          string   `key:"issuer" is:"url"`
	TokenURL        string   `key:"tokenURL" is:"url"`
	ClientID        string   `key:"clientID"`
	ClientSecretEnv string   `key:"clientSecretEnv" is:"variable"`
	SecretInBody    bool     `key:"secretInBody"`
}

// Place is where a mapping stands in the file.
type Place struct {
	Line int
	// keys has the line of each key that was written, whatever became of its value.
	keys map[string]int
}

func (p *Place) place() *Place { return p }

func (p *Place) has(key string) bool { return p.keys[key] > 0 }

// count returns how many of keys were written.
func (p *Place) count(keys ...string) (n int) {
	for _, key := range keys {
		if p.has(key) {
			n++
		}
	}
	return n
}
