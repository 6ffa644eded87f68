package cistern

import (
	"context"
	"crypto/tls"
	"log"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Options are a client's settings. A zero field has its default.
type Options struct {
	Cache       string        // The cache's name; "default".
	Prefix      string        // Put before every key and channel.
	Timeout     time.Duration // For each call; 2 s.
	LoadTimeout time.Duration // For a load, and for the wait for another's; 30 s.
	ClaimTTL    time.Duration // How soon a load passes on if its process dies; 10 s.

	Token     string
	TokenFile string      // In place of Token. It is read again when it changes.
	TLS       *tls.Config // Nil for plain text.

	MaxPendingCalls int // 50,000.
	MaxPendingBytes int // 64 MiB.

	// Traceparent gives a call's W3C header, or "".
	Traceparent func(context.Context) string
	// OnError hears why GetOrLoad did not cache a value; by default the standard log does.
	OnError func(error)

	addresses []string
}

func orDefault[T int | time.Duration](field *T, fallback T) (valid bool) {
	if *field == 0 {
		*field = fallback
	}
	return *field > 0
}

func (o *Options) complete(addresses string) error {
	for _, address := range strings.Split(addresses, ",") {
		address = strings.TrimSpace(address)
		host, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); (err != nil || host == "") && !isUnix(address) {
			return newError(InvalidRequest, "the address %q is not HOST:PORT or unix:PATH", address)
		}
		o.addresses = append(o.addresses, address)
	}
	if o.Token != "" && o.TokenFile != "" {
		return newError(InvalidRequest, "give Token or TokenFile, not both")
	}
	if o.OnError == nil {
		o.OnError = func(err error) { log.Printf("cistern: a value was not cached: %q", err) }
	}
	if !(orDefault(&o.Timeout, 2*time.Second) && orDefault(&o.LoadTimeout, 30*time.Second) &&
		orDefault(&o.ClaimTTL, 10*time.Second) && orDefault(&o.MaxPendingCalls, 50_000) &&
		orDefault(&o.MaxPendingBytes, 64<<20)) {
		return newError(InvalidRequest, "no time or limit in Options may be negative")
	}
	return nil
}

func (o *Options) readToken() (string, *Error) {
	token, source := o.Token, "Token"
	if o.TokenFile != "" {
		text, err := os.ReadFile(o.TokenFile)
		if err != nil {
			return "", newError(Unauthenticated, "TokenFile: %v", err)
		}
		token, source = strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF")), o.TokenFile
	}
	unprintable := strings.IndexFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) >= 0
	if unprintable || (token == "" && o.TokenFile != "") {
		return "", newError(Unauthenticated, "%s must be one line of printable ASCII", source)
	}
	return token, nil
}

// Calls share a message only if they share their trace, so one that is not sampled is left out.
func (o *Options) sampledTrace(ctx context.Context) string {
	if o.Traceparent == nil {
		return ""
	}
	if header := o.Traceparent(ctx); isSampled(header) {
		return header
	}
	return ""
}

var isSampled = regexp.MustCompile(`^[0-9a-f-]{54}[13579bdf]$`).MatchString
