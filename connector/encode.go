package connector

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcp-connectors/mcp-connectors/internal/gotype"
)

// encode turns what a handler returned into a result that keeps the tool's
// promises: its output schema and the size limit.
func (h *handler) encode(value any, opts *CallOptions) (*Result, error) {
	result, err := h.toResult(value, opts.Indent)
	if err != nil {
		return nil, fmt.Errorf("encoding the result: %w", err)
	}
	size := 0
	for _, block := range result.Content {
		if block == nil {
			return nil, errors.New("the result has a nil content block")
		}
		n, err := block.measure()
		if err != nil {
			return nil, err
		}
		size += n
	}
	for _, value := range result.Meta {
		size += len(value)
	}
	// Structured content mirrors the text, so the two are not added up.
	if size = max(size, len(result.Structured)); size > opts.MaxResultBytes {
		return nil, Errorf(TooLarge, "the result is %d bytes and the limit is %d; ask for less, with a filter, a limit or a smaller range (the tool did run, so do not repeat a write)",
			size, opts.MaxResultBytes)
	}
	return result, h.checkOutput(result)
}

func (h *handler) toResult(value any, indent bool) (*Result, error) {
	switch value := value.(type) {
	case string:
		return &Result{Content: []Content{Text(value)}}, nil
	case *Result:
		if value == nil {
			return &Result{}, nil
		}
		return adopt(*value, indent)
	case Result:
		return adopt(value, indent)
	case Content:
		return &Result{Content: []Content{value}}, nil
	case []Content:
		return &Result{Content: value}, nil
	case json.Marshaler, encoding.TextMarshaler:
	default:
		if named := reflect.ValueOf(value); named.Kind() == reflect.String {
			return h.toResult(named.String(), indent)
		}
	}
	encoded, err := gotype.Append(nil, value)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	if h.schemas.Output != nil {
		result.Structured = encoded
	}
	result.Content, err = jsonText(encoded, indent)
	return result, err
}

// adopt takes a copy of a handler's own result, which the handler may share between calls.
func adopt(result Result, indent bool) (_ *Result, err error) {
	if len(result.Structured) == 0 {
		return &result, nil
	}
	if result.Structured, err = jsontext.AppendFormat(nil, result.Structured); err != nil {
		return nil, err
	}
	if result.Structured[0] != '{' {
		return nil, errors.New("structured content must be a JSON object")
	}
	if result.Content == nil { // Older clients read only the text.
		result.Content, err = jsonText(result.Structured, indent)
	}
	return &result, err
}

func jsonText(compact []byte, indent bool) (_ []Content, err error) {
	text := compact
	if indent {
		text, err = jsontext.AppendFormat(nil, compact, jsontext.WithIndent("  "))
	}
	return []Content{Text(text)}, err
}

func (h *handler) checkOutput(result *Result) error {
	switch {
	case h.schemas.Output == nil || result.IsError:
		return nil
	case len(result.Structured) == 0 || result.Structured[0] != '{':
		return errors.New("the tool has an output schema, but its handler returned no object")
	case h.output == nil:
		return nil
	}
	output, err := h.output()
	if err == nil {
		err = output.Validate(result.Structured)
	}
	if err != nil {
		return fmt.Errorf("the result breaks the tool's output schema: %w", err)
	}
	return nil
}
