package flow

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Change is one difference between two JSON objects, in a form that still
// makes sense when the changes of concurrent turns come back in another order.
type Change struct {
	Path []string `json:"path"`
	// To is the new value, or nil for one that was deleted. With Append, it is an array of the elements that were added.
	To     json.RawMessage `json:"to,omitzero"`
	Append bool            `json:"append,omitzero"`
	// From is set for a number that is taken for a count: it grew by To minus From.
	From *float64 `json:"from,omitzero"`
}

// Changes returns what turns the JSON object before into after.
func Changes(before, after json.RawMessage) []Change {
	return appendChanges(nil, nil, gjson.ParseBytes(before), gjson.ParseBytes(after))
}

func appendChanges(changes []Change, path []string, before, after gjson.Result) []Change {
	const largestCount = 1e9 // and so no timestamp
	change, added := Change{Path: slices.Clone(path)}, !before.Exists()
	if after.Exists() {
		change.To = json.RawMessage(after.Raw)
	}
	switch {
	case before.Raw == after.Raw:
		return changes
	case after.IsObject() && (before.IsObject() || added && after.Raw != "{}"):
		old := before.Map()
		after.ForEach(func(key, value gjson.Result) bool {
			changes = appendChanges(changes, append(path, key.Str), old[key.Str], value)
			delete(old, key.Str)
			return true
		})
		for key := range old {
			changes = append(changes, Change{Path: append(slices.Clone(path), key)})
		}
		return changes
	case after.IsArray() && (added || before.Raw == "[]"):
		change.Append = true
	case after.IsArray() && before.IsArray():
		if rest, grew := strings.CutPrefix(after.Raw, strings.TrimSuffix(before.Raw, "]")+","); grew {
			change.To, change.Append = json.RawMessage("["+rest), true
		}
	case after.Type == gjson.Number && (added || before.Type == gjson.Number) && math.Abs(after.Num) < largestCount:
		change.From = &before.Num
	}
	return append(changes, change)
}
