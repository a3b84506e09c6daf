package loop

import "context"

type lingering struct {
	serves   func(context.Context) bool
	windDown func(error)
}

// Linger puts off the stop that an uncaught error brings until windDown, which gets a
// goroutine, has returned. Meanwhile only the tasks whose context serves accepts still
// run, and the loop stops with that error whatever else happens. Any goroutine.
func (l *Loop) Linger(serves func(context.Context) bool, windDown func(error)) {
	l.lingering.Store(&lingering{serves, windDown})
}

// Failing returns a context that ends when the loop begins to linger. Any goroutine.
func (l *Loop) Failing() context.Context { return l.failing }

// Fail stops the loop for an uncaught error, or makes it linger. Any goroutine.
func (l *Loop) Fail(err *Error) {
	linger := l.lingering.Load()
	if linger == nil || err.Fatal {
		l.Stop(err)
	} else if l.failing.Err() == nil {
		l.startFailing(err)
		l.Hold() // or the script would seem to have ended well
		go func() {
			linger.windDown(err)
			l.Stop(err)
		}()
	}
}

func (l *Loop) drops(t task) bool {
	return l.failing.Err() != nil && !l.lingering.Load().serves(t.ctx)
}
