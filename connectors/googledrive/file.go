package googledrive

import (
	"cmp"
	"fmt"
)

const (
	nativePrefix = "application/vnd.google-apps."
	folderType   = nativePrefix + "folder"
	shortcutType = nativePrefix + "shortcut"

	// maxNameLength keeps one absurd name from filling a result, or blocking a list.
	maxNameLength = 1000
)

// identity is what every result says about a file.
type identity struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	NameTruncated bool   `json:"nameTruncated,omitempty" jsonschema_description:"The name is very long, and this is its start."`
	MIMEType      string `json:"mimeType"`
	Size          *int64 `json:"size,omitempty" jsonschema_description:"What the whole file takes in Drive, in bytes."`
	Trashed       bool   `json:"trashed,omitempty"`
	URL           string `json:"url,omitempty"`
}

type file struct {
	identity
	ModifiedAt  string    `json:"modifiedAt,omitempty"`
	Owner       string    `json:"owner,omitempty" jsonschema_description:"Files in shared drives have none."`
	ParentID    string    `json:"parentId,omitempty"`
	DriveID     string    `json:"driveId,omitempty" jsonschema_description:"The shared drive that holds the file."`
	ResourceKey string    `json:"resourceKey,omitempty" jsonschema_description:"Pass it on wherever you pass the id."`
	Shortcut    *shortcut `json:"shortcut,omitempty"`
}

type shortcut struct {
	TargetID          string `json:"targetId"`
	TargetMIMEType    string `json:"targetMimeType,omitempty" jsonschema_description:"As it was when the shortcut was made."`
	TargetResourceKey string `json:"targetResourceKey,omitempty"`
}

// fileFields is the mask that fills a file. Drive sends only what a mask names.
const fileFields = "id,name,mimeType,size,trashed,webViewLink,modifiedTime,owners(displayName,emailAddress),parents,driveId,resourceKey," +
	"shortcutDetails(targetId,targetMimeType,targetResourceKey)"

// The api types are Drive's forms, in which a 64-bit integer is a string.

type apiFile struct {
	ID, Name, MIMEType, WebViewLink, ModifiedTime, DriveID, ResourceKey string

	Size            *int64 `json:",string"`
	Trashed         bool
	Owners          []apiUser
	Parents         []string
	ShortcutDetails *shortcut
}

type apiUser struct{ DisplayName, EmailAddress string }

// label is the address, or the name of a user who hides it.
func (u apiUser) label() string { return cmp.Or(u.EmailAddress, u.DisplayName) }

func (a apiFile) identity() identity {
	name := fmt.Sprintf("%.*s", maxNameLength, a.Name)
	return identity{ID: a.ID, Name: name, NameTruncated: name != a.Name, MIMEType: a.MIMEType, Size: a.Size, Trashed: a.Trashed, URL: a.WebViewLink}
}

func (a apiFile) file() file {
	f := file{identity: a.identity(), ModifiedAt: a.ModifiedTime, DriveID: a.DriveID, ResourceKey: a.ResourceKey, Shortcut: a.ShortcutDetails}
	if len(a.Owners) > 0 {
		f.Owner = a.Owners[0].label()
	}
	if len(a.Parents) > 0 {
		f.ParentID = a.Parents[0]
	}
	return f
}
