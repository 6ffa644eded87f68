// Go's contestants. bench/compare/rows/clients.py has the contract.
package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sort"
	"strconv"
	"syscall"
	"time"

	cistern "cistern.invalid/client"
	pb "cistern.invalid/client/cisternv1"
	"github.com/gomodule/redigo/redis"
	"google.golang.org/grpc"
)

const timeout = 2 * time.Second

var value = bytes.Repeat([]byte("x"), 100)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func number(argument int) float64 { return must(strconv.ParseFloat(os.Args[argument], 64)) }

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func turn(name string, keys []string, call func(key string, writes bool)) {
	callers, writeEvery, span := int(number(3)), int(number(4)), time.Duration(number(6)*1e9)
	cpu, start := cpuSeconds(), time.Now()
	results := make(chan []float64)
	for caller := 0; caller < callers; caller++ {
		go func(caller int) {
			var own []float64
			for count, at := 1, time.Now(); at.Sub(start) < span; count, at = count+1, time.Now() {
				call(keys[(caller*157+count*7919)%len(keys)], count%writeEvery == 0)
				own = append(own, time.Since(at).Seconds())
			}
			results <- own
		}(caller)
	}
	var times []float64
	for caller := 0; caller < callers; caller++ {
		times = append(times, <-results...)
	}
	seconds, cpu := time.Since(start).Seconds(), cpuSeconds()-cpu
	sort.Float64s(times)
	fmt.Println("turn", name, len(times), seconds, cpu, times[len(times)/2], times[len(times)*99/100])
}

func main() {
	keys := make([]string, 10_000)
	for i := range keys {
		keys[i] = fmt.Sprintf("key:%012d", i)
	}
	ctx := context.Background()
	library := must(cistern.New(os.Args[1], cistern.Options{}))
	stub := pb.NewCacheServiceClient(must(grpc.Dial(os.Args[1], grpc.WithInsecure())))
	pool := &redis.Pool{MaxIdle: 64, Dial: func() (redis.Conn, error) {
		return redis.Dial("tcp", os.Args[2], redis.DialReadTimeout(timeout), redis.DialWriteTimeout(timeout))
	}}
	for round := 0; round < int(number(5)); round++ {
		turn("library", keys, func(key string, writes bool) {
			if writes {
				must(library.Set(ctx, key, value, cistern.SetOptions{}))
			} else {
				must(library.Get(ctx, key))
			}
		})
		turn("stub", keys, func(key string, writes bool) {
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			if writes {
				must(stub.Set(ctx, &pb.SetRequest{Key: []byte(key), Value: value}))
			} else {
				must(stub.Get(ctx, &pb.GetRequest{Key: []byte(key)}))
			}
		})
		turn("direct", keys, func(key string, writes bool) {
			connection := pool.Get()
			defer connection.Close()
			if writes {
				must(connection.Do("SET", key, value))
			} else {
				must(redis.Bytes(connection.Do("GET", key)))
			}
		})
	}
}
