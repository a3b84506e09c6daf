package agent

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"agoja/host/jsonfile"
	"agoja/host/proc"
)

// Object returns an option that is an object, JSON text or the path of a JSON file. A
// CLI would drop a file that it cannot parse without a word, deny rules and all.
func (o Options) Object(name string) (gjson.Result, error) {
	value := o.Get(name)
	if value.Type != gjson.String {
		return value, nil
	}
	var err error
	text, source := []byte(value.Str), "its text"
	if !strings.HasPrefix(strings.TrimSpace(value.Str), "{") {
		source = proc.Resolve(o.BaseDir, value.Str)
		if text, err = os.ReadFile(source); err != nil {
			return value, fmt.Errorf("option %s: %w", name, err)
		}
	}
	text, err = jsonfile.Check(text)
	if value = gjson.ParseBytes(text); err == nil && !value.IsObject() {
		err = errors.New("it must be a JSON object")
	}
	if err != nil {
		return value, fmt.Errorf("option %s: %s: %w", name, source, err)
	}
	return value, nil
}

// MCPServers returns the servers of the option mcpServers by name.
func (o Options) MCPServers() (map[string]gjson.Result, error) {
	servers, err := o.Object("mcpServers")
	if err != nil {
		return nil, err
	}
	if given := o.Get("mcpServers"); given.Type == gjson.String {
		if servers = servers.Get("mcpServers"); !servers.IsObject() {
			return nil, errors.New(`option mcpServers: the file must hold { "mcpServers": { NAME: {...} } }`)
		}
	}
	if servers.Get(ToolServer).Exists() {
		return nil, fmt.Errorf("the MCP server name %q is taken by the script's own tools; choose another", ToolServer)
	}
	return servers.Map(), nil
}
