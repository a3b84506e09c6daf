package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc/codes"

	"agoja/host/event"
)

// A server is a connection to one queue. Its methods are safe from any goroutine.
type server struct {
	client.Client
	address, queue, identity string
	events                   event.Sink
	lost                     atomic.Bool
}

func (s *server) say(kind event.Kind, format string, args ...any) {
	s.events.Emit(event.Event{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// hasWorker asks about workflow tasks, for which a worker polls even when its slots are full.
func (s *server) hasWorker(ctx context.Context) (bool, error) {
	// A poll lasts a minute, and the server lists a poller for five.
	const longestSilence = 90 * time.Second
	queue, err := s.DescribeTaskQueue(ctx, s.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return slices.ContainsFunc(queue.GetPollers(), func(poller *taskqueue.PollerInfo) bool {
		return time.Since(poller.GetLastAccessTime().AsTime()) < longestSilence
	}), err
}

// persist repeats a call for as long as the server is away or busy.
func (s *server) persist(ctx context.Context, call func() error) error {
	for {
		err := call()
		if ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		}
		code := serviceerror.ToStatus(err).Code()
		if !errors.Is(err, context.DeadlineExceeded) && !slices.Contains([]codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted}, code) {
			if s.lost.Swap(false) {
				s.say(event.Notice, "the Temporal server at %s is back", s.address)
			}
			return err
		}
		if !s.lost.Swap(true) {
			s.say(event.Warning, "cannot reach the Temporal server at %s, and will keep trying: %v", s.address, err)
		}
		pause(ctx, time.Second)
	}
}

// probe is persist for a call that should be quick, so that a silent server shows within seconds.
func (s *server) probe(ctx context.Context, call func(context.Context) error) error {
	return s.persist(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		return call(ctx)
	})
}

// pause reports whether ctx outlasted the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// history yields a workflow's events from the first, as they happen, until it closes or an error comes.
func (s *server) history(ctx context.Context, id string) iter.Seq2[*history.HistoryEvent, error] {
	return func(yield func(*history.HistoryEvent, error) bool) {
		var events client.HistoryEventIterator
		for last := int64(0); ; {
			var next *history.HistoryEvent
			err := s.persist(ctx, func() (err error) {
				if events == nil {
					events = s.GetWorkflowHistory(ctx, id, "", true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
				}
				if events.HasNext() {
					if next, err = events.Next(); err != nil {
						events = nil // it cannot go on, and a new one starts from the top
					}
				}
				return err
			})
			if err != nil {
				yield(nil, err)
			}
			if next == nil || next.EventId > last && !yield(next, nil) {
				return
			}
			last = max(last, next.EventId)
		}
	}
}

// signal adds a message to a workflow's history. After a lost answer it may be there twice.
func (s *server) signal(ctx context.Context, id, name string, message any) error {
	packed, err := pack(message)
	if err != nil {
		return err
	}
	return s.persist(ctx, func() error { return s.SignalWorkflow(ctx, id, "", name, packed) })
}
