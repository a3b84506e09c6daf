package bindings

import (
	"context"
	"encoding/json"

	"github.com/dop251/goja"

	"agoja/host/loop"
)

func (s *Script) makeState() goja.Value {
	s.state = s.vm.NewObject()
	if s.config.LoadState != nil {
		saved, err := s.config.LoadState()
		if s.check(err); len(saved) > 0 {
			s.state = s.object("the saved state", s.parse(saved))
		}
	}
	return s.state
}

// State returns `state` as JSON, or nil if the script has not imported it. Any goroutine but the loop's.
func (s *Script) State(ctx context.Context) (state json.RawMessage, err error) {
	return loop.Wait(ctx, s.loop, goja.Undefined, func(goja.Value) json.RawMessage {
		if s.state == nil {
			return nil
		}
		return s.stringify(s.state)
	})
}
