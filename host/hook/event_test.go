package hook

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestDocsListEveryEvent(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/hooks.md")
	if err != nil {
		t.Fatal(err)
	}
	code := func(names ...string) string {
		if len(names) == 0 || names[0] == "" {
			return ""
		}
		return "`" + strings.Join(names, "`, `") + "` "
	}
	for _, event := range Events() {
		if row := fmt.Sprintf("| %s | %s| %s|\n", event, code(specs()[event].subject), code(specs()[event].fields...)); !strings.Contains(string(page), row) {
			t.Errorf("missing row: %s", row)
		}
	}
}
