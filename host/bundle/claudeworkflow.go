package bundle

import (
	"regexp"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

var workflowStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\s|//.*\n|/\*(?s:.*?)\*/)*(export)\s+const\s+meta\s*=`)
})

// wrapClaudeWorkflow makes a module of one of Claude Code's workflow files, which are
// the body of an async function but for their first word. Any other text is returned as it is.
func wrapClaudeWorkflow(text string) string {
	if !strings.Contains(text, "const meta") {
		return text
	}
	match := workflowStart().FindStringSubmatchIndex(text)
	if match == nil {
		return text
	}
	// The inner block lets the file declare these names itself.
	wrapped := `import { defineWorkflow as __define } from "agoja/claude-workflow"; ` +
		`export default __define(async ({ agent, parallel, pipeline, phase, log, args, workflow, budget }) => { {` +
		text[:match[2]] + "      " + text[match[3]:] + "\n} });"
	// A module with other imports or exports does not parse as a body.
	for _, fault := range api.Transform(wrapped, api.TransformOptions{}).Errors {
		if line := strings.TrimSpace(fault.Location.LineText); strings.HasPrefix(line, "import") || strings.Contains(fault.Text, `"export"`) {
			return text
		}
	}
	return wrapped
}
