package flow

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestAReplayedResultHasTheTokenOfItsOwnAttempt(t *testing.T) {
	r := newRig(t)
	var saw string
	script := func(first, second string) func(context.Context) error {
		return func(ctx context.Context) error {
			Mask(ctx, "login", first)
			Mask(ctx, "login", second)
			Mask(ctx, "date", "1700000000000000000")
			output, err := Do(Begin(ctx, Shell, "echo"), func() (string, error) {
				return second + " " + first + " 1700000000000000000", errors.New("refused " + first)
			})
			saw = output + ", " + err.Error()
			_, err = Do(Begin(ctx, Shell, "go on"), func() (int, error) { return 0, nil })
			return err
		}
	}
	for _, c := range [][3]string{
		{"hunter-0000000001", "hunter-0000000002", "hunter-0000000002 hunter-0000000001 1700000000000000000, refused hunter-0000000001"},
		{"hunter-0000000003", "hunter-0000000004", "hunter-0000000004 hunter-0000000003 1700000000000000000, refused hunter-0000000003"},
		{"", "", "[unrecorded] [unrecorded] 1700000000000000000, refused [unrecorded]"},
	} {
		if err := r.attempt(script(c[0], c[1])); err != nil || saw != c[2] {
			t.Errorf("got %q and %v, want %q", saw, err, c[2])
		}
	}
	if text := string(r.journalText()); strings.Contains(text, "hunter") {
		t.Errorf("it stored:\n%s", text)
	}
}
