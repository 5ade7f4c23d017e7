package gotype_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
)

type (
	Labels map[string]string
	both   struct {
		Left
		Right
	}
	twice struct {
		A int `json:"B"`
		B int
	}
	timed struct {
		time.Time
		Note string
	}
	// Lenient has the fields of a struct, and decodes itself.
	Lenient struct{ Kind string }

	Top     struct{ Left }
	East    struct{ Top }
	West    struct{ Top }
	diamond struct {
		East
		West
	}
)

func (l *Lenient) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &l.Kind) }

var taggedUnexported = reflect.StructOf([]reflect.StructField{{Name: "a", PkgPath: "p", Type: of[int](), Tag: `json:"a"`}})

// tagged is &struct{ V T `tag` }{v}.
func tagged[T any](v T, tag string) any {
	p := reflect.New(holder(of[T](), tag))
	p.Elem().Field(0).Set(reflect.ValueOf(&v).Elem())
	return p.Interface()
}

// soundAsArguments are values that lose nothing on their way through encoding/json.
var soundAsArguments = []any{
	tagged("a", `json:"code,required"`),
	tagged(1, `json:"n,"`),
	tagged(1, `json:"-,"`),
	tagged(1, `json:"n,omitempty,omitempty"`),
	tagged("a\"\n", `json:"n,string"`),
	&struct {
		sync.Mutex
		Seen []Left
	}{Seen: []Left{{ID: "a"}}},
	&struct {
		Left `json:",omitempty"`
	}{Left{ID: "a"}},
	&struct {
		Left `json:",inline"`
		Meta Right `json:"metadata,omitempty"`
	}{Left{ID: "a"}, Right{1}},
	&struct {
		Labels
		N int64 `json:",string"`
	}{Labels{"a": "b"}, 7},
}

func TestResultsEncodeAsWithEncodingJSON(t *testing.T) {
	for _, v := range append([]any{
		tagged(Labels{"a": "b"}, `json:",inline"`),
		tagged(0, `json:"n,omitnil,min=1"`),
		tagged([]int{1}, `json:"n,string"`),
		tagged(new(new(1)), `json:"n,string"`),
		tagged(json.Number("1"), `json:"n,string"`),
		tagged(percent(1), `json:"n,string"`),
		tagged(time.Time{}, `json:"n,string"`),
		tagged(errors.New("lost"), ""),
		tagged(time.UTC, ""),
		tagged(timed{Note: "lost"}, ""),
		reflect.New(taggedUnexported).Interface(),
		both{}, twice{1, 2}, diamond{},
		struct{ Lenient }{Lenient{"a"}},
		struct {
			fmt.Stringer
			namedAny
			unexported `json:"named"`
		}{},
	}, soundAsArguments...) {
		want, err := json.Marshal(v)
		require.NoError(t, err)
		assert.Equal(t, string(want), encode(t, v), "%T", v)
		s, err := gotype.Output(reflect.TypeOf(v))
		require.NoError(t, err, "%T", v)
		assert.NoError(t, compile(t, s).Validate(want), "%T", v)
	}
}

func TestArgumentsDecodeAsWithEncodingJSON(t *testing.T) {
	for _, want := range soundAsArguments {
		sent, err := json.Marshal(want)
		require.NoError(t, err)
		s, err := gotype.Input(reflect.TypeOf(want))
		require.NoError(t, err, "%T", want)
		require.NoError(t, compile(t, s).Validate(sent), "%T", want)
		for _, decode := range []func([]byte, any) error{gotype.Decode, gotype.DecodeResult} {
			got := reflect.New(reflect.TypeOf(want).Elem()).Interface()
			require.NoError(t, decode(sent, got), "%T", want)
			assert.Equal(t, want, got)
		}
	}
}

func TestRefusedResultNamesTheWayOut(t *testing.T) {
	for _, typ := range []reflect.Type{holder(of[int](), `json:"v,omitemtpy"`), of[[]error](), of[*time.Location]()} {
		_, err := gotype.Output(typ)
		assert.ErrorContains(t, err, "return it as any", "%v", typ)
	}
}
