package gotype

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"
	orderedmap "github.com/pb33f/ordered-map/v2"
)

// publish encodes a schema. Its own MarshalJSON escapes HTML, and encodes each
// subschema again at every level above it.
func publish(s *jsonschema.Schema) ([]byte, error) { return json.Marshal(s, publishing) }

var publishing = json.JoinOptions(encodePlain, json.WithMarshalers(json.JoinMarshalers(
	json.MarshalToFunc(writeSchema), json.MarshalToFunc(writeProperties), extraMarshalers,
)))

func writeSchema(enc *jsontext.Encoder, s *jsonschema.Schema) error {
	if s == jsonschema.TrueSchema || s == jsonschema.FalseSchema {
		return enc.WriteToken(jsontext.Bool(s == jsonschema.TrueSchema))
	}
	type keywords jsonschema.Schema // without methods
	return json.MarshalEncode(enc, &struct {
		Type        string `json:"type,omitempty"` // first, for whoever reads the schema
		Description string `json:"description,omitempty"`
		*keywords
		Extras map[string]any `json:",embed"`
	}{s.Type, s.Description, (*keywords)(s), s.Extras})
}

func writeProperties(enc *jsontext.Encoder, properties *orderedmap.OrderedMap[string, *jsonschema.Schema]) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for name, s := range properties.FromOldest() {
		if err := enc.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
		if err := writeSchema(enc, s); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}
