package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

type about struct {
	Name         string  `json:"name"`
	EmailAddress string  `json:"emailAddress"`
	Storage      storage `json:"storage" jsonschema_description:"In bytes."`
}

type storage struct {
	Limit        *int64 `json:"limit,omitempty" jsonschema_description:"Absent if storage is unlimited."`
	Usage        int64  `json:"usage" jsonschema_description:"Across all Google services."`
	UsageInDrive int64  `json:"usageInDrive"`
	UsageInTrash int64  `json:"usageInTrash"`
}

type apiAbout struct {
	User         apiUser
	StorageQuota struct {
		Limit                                  *int64 `json:",string"`
		Usage, UsageInDrive, UsageInDriveTrash int64  `json:",string"`
	}
}

func (s *service) getAbout(ctx context.Context, call *connector.Call, _ struct{}) (about, error) {
	const fields = "user(displayName,emailAddress),storageQuota(limit,usage,usageInDrive,usageInDriveTrash)"
	got, err := rest.Get[apiAbout](ctx, call, s.api.At("/about").Query("fields", fields))
	quota := got.StorageQuota
	return about{got.User.DisplayName, got.User.EmailAddress, storage{quota.Limit, quota.Usage, quota.UsageInDrive, quota.UsageInDriveTrash}}, err
}
