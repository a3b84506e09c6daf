package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agoja/host/agojatest"
)

const asProgram = "AGOJA_TEST_EMBEDDING"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// The script is the one in the manual, which must also show this program's code as it is.
func TestTheManualsExampleRunsAndResumes(t *testing.T) {
	p := agojatest.New(t)
	manual, program := p.Read(agojatest.Root(t, "docs", "embedding.md")), p.Read(agojatest.Root(t, "examples", "embedding", "main.go"))
	blocks := func(language string) (found []string) {
		for _, rest := range strings.Split(manual, "```"+language+"\n")[1:] {
			code, _, _ := strings.Cut(rest, "```")
			found = append(found, code)
		}
		return found
	}
	agojatest.Contains(t, program, blocks("go")...)

	p.Replies(`["The parser drops a line"]`)
	p.Write("triage.ts", blocks("ts")[0])
	p.Setenv(asProgram, "1")
	self, _ := os.Executable()
	first := p.StartCommand(p.Command(self, "triage.ts")).Wait()
	again := p.StartCommand(p.Command(self, "triage.ts", "resume")).Wait()
	tickets, _ := filepath.Glob(p.Path("ticket-*"))
	if first.Code != 0 || again != first || len(tickets) != 1 || p.Read(strings.TrimSpace(first.Stdout)) != "The parser drops a line" {
		t.Errorf("tickets: %v\nfirst: %v\nagain: %v", tickets, first, again)
	}
}
