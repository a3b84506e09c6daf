package flow

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agoja/host/event"
)

const maskText = "[unrecorded]"

// A token is the output of an unrecorded command, which may be a secret.
type token struct {
	// text is the token as it stands inside a JSON string.
	text []byte
	// seal stands for it in stored results, and names the command's place in the run.
	// It is nil for a plain word or number, which a result may well hold by chance.
	seal  []byte
	scope string
}

// Mask takes the output of an unrecorded command for a token, if it is one word.
// What the run shows and stores from now on is without it, and replays though it changes.
func Mask(ctx context.Context, command, output string) {
	const shortest, shortestSealed, longest, most = 8, 16, 16 << 10, 256
	n, word := nodeOf(ctx), strings.TrimSpace(output)
	if n == nil || len(word) < shortest || len(word) > longest || strings.ContainsAny(word, " \t\n") {
		return
	}
	run := n.run
	quoted, _ := json.Marshal(word) // a string always has a JSON form
	added := token{text: quoted[1 : len(quoted)-1], scope: n.path}
	run.mu.Lock()
	defer run.mu.Unlock()
	place := digest(n.path, n.numbered(digest("token", command)))
	if len(word) >= shortestSealed && strings.ContainsAny(word, "0123456789") && strings.ToLower(word) != strings.ToUpper(word) {
		added.seal = []byte("[unrecorded " + place + "]")
	}
	known := slices.Clone(run.knownTokens())
	if len(known) > most { // forget an earlier fetch of the same token, or else the oldest
		at := max(0, slices.IndexFunc(known, func(t token) bool { return bytes.Equal(t.text, added.text) }))
		known = slices.Delete(known, at, at+1)
	}
	known = append(known, added)
	run.tokens.Store(&known)
}

func (r *Run) knownTokens() []token {
	if tokens := r.tokens.Load(); tokens != nil {
		return *tokens
	}
	return nil
}

// mask takes the tokens out of text for good.
func (r *Run) mask(text []byte) []byte {
	for _, t := range r.knownTokens() {
		text = replace(text, t.text, []byte(maskText))
	}
	return text
}

// seal takes the tokens out of the JSON that n stores, such that unseal can put in those of a later attempt.
// The latest fetch in a scope around n comes first, since that one is sure to precede the replay.
func (n *node) seal(text []byte) []byte {
	for _, around := range []bool{true, false} {
		for _, t := range slices.Backward(n.run.knownTokens()) {
			if t.seal != nil && around == (t.scope == "" || strings.HasPrefix(n.path+"/", t.scope+"/")) {
				text = replace(text, t.text, t.seal)
			}
		}
	}
	return text
}

var sealPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[unrecorded [0-9a-f]{24}\]`) })

// unseal leaves a mask where this attempt has not fetched the token, as when a finished step did.
func (r *Run) unseal(text []byte) []byte {
	if !bytes.Contains(text, []byte("[unrecorded ")) {
		return text
	}
	tokens := r.knownTokens()
	return sealPattern().ReplaceAllFunc(text, func(seal []byte) []byte {
		if at := slices.IndexFunc(tokens, func(t token) bool { return bytes.Equal(t.seal, seal) }); at >= 0 {
			return tokens[at].text
		}
		return []byte(maskText)
	})
}

// replace does not copy a text that lacks old, which may be megabytes of messages.
func replace(text, old, with []byte) []byte {
	if !bytes.Contains(text, old) {
		return text
	}
	return bytes.ReplaceAll(text, old, with)
}

// rewritten returns the failure whose JSON form is what change makes of f's.
func (f *Failure) rewritten(change func([]byte) []byte) *Failure {
	if f == nil {
		return nil
	}
	text, err := json.Marshal(f)
	var changed Failure
	if after := change(text); err != nil || bytes.Equal(after, text) || json.Unmarshal(after, &changed) != nil {
		return f
	}
	return &changed
}

// Masked returns text without the run's tokens.
func (r *Run) Masked(text string) string {
	if r.tokens.Load() == nil {
		return text
	}
	return string(r.mask([]byte(text)))
}

// Showable returns an event without the run's tokens.
func (r *Run) Showable(e event.Event) event.Event {
	if r.tokens.Load() == nil {
		return e
	}
	if e.Text, e.Input = r.Masked(e.Text), r.mask(e.Input); !json.Valid(e.Input) {
		e.Input = nil
	}
	return e
}
