package hook

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Claude Code 2.1.328 checks a replaced result against the tool's own schema, and
// if it does not fit, silently gives the model the original. So a replacement is
// sent only in the shape of the result that it replaces.

const withheldNotice = "[This result was withheld by a hook.]"

// withhold returns a result that holds none of the real one's content.
func withhold(e Event) json.RawMessage {
	if output, ok := textOutput(e, withheldNotice); ok {
		return output
	}
	return marshal(blank("", e.Get("tool_response")))
}

// fitOutput returns a handler's replacement in the shape of the tool's result.
func fitOutput(e Event, output json.RawMessage) (json.RawMessage, error) {
	replacement, original := gjson.ParseBytes(output), e.Get("tool_response")
	if replacement.Type == gjson.String {
		if fitted, ok := textOutput(e, replacement.Str); ok {
			return fitted, nil
		}
	}
	if strings.HasPrefix(e.Tool(), "mcp__") {
		return output, nil
	}
	fitted, err := conform("output", replacement, original)
	if err != nil {
		return nil, fmt.Errorf("%w; return a changed copy of tool_response", err)
	}
	return marshal(fitted), nil
}

// textOutput returns a result that holds only text, if the tool's result has a place for it.
func textOutput(e Event, text string) (json.RawMessage, bool) {
	original := e.Get("tool_response")
	blocks := []any{map[string]any{"type": "text", "text": text}}
	switch {
	case original.Type == gjson.String || !original.Exists():
		return marshal(text), true
	case strings.HasPrefix(e.Tool(), "mcp__"):
		return marshal(blocks), true
	case e.Tool() == "Read":
		lines := strings.Count(text, "\n") + 1
		return marshal(map[string]any{"type": "text", "file": map[string]any{
			"filePath": e.Get("tool_input.file_path").Str, "content": text, "startLine": 1, "numLines": lines, "totalLines": lines,
		}}), true
	}
	result, _ := blank("", original).(map[string]any)
	for _, field := range textFields() {
		switch result[field].(type) {
		case string:
			result[field] = text
		case []any:
			result[field] = blocks
		default:
			continue
		}
		return marshal(result), true
	}
	return nil, false
}

// textFields are where tools keep their main text.
func textFields() []string {
	return []string{"stdout", "content", "result", "output", "text", "message"}
}

// isTag reports whether a field is likely to be one of a schema's fixed choices, which cannot be changed.
func isTag(key string, value gjson.Result) bool {
	const longestTag = 32
	notTagRune := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && !strings.ContainsRune("_-/", r)
	}
	if value.Type != gjson.String || value.Str == "" || len(value.Str) > longestTag || strings.ContainsFunc(value.Str, notTagRune) {
		return false
	}
	key = strings.ToLower(key)
	return slices.ContainsFunc([]string{"type", "status", "mode", "kind", "operation", "action", "source", "reason", "state", "level", "tier", "speed"},
		func(suffix string) bool { return strings.HasSuffix(key, suffix) })
}

// blank returns value without its strings and list items.
func blank(key string, value gjson.Result) any {
	switch {
	case value.IsArray():
		return []any{}
	case value.IsObject():
		fields := map[string]any{}
		for key, field := range value.Map() {
			fields[key] = blank(key, field)
		}
		return fields
	case key == "isImage":
		return false
	case value.Type == gjson.String && !isTag(key, value):
		return ""
	}
	return value.Value()
}

// conform checks that value has the shape of original, and fills the fields that it lacks with blanks.
func conform(path string, value, original gjson.Result) (any, error) {
	if kind(value) != kind(original) {
		return nil, fmt.Errorf("%s is %s where the tool's result has %s", path, kind(value), kind(original))
	}
	switch {
	case value.Raw == original.Raw:
		return json.RawMessage(value.Raw), nil
	case value.IsObject():
		return conformFields(path, value.Map(), original)
	case value.IsArray():
		return conformItems(path, value.Array(), original.Array())
	case isTag(path, original) && value.Str != original.Str:
		return nil, fmt.Errorf("%s must stay %s", path, original.Raw)
	}
	return json.RawMessage(value.Raw), nil
}

func conformFields(path string, given map[string]gjson.Result, original gjson.Result) (any, error) {
	fields, models := blank("", original).(map[string]any), original.Map()
	for key, field := range given {
		model, ok := models[key]
		if !ok {
			return nil, fmt.Errorf("%s.%s is not a field of the tool's result", path, key)
		}
		var err error
		if fields[key], err = conform(path+"."+key, field, model); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// conformItems takes each item that has the shape of its counterpart or of the first original.
func conformItems(path string, given, originals []gjson.Result) (any, error) {
	items := make([]any, len(given))
	for i, item := range given {
		if len(originals) == 0 {
			return nil, fmt.Errorf("%s has items where the tool's result has none", path)
		}
		var err error
		for _, model := range []gjson.Result{originals[min(i, len(originals)-1)], originals[0]} {
			if items[i], err = conform(fmt.Sprintf("%s[%d]", path, i), item, model); err == nil {
				break
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

func kind(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "an object"
	case value.IsArray():
		return "an array"
	case value.IsBool():
		return "a boolean"
	case value.Type == gjson.Null:
		return "null"
	}
	return "a " + strings.ToLower(value.Type.String())
}

// marshal encodes values that came from JSON or are plain Go data, which cannot fail.
func marshal(value any) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}
