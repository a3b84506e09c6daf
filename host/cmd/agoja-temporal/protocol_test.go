package main

import (
	"os/exec"
	"strings"
	"testing"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/history/v1"

	"agoja/host/flow"
)

func TestAgojaDoesNotLinkTemporal(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "agoja").Output()
	if err != nil || !strings.Contains(string(packages), "agoja/host/cli") {
		t.Fatalf("go list: %v\n%s", err, packages)
	}
	for name := range strings.Lines(string(packages)) {
		if strings.Contains(name, "temporal") || strings.Contains(name, "grpc") {
			t.Errorf("agoja imports %s", name)
		}
	}
}

func TestLoginsInURLsAreFound(t *testing.T) {
	for repo, want := range map[string]bool{
		"https://example.com/a.git": false, "https://example.com/@a/b.git": false, "git@example.com:a.git": false,
		"ssh://git@example.com/a.git": false, "/srv/a@b": false,
		"https://token@example.com/a.git": true, "https://me:%zz@example.com/a.git": true, "ssh://me:word@example.com/a.git": true,
	} {
		if holdsLogin(repo) != want {
			t.Errorf("holdsLogin(%q) is not %t", repo, want)
		}
	}
}

func TestReportThatIsSentTwiceCountsOnce(t *testing.T) {
	reports, total := ledger{}, 0.0
	for _, at := range []serial{{1, 1}, {1, 1}, {2, 1}, {1, 2}, {2, 1}} {
		packed, _ := pack(report{serial: at, Spent: usage{USD: 1}})
		news, ok := reports.next(&history.HistoryEvent{Attributes: &history.HistoryEvent_WorkflowExecutionSignaledEventAttributes{
			WorkflowExecutionSignaledEventAttributes: &history.WorkflowExecutionSignaledEventAttributes{
				SignalName: reportSignal, Input: &common.Payloads{Payloads: []*common.Payload{{Data: packed}}},
			},
		}})
		if ok {
			total += news.Spent.USD
		}
	}
	if total != 3 {
		t.Errorf("three reports of $1 came to $%v", total)
	}
}

// Users' journals hold this form.
func TestStoredPositionNamesTheSameWorkflow(t *testing.T) {
	at, found := positionIn([]flow.Note{
		{Name: "temporal", Value: []byte(`{"event":40}`)}, {Name: "temporal", Value: []byte(`{"start":1,"event":9}`)}, {Name: "turn", Value: []byte(`true`)},
	})
	if id := at.workflowID("agoja-run-3"); !found || at.Event != 9 || id != "agoja-run-3.2" {
		t.Errorf("the position is %+v, in %s", at, id)
	}
}
