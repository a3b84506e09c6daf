package host

import (
	"context"
	"errors"

	"agoja/bindings"
	"agoja/host/event"
	"agoja/host/flow"
)

// FlowOptions is the part of Config for runs that survive.
type FlowOptions struct{}

// openRun opens the journal and returns the context that records into it.
func (h *Host) openRun(ctx context.Context) (context.Context, error) {
	store, err := flow.DefaultStore()
	if err != nil {
		return nil, err
	}
	config, show := *h.config.Flow, h.config.Events
	config.Env, config.Events, config.Person = h.config.Env, show, h.config.Person
	if h.run, err = store.Open(ctx, config); err != nil {
		return nil, err
	}
	h.config.Events = func(e event.Event) {
		h.run.Record(e)
		show.Emit(e)
	}
	return h.run.Context(), nil
}

func (h *Host) closeRun(failure error) error {
	if h.run == nil {
		return failure
	}
	_, interrupted := errors.AsType[*SignalError](failure)
	if err := h.run.Close(failure, interrupted); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

func (h *Host) flowConfig() bindings.FlowConfig { return bindings.FlowConfig{} }
