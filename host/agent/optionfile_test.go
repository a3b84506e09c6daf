package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnMCPFileAsPeopleSaveIt(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF{\r\n\"mcpServers\": {\"a\": {\"command\": \"café\"}}\r\n}": "café",
		"{\"mcpServers\": {\"a\": {\"command\": \"café\"},\n\"b\": {":      "mes réglages.json: line 2 is not valid JSON",
		`{"a": {"command": "café"}}`:                                       `must hold { "mcpServers"`,
		`{"mcpServers": {"agoja": {}}}`:                                    "taken by the script's own tools",
		`[]`:                                                               "must be a JSON object",
	} {
		o, _ := ParseOptions([]byte(`{"mcpServers": "mes réglages.json"}`))
		o.BaseDir = t.TempDir()
		if err := os.WriteFile(filepath.Join(o.BaseDir, "mes réglages.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		servers, err := o.MCPServers()
		if err == nil && servers["a"].Get("command").Str != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v and %v, want %q", text, servers, err, want)
		}
	}
}
