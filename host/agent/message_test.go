package agent

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestReadMessagePicksWhatTheEngineNeeds(t *testing.T) {
	deep := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	for line, want := range map[string]*Exchange{
		`{"type":"assistant","message":{"model":"m","content":[{"type":"text","text":"\"tool_use\""},{"input":{"id":"inner"},"name":"B\u0061sh","id":"t1","type":"tool_use"}]},` +
			`"parent_tool_use_id":"p","error":"rate_limit","uuid":"u"}`: {
			ID: "u", Parent: "p", Model: "m", Error: "rate_limit", Tools: []ToolBlock{{ID: "t1", Name: "Bash", Input: []byte(`{"id":"inner"}`)}},
		},
		`{"message":{"content":[{"tool_use_id":"t1","type":"tool_result","content":[{"type":"tool_use"}],"is_error":true},{"type":"tool_result","tool_use_id":"t2"}]},` +
			`"tool_use_result":{"uuid":"inner"},"parent_tool_use_id":null,"type":"user"}`: {
			Tools: []ToolBlock{{ID: "t1", IsResult: true, Failed: true}, {ID: "t2", IsResult: true}},
		},
		`{"type":"user","message":{"content":"text"},"uuid":"u"}`:                          {ID: "u"},
		`{"type":"user","message":{"content":[1,null,[],{}]},"error":{},"uuid":"u"}`:       {ID: "u"},
		"{\"type\":\"user\",\"message\":[\"\xff\\ud800\"],\"a\":1,\"a\":2,\"uuid\":\"u\"}": {ID: "u"},
		`{"type":"user","uuid":"u","deep":` + deep + `}`:                                   {ID: "u"},
		`{"type":"new_kind","uuid":"u"}`:                                                   nil,
	} {
		if m, sound := ReadMessage([]byte(line)); !sound || !reflect.DeepEqual(m.Exchange, want) {
			t.Errorf("%.200s\ngave %+v and %v, want %+v", line, m.Exchange, sound, want)
		}
	}
}

// A frame that was cut off must never reach a script or the journal.
func FuzzReadMessageTakesOnlyWholeJSON(f *testing.F) {
	const whole = `{"type":"assistant","message":{"content":[{"type":"tool_use","input":{"a":["b\n"]}}]},"uuid":"u"}`
	for cut := range len(whole) {
		f.Add([]byte(whole[:cut]))
		f.Add([]byte(whole[:cut] + whole))
	}
	for _, seed := range []string{whole + "x", whole + whole, `{"type":"result"`, `["type"]`, `{"type":1}`, `{"type":"user",}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		m, sound := ReadMessage(line)
		valid := json.Valid(line) && bytes.HasPrefix(bytes.TrimSpace(line), []byte("{"))
		if len(line) < 10_000 && sound != (valid && m.Type != "") {
			t.Errorf("%q is taken for a message: %v", line, sound)
		}
	})
}
