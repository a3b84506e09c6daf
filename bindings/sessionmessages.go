package bindings

import (
	"context"
	"iter"
	"sync"

	"github.com/dop251/goja"

	"agoja/host/loop"
	"agoja/host/transcript"
)

func (l *library) lookupMessages(method string, call goja.FunctionCall) (*lookup, transcript.MessageOptions) {
	k := l.lookupOne(method, call.Argument(0), call.Argument(1), "agentId", "includeCompacted", "includeSystemMessages", "limit", "offset")
	return k, k.messageOptions()
}

func (k *lookup) messageOptions() transcript.MessageOptions {
	return transcript.MessageOptions{
		AgentID: k.string("agentId"), Compacted: k.flag("includeCompacted", false), System: k.flag("includeSystemMessages", false),
		Limit: k.count("limit", 0), Offset: k.count("offset", 0),
	}
}

func (l *library) messages(call goja.FunctionCall) goja.Value {
	k, options := l.lookupMessages("messages", call)
	return consult(k, func(ctx context.Context) (all []transcript.Message, err error) {
		for m, err := range k.history.Messages(ctx, k.id, options) {
			if err != nil {
				return nil, err
			}
			all = append(all, m)
		}
		return all, nil
	}, l.storedMessages)
}

func (s *Script) storedMessages(messages []transcript.Message) goja.Value {
	items := make([]any, len(messages))
	for i, m := range messages {
		items[i] = s.storedMessage(m)
	}
	return s.vm.NewArray(items...)
}

// storedMessage adds role and content, which is always a list of blocks and shares them with message.
func (s *Script) storedMessage(m transcript.Message) goja.Value {
	message := s.parse(m.Message)
	m.Message = nil // so that it is not encoded only to be decoded
	object := s.toJS(&m).ToObject(s.vm)
	var content goja.Value
	if fields, ok := message.(*goja.Object); ok {
		content = fields.Get("content")
	}
	if goja.IsString(content) {
		block := s.vm.NewObject()
		loop.Check(block.Set("type", "text"))
		loop.Check(block.Set("text", content))
		content = s.vm.NewArray(block)
	} else if list, ok := content.(*goja.Object); !ok || list.ClassName() != "Array" {
		content = s.vm.NewArray()
	}
	loop.Check(object.Set("role", m.Type))
	loop.Check(object.Set("content", content))
	loop.Check(object.Set("message", message))
	return object
}

// A messageStream reads a conversation a batch at a time, off the loop.
type messageStream struct {
	mu   sync.Mutex
	pull func() (transcript.Message, error, bool)
	stop func()
}

const streamBatchBytes = 256 << 10

// fetch returns nothing at the end.
func (m *messageStream) fetch(context.Context) (batch []transcript.Message, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for size := 0; size < streamBatchBytes; {
		message, err, more := m.pull()
		if err != nil || !more {
			return batch, err
		}
		batch, size = append(batch, message), size+len(message.Message)+100
	}
	return batch, nil
}

func (m *messageStream) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stop()
}

func (l *library) stream(call goja.FunctionCall) goja.Value {
	k, options := l.lookupMessages("stream", call)
	ctx, cancel := context.WithCancel(l.loop.Context())
	source := new(messageStream)
	source.pull, source.stop = iter.Pull2(k.history.Messages(ctx, k.id, options))
	context.AfterFunc(ctx, source.close)

	var unread []transcript.Message
	step := func() goja.Value {
		result, value := l.vm.NewObject(), goja.Undefined()
		loop.Check(result.Set("done", len(unread) == 0))
		if len(unread) == 0 {
			cancel()
		} else {
			value, unread = l.storedMessage(unread[0]), unread[1:]
		}
		loop.Check(result.Set("value", value))
		return result
	}
	// Each call waits for the one before, so that calls which overlap are answered in order.
	iterator, previous := l.vm.NewObject(), goja.Undefined()
	l.method(iterator, "next", func(goja.FunctionCall) goja.Value {
		previous = l.loop.Then(previous, func(goja.Value) goja.Value {
			if len(unread) > 0 || ctx.Err() != nil {
				return step()
			}
			return consult(k, source.fetch, func(batch []transcript.Message) goja.Value {
				unread = batch
				return step()
			})
		})
		return previous
	})
	l.method(iterator, "return", func(goja.FunctionCall) goja.Value {
		return l.loop.Then(previous, func(goja.Value) goja.Value {
			unread = nil
			return step()
		})
	})
	l.symbolMethod(iterator, "asyncIterator", func(goja.FunctionCall) goja.Value { return iterator })
	return iterator
}
