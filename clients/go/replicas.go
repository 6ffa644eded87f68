package cistern

import (
	"context"
	"math"
	"math/rand"
	"net"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
)

type replica struct {
	address string // IP:PORT, or unix:PATH.
	name    string // The host, as it was given.
}

func isUnix(address string) bool { return strings.HasPrefix(address, "unix:") }

// findReplicas asks the resolver. The order is random, except that `last` comes last.
func findReplicas(ctx context.Context, addresses []string, last replica) (found []replica, failure *Error) {
	for _, address := range addresses {
		if isUnix(address) {
			found = append(found, replica{address, "localhost"})
			continue
		}
		host, port, _ := net.SplitHostPort(address)
		ips, err := net.DefaultResolver.LookupHost(ctx, host)
		if err != nil {
			failure = newError(CisternUnreachable, "cannot resolve %s: %v", host, err)
		}
		for _, ip := range ips {
			found = append(found, replica{net.JoinHostPort(ip, port), host})
		}
	}
	if len(found) == 0 && last != (replica{}) { // The resolver may be all that is down.
		found = append(found, last)
	}
	// Before Go 1.20, the shared source would send every process to the same replica.
	random := rand.New(rand.NewSource(time.Now().UnixNano()))
	random.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
	for i := range found {
		if end := len(found) - 1; found[i] == last {
			found[i], found[end] = found[end], found[i]
		}
	}
	return found, failure
}

func (r replica) dial(options *Options) (*grpc.ClientConn, error) {
	security := grpc.WithInsecure() // Its successor is newer than Debian 12's gRPC.
	if options.TLS != nil {
		config := options.TLS.Clone()
		if config.ServerName == "" {
			config.ServerName = r.name
		}
		security = grpc.WithTransportCredentials(credentials.NewTLS(config))
	}
	network, address := "tcp", r.address
	if isUnix(address) {
		network, address = "unix", strings.TrimPrefix(address, "unix:")
	}
	return grpc.Dial("passthrough:///"+r.name, security,
		// For streams that outlast the Multiplex stream and its signs of life.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		}))
}
