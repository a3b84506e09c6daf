package host_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agoja/host"
	"agoja/host/flow"
)

// elsewhere is a ChildRunner that acts on a child's argument: it stops the run at stopAt, and fails at failAt.
type elsewhere struct {
	stopAt, failAt string
	ids            []string
}

func (*elsewhere) Options() []string { return []string{"repo"} }

func (e *elsewhere) RunChild(ctx context.Context, h *host.Host, child host.Child) (json.RawMessage, error) {
	e.ids = append(e.ids, child.ID)
	flow.Spend(ctx, 1, 0)
	switch string(child.Args) {
	case e.stopAt:
		h.Fail(errors.New("cut off"))
		return nil, context.Cause(ctx)
	case e.failAt:
		return nil, errors.New("it failed there")
	}
	return child.Options, nil
}

func TestAChildRunnerGetsIDsThatSurviveAResume(t *testing.T) {
	t.Parallel()
	var stdout bytes.Buffer
	runner := &elsewhere{}
	config := host.Config{Script: "main.mjs", Dir: t.TempDir(), Stdout: &stdout, Flow: &flow.Config{Settings: flow.Settings{MaxBudgetUSD: 4}}}
	config.StateDir, config.ChildRunner = t.TempDir(), runner
	for name, text := range map[string]string{
		"child.mjs": `throw new Error("it ran here");`,
		"main.mjs": `import { workflow } from "agoja";
			for (const n of [1, 2, 3]) console.log((await workflow("./child.mjs", n, { repo: "r" + n })).repo);`,
	} {
		if err := os.WriteFile(filepath.Join(config.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, attempt := range []struct{ stopAt, failAt, want string }{{"2", "", "cut off"}, {"", "2", "it failed there"}, {"", "", "budget of $4"}} {
		runner.stopAt, runner.failAt = attempt.stopAt, attempt.failAt
		stdout.Reset()
		if err := host.Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), attempt.want) {
			t.Fatalf("got %v, want %q", err, attempt.want)
		}
		if err := config.Resume(""); err != nil {
			t.Fatal(err)
		}
	}
	ids := runner.ids
	if len(ids) != 4 || ids[1] != ids[2] || len(slices.Compact(slices.Clone(ids))) != 3 || stdout.String() != "r1\nr2\n" {
		t.Errorf("the runner got %q, and the script printed %q", ids, &stdout)
	}
}
