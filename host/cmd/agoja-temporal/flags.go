package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"agoja/host/event"
)

// A serverFlag is one of the flags of Temporal's own command line. It stands in for a variable.
type serverFlag struct {
	name, variable, usage string
	isSwitch              bool
}

func serverFlagTable() []serverFlag {
	return []serverFlag{
		{"address", "TEMPORAL_ADDRESS", "the Temporal server's `HOST:PORT`", false},
		{"namespace", "TEMPORAL_NAMESPACE", "the Temporal namespace's `NAME`", false},
		{"api-key", "TEMPORAL_API_KEY", "sign in to the server with `KEY`, over TLS", false},
		{"tls", "TEMPORAL_TLS", "connect with TLS, which a key or certificate implies", true},
		{"tls-cert-path", "TEMPORAL_TLS_CLIENT_CERT_PATH", "the client's certificate is in `FILE`", false},
		{"tls-key-path", "TEMPORAL_TLS_CLIENT_KEY_PATH", "the client's private key is in `FILE`", false},
		{"tls-ca-path", "TEMPORAL_TLS_SERVER_CA_CERT_PATH", "the certificate of the server's authority is in `FILE`", false},
		{"tls-server-name", "TEMPORAL_TLS_SERVER_NAME", "expect `NAME` in the server's certificate", false},
		{"tls-disable-host-verification", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION", "accept any certificate from the server", true},
		{"config-file", "TEMPORAL_CONFIG_FILE", "read Temporal's profiles from `FILE`", false},
		{"profile", "TEMPORAL_PROFILE", "take the server's settings from the profile `NAME`", false},
	}
}

// serverFlags say how to reach the queue. They are an envconfig.EnvLookup in which flags beat variables.
type serverFlags struct {
	set   *pflag.FlagSet
	queue *string
}

func addServerFlags(set *pflag.FlagSet) serverFlags {
	for _, flag := range serverFlagTable() {
		if usage := flag.usage + " ($" + flag.variable + ")"; flag.isSwitch {
			set.Bool(flag.name, false, usage)
		} else {
			set.String(flag.name, "", usage)
		}
	}
	return serverFlags{set, set.String("queue", "agoja", "the task queue's `NAME`")}
}

func (f serverFlags) Environ() []string { return os.Environ() }

func (f serverFlags) LookupEnv(variable string) (string, bool) {
	for _, flag := range serverFlagTable() {
		if flag.variable == variable && f.set.Changed(flag.name) {
			return f.set.Lookup(flag.name).Value.String(), true
		}
	}
	return os.LookupEnv(variable)
}

// toRepeat returns the flags that a resume needs again, but for the key, which is never stored.
func (f serverFlags) toRepeat() (words []string) {
	for _, flag := range append(serverFlagTable(), serverFlag{name: "queue"}) {
		if f.set.Changed(flag.name) && flag.name != "api-key" {
			words = append(words, "--"+flag.name+"="+f.set.Lookup(flag.name).Value.String())
		}
	}
	return words
}

// connect returns a server that has answered. The SDK's own warnings go to warnings, which may be nil.
func (f serverFlags) connect(ctx context.Context, warnings io.Writer, events event.Sink) (*server, error) {
	if *f.queue == "" {
		return nil, errors.New("--queue needs a name")
	}
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{EnvLookup: f})
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings for Temporal: %w", err)
	}
	if options.HostPort == "" {
		return nil, errors.New("name the Temporal server with --address HOST:PORT or TEMPORAL_ADDRESS")
	}
	if options.Namespace == "" {
		options.Namespace = client.DefaultNamespace
	}
	handler := slog.DiscardHandler
	if warnings != nil {
		handler = slog.NewTextHandler(warnings, &slog.HandlerOptions{Level: slog.LevelWarn})
	}
	machine, _ := os.Hostname()
	options.Logger, options.Identity = log.NewStructuredLogger(slog.New(handler)), strconv.Itoa(os.Getpid())+"@"+machine

	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	s := &server{address: options.HostPort, queue: *f.queue, identity: options.Identity, events: events}
	if s.Client, err = client.DialContext(ctx, options); err != nil {
		return nil, fmt.Errorf("cannot reach the Temporal server at %s: %w\nCheck that it is running, and check --address, --tls and --api-key", s.address, err)
	}
	if _, err = s.hasWorker(ctx); err == nil {
		return s, nil
	}
	s.Close()
	if errors.As(err, new(*serviceerror.NamespaceNotFound)) {
		return nil, fmt.Errorf("the Temporal server at %s has no namespace %q; check --namespace", s.address, options.Namespace)
	}
	return nil, fmt.Errorf("the Temporal server at %s does not let you use the queue %q in the namespace %q: %w", s.address, s.queue, options.Namespace, err)
}
