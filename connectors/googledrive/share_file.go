package googledrive

import (
	"context"

	"github.com/mcp-connectors/mcp-connectors/connector"
	"github.com/mcp-connectors/mcp-connectors/connector/rest"
)

// offer has no role that owns a file or runs a shared drive.
type offer struct {
	address
	Role string `json:"role" jsonschema:"enum=reader,enum=commenter,enum=writer" jsonschema_description:"What they may do."`
}

// shareWithPeople holds the arguments by default, and shareFile with AllowPublicSharing.
type shareWithPeople struct {
	offer
	Type         string `json:"type,omitempty" jsonschema:"enum=user,enum=group,default=user" jsonschema_description:"Who gets access. Sharing with anyone or a whole domain is switched off on this server."`
	EmailAddress string `json:"emailAddress" jsonschema:"format=email" jsonschema_description:"The address of the user or group."`
}

type shareFile struct {
	offer
	grantee
}

type grantee struct {
	Type         string `json:"type,omitempty" jsonschema:"enum=user,enum=group,enum=domain,enum=anyone,default=user" jsonschema_description:"Who gets access. With anyone, everybody who has the link does, without signing in."`
	EmailAddress string `json:"emailAddress,omitempty" jsonschema:"format=email" jsonschema_description:"The address, for type user or group only."`
	Domain       string `json:"domain,omitempty" jsonschema:"format=hostname" jsonschema_description:"Such as example.com, for type domain only."`
}

// check also refuses a needless address or domain, which would not narrow the access as it seems to.
func (g grantee) check() error {
	switch {
	case (g.Type == "user" || g.Type == "group") != (g.EmailAddress != ""):
		return connector.Errorf(connector.InvalidInput, "emailAddress is required for type user or group, and must be left out for any other")
	case (g.Type == "domain") != (g.Domain != ""):
		return connector.Errorf(connector.InvalidInput, "domain is required for type domain, and must be left out for any other")
	}
	return nil
}

func (s *service) shareWithPeople(ctx context.Context, call *connector.Call, in shareWithPeople) (permission, error) {
	return s.shareFile(ctx, call, shareFile{in.offer, grantee{Type: in.Type, EmailAddress: in.EmailAddress}})
}

func (s *service) shareFile(ctx context.Context, call *connector.Call, in shareFile) (permission, error) {
	if err := in.check(); err != nil {
		return permission{}, err
	}
	// Drive keeps only one of two simultaneous changes to a file's permissions, and models call tools side by side.
	done, err := s.sharing.take(ctx, in.FileID)
	if err != nil {
		return permission{}, err
	}
	defer done()
	got, err := rest.Post[apiPermission](ctx, call, s.at(in.address, "/permissions").Query("fields", permissionFields), struct {
		Role string `json:"role"`
		grantee
	}{in.Role, in.grantee})
	return got.permission(), err
}
