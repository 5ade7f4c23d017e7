package googledrive

type permission struct {
	ID           string `json:"id"`
	Type         string `json:"type" jsonschema_description:"user, group, domain or anyone."`
	Role         string `json:"role"`
	Name         string `json:"name,omitempty"`
	EmailAddress string `json:"emailAddress,omitempty"`
	Domain       string `json:"domain,omitempty"`
	ExpiresAt    string `json:"expiresAt,omitempty"`
	Discoverable bool   `json:"discoverable,omitempty" jsonschema_description:"The file can be found by searching, without its link."`
	Inherited    bool   `json:"inherited,omitempty" jsonschema_description:"The access comes only from a folder or shared drive above the file."`
	Deleted      bool   `json:"deleted,omitempty" jsonschema_description:"The account no longer exists."`
}

const permissionFields = "id,type,role,displayName,emailAddress,domain,expirationTime,allowFileDiscovery,deleted,permissionDetails(inherited)"

type apiPermission struct {
	ID, Type, Role, DisplayName, EmailAddress, Domain, ExpirationTime string

	AllowFileDiscovery, Deleted bool
	PermissionDetails           []struct{ Inherited bool }
}

func (a apiPermission) permission() permission {
	inherited := len(a.PermissionDetails) > 0
	for _, source := range a.PermissionDetails {
		inherited = inherited && source.Inherited
	}
	return permission{ID: a.ID, Type: a.Type, Role: a.Role, Name: a.DisplayName, EmailAddress: a.EmailAddress, Domain: a.Domain,
		ExpiresAt: a.ExpirationTime, Discoverable: a.AllowFileDiscovery, Inherited: inherited, Deleted: a.Deleted}
}
