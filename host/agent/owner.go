package agent

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// An Owner gathers the conversations of a part of a run, such as a child workflow, so that they end with it.
type Owner struct {
	mu       sync.Mutex
	sessions map[*Session]bool
}

type ownerKey struct{}

// WithOwner returns a context whose conversations belong to the new Owner.
func WithOwner(ctx context.Context) (context.Context, *Owner) {
	owner := &Owner{sessions: map[*Session]bool{}}
	return context.WithValue(ctx, ownerKey{}, owner), owner
}

func adopt(ctx context.Context, s *Session) {
	owner, ok := ctx.Value(ownerKey{}).(*Owner)
	if !ok {
		return
	}
	owner.mu.Lock()
	defer owner.mu.Unlock()
	owner.sessions[s] = true
	context.AfterFunc(s.life, func() {
		owner.mu.Lock()
		defer owner.mu.Unlock()
		delete(owner.sessions, s)
	})
}

func (o *Owner) owned() []*Session {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Collect(maps.Keys(o.sessions))
}

// Abort fails the turns of the conversations that pick accepts.
func (o *Owner) Abort(pick func(*Session) bool) {
	for _, s := range o.owned() {
		if pick(s) {
			s.Abort(nil)
		}
	}
}

// Close lets the turns that are being paid for finish, and closes the conversations.
func (o *Owner) Close() {
	for _, s := range o.owned() {
		if turns := s.turns(); len(turns) > 0 {
			<-turns[0].done
		}
		s.Close(nil)
	}
}
