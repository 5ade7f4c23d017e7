// Package scaffold writes the module of a new connector.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/mcp-connectors/mcp-connectors/cmd/mcp-connectors/internal/config"
	"github.com/mcp-connectors/mcp-connectors/connector"
)

//go:embed template
var templates embed.FS

const toolName = "get-item"

var validModule = regexp.MustCompile(`^\w[\w.~-]*(/[\w~-][\w.~-]*)*$`)

// Options describe a module. Only ID is required.
type Options struct {
	ID, Module string
	// Replace is a checkout of the library.
	Replace string
}

// Module is what the templates are filled with.
type Module struct {
	ID, Path, Package, Tool, Env string
	// Library is required at Version, from the folder Replace if that is set.
	Library, Version, Replace string
}

// New checks opts, and works out the rest.
func New(opts Options) (*Module, error) {
	m := &Module{
		ID: opts.ID, Path: cmp.Or(opts.Module, "mcp-connector-"+strings.TrimRight(opts.ID, "-")), Package: strings.ReplaceAll(opts.ID, "-", ""),
		Tool: toolName, Env: strings.ToUpper(strings.ReplaceAll(opts.ID, "-", "_")) + "_TOKEN", Library: Library,
	}
	if longest := connector.MaxNameLength - len("_"+toolName); !config.IsID(m.ID) || len(m.ID) > longest {
		return nil, fmt.Errorf("the id must be up to %d lower-case letters, digits and hyphens, and start with a letter, such as acme-crm", longest)
	}
	if !validModule.MatchString(m.Path) {
		return nil, errors.New("--module must be a module path, such as github.com/acme/mcp-connector-" + m.ID)
	}
	// These cannot be imported, or would hide a package that every host imports too.
	if token.IsKeyword(m.Package) || slices.Contains([]string{"main", "init", "documentation", "connector", "credential", "mount"}, m.Package) {
		m.Package += "tools"
	}
	var err error
	m.Version, m.Replace, err = locateLibrary(opts.Replace)
	return m, err
}

// Write writes all of the module's files into dir, or none of them.
func (m *Module) Write(dir string) (err error) {
	parsed := template.Must(template.ParseFS(templates, "template/*"))
	files := map[string][]byte{}
	var existing []string
	for _, t := range parsed.Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, m); err != nil {
			return err
		}
		path := filepath.Join(dir, strings.TrimSuffix(t.Name(), ".tmpl"))
		if _, err := os.Lstat(path); err == nil {
			existing = append(existing, path)
		}
		files[path] = text.Bytes()
	}
	if slices.Sort(existing); len(existing) > 0 {
		return fmt.Errorf("nothing was written, because this would overwrite %s", strings.Join(existing, ", "))
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var created []string
	for path, text := range files {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			created = append(created, path)
			_, err = file.Write(text)
			err = errors.Join(err, file.Close())
		}
		if err != nil {
			for _, path := range created {
				err = errors.Join(err, os.Remove(path))
			}
			return err
		}
	}
	return nil
}
