// Reads a key from Cistern, and stores a greeting there if it is missing.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/durationpb"

	cisternv1 "cistern/v1"
)

const (
	timeout        = 5 * time.Second
	maxMessageSize = 16 << 20 // Cistern's limits.max_message_size.
)

// explain puts Cistern's reason, if it gave one, in front of a call's error.
func explain(err error, trailer metadata.MD) error {
	if reasons := trailer.Get("cistern-reason"); len(reasons) > 0 {
		return fmt.Errorf("%s: %w", reasons[0], err)
	}
	return fmt.Errorf("gRPC: %w", err)
}

func readOrStore(cache cisternv1.CacheServiceClient, key []byte) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	var trailer metadata.MD
	got, err := cache.Get(ctx, &cisternv1.GetRequest{Key: key}, grpc.Trailer(&trailer))
	if err != nil {
		return "", explain(err, trailer)
	}
	if got.Found {
		return fmt.Sprintf("found %d bytes", len(got.Value)), nil
	}

	set := &cisternv1.SetRequest{Key: key, Value: []byte("hello"), Ttl: durationpb.New(10 * time.Minute)}
	if _, err := cache.Set(ctx, set, grpc.Trailer(&trailer)); err != nil {
		return "", explain(err, trailer)
	}
	return "stored", nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: example SERVICE_CONFIG TARGET KEY")
	}
	serviceConfig, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}

	// Make one connection and share it between goroutines.
	connection, err := grpc.Dial(os.Args[2],
		grpc.WithDefaultServiceConfig(string(serviceConfig)), // Round robin, and retries of reads.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageSize)),
		grpc.WithInsecure())
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	outcome, err := readOrStore(cisternv1.NewCacheServiceClient(connection), []byte(os.Args[3]))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome)
}
