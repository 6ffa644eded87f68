// The conformance suite's program for Go.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"sync"
	"time"

	cistern "cistern.invalid/client"
)

// text is bytes, which JSON carries as the characters U+0000 to U+00FF.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var wide string
	err := json.Unmarshal(data, &wide)
	narrow := make([]byte, 0, len(wide))
	for _, r := range wide {
		narrow = append(narrow, byte(r))
	}
	*t = text(narrow)
	return err
}

func (t *text) bytes() []byte {
	if t == nil {
		return nil
	}
	return append([]byte{}, *t...)
}

type seconds float64

func (s seconds) span() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

type request struct {
	ID                                               int
	Call, Address, Cache, Prefix, Token, Traceparent string
	Field, Member, Name, Match, Channel              string
	Key                                              text
	Value, Payload                                   *text
	Keys, Args                                       []text
	Commands                                         [][]text
	Fields, Members, Channels, Patterns              []string
	Entries                                          map[string]*text
	Scores                                           map[string]float64
	TTL, Timeout                                     seconds
	Delta                                            float64
	Offset, Limit                                    int64
	Count                                            int
	Ordered, Persist, Reverse, Fail, Nullable        bool
	IfEqual                                          *text    `json:"if_equal"`
	KeepTTL                                          bool     `json:"keep_ttl"`
	RefreshTTL                                       bool     `json:"refresh_ttl"`
	IfAbsent                                         bool     `json:"if_absent"`
	IfPresent                                        bool     `json:"if_present"`
	IfGreater                                        bool     `json:"if_greater"`
	IfLess                                           bool     `json:"if_less"`
	MinScore                                         *float64 `json:"min_score"`
	MaxScore                                         *float64 `json:"max_score"`
	RefreshBefore                                    seconds  `json:"refresh_before"`
	LoadTimeout                                      seconds  `json:"load_timeout"`
	ClaimTTL                                         seconds  `json:"claim_ttl"`
	FailIfUnreachable                                bool     `json:"fail_if_unreachable"`
	TokenFile                                        string   `json:"token_file"`
	CAFile                                           string   `json:"ca_file"`
	CertFile                                         string   `json:"cert_file"`
	KeyFile                                          string   `json:"key_file"`
	ServerName                                       string   `json:"server_name"`
	MaxPendingCalls                                  int      `json:"max_pending_calls"`
	MaxPendingBytes                                  int      `json:"max_pending_bytes"`
}

// LoaderError is what a loader fails with.
type LoaderError struct{}

func (LoaderError) Error() string { return "secret" }

var (
	ctx          = context.Background()
	client       *cistern.Client
	subscription *cistern.Subscription
	supplies     = make(chan request, 100)
	printing     sync.Mutex
)

type object = map[string]any

func say(fields object) {
	printing.Lock()
	defer printing.Unlock()
	_ = json.NewEncoder(os.Stdout).Encode(fields)
}

func each[A, B any](items []A, convert func(A) B) []B {
	all := make([]B, len(items))
	for i, item := range items {
		all[i] = convert(item)
	}
	return all
}

func plain(t text) string { return string(t) }
func word(t text) any     { return string(t) }

func toJSON[T any](value T) any {
	switch v := any(value).(type) {
	case []byte:
		if v == nil {
			return nil
		}
		return string(each(v, func(b byte) rune { return rune(b) }))
	case [][]byte:
		return each(v, toJSON[[]byte])
	case []any:
		return each(v, toJSON[any])
	case map[string][]byte:
		entries := object{}
		for field, value := range v {
			entries[field] = toJSON(value)
		}
		return entries
	case []cistern.ScoredMember:
		return each(v, func(m cistern.ScoredMember) any { return []any{m.Member, m.Score} })
	case cistern.Rank:
		return []any{v.Rank, v.Score}
	case cistern.Event:
		if v.Gap {
			return "gap"
		}
		return []any{v.Channel, toJSON(v.Payload)}
	case time.Duration:
		if v == cistern.Never {
			return "never"
		}
		return v.Seconds()
	}
	return value
}

func open(r request) (err error) {
	options := cistern.Options{Cache: r.Cache, Prefix: r.Prefix, Timeout: r.Timeout.span(),
		LoadTimeout: r.LoadTimeout.span(), ClaimTTL: r.ClaimTTL.span(), Token: r.Token, TokenFile: r.TokenFile,
		MaxPendingCalls: r.MaxPendingCalls, MaxPendingBytes: r.MaxPendingBytes,
		Traceparent: func(context.Context) string { return r.Traceparent }, OnError: func(error) {}}
	if authorities, err := os.ReadFile(r.CAFile); err == nil {
		options.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: r.ServerName}
		options.TLS.RootCAs.AppendCertsFromPEM(authorities)
		if pair, err := tls.LoadX509KeyPair(r.CertFile, r.KeyFile); err == nil {
			options.TLS.Certificates = []tls.Certificate{pair}
		}
	}
	client, err = cistern.New(r.Address, options)
	return err
}

func load(context.Context) ([]byte, error) {
	say(object{"loading": true})
	if supply := <-supplies; !supply.Fail {
		return supply.Value.bytes(), nil
	}
	return nil, LoaderError{}
}

func churn(c *cistern.Client, count int) error {
	errs := make(chan error)
	for caller := 0; caller < 64; caller++ {
		go func(n int) {
			var err error
			for ; n < count && (err == nil || err == cistern.ErrNotFound); n += 64 {
				if n%10 == 0 {
					_, err = c.Set(ctx, strconv.Itoa(n%9973), []byte("v"), cistern.SetOptions{})
				} else {
					_, err = c.Get(ctx, strconv.Itoa(n))
				}
			}
			errs <- err
		}(caller)
	}
	for caller := 0; caller < 64; caller++ {
		if err := <-errs; err != nil && err != cistern.ErrNotFound {
			return err
		}
	}
	return nil
}

func run(r request) (result any, err error) {
	if r.Call == "open" {
		return nil, open(r)
	}
	c, key, ttl, keys := client.WithTimeout(r.Timeout.span()), string(r.Key), r.TTL.span(), each(r.Keys, plain)
	expiry := cistern.Expiry{TTL: ttl, Persist: r.Persist, RefreshTTL: r.RefreshTTL}
	all := []any{}
	switch r.Call {
	case "close":
		c.Close()
	case "get":
		return c.Get(ctx, key)
	case "get_many":
		return c.GetMany(ctx, keys...)
	case "set":
		return c.Set(ctx, key, r.Value.bytes(), cistern.SetOptions{TTL: ttl, KeepTTL: r.KeepTTL,
			Persist: r.Persist, IfAbsent: r.IfAbsent, IfPresent: r.IfPresent, IfEqual: r.IfEqual.bytes()})
	case "delete":
		if r.IfEqual != nil {
			return c.DeleteIfEqual(ctx, key, r.IfEqual.bytes())
		}
		return c.Delete(ctx, key)
	case "delete_many":
		return c.DeleteMany(ctx, keys...)
	case "get_and_delete":
		return c.GetAndDelete(ctx, key)
	case "get_and_expire":
		return c.GetAndExpire(ctx, key, ttl)
	case "exists":
		return c.Exists(ctx, key)
	case "expire":
		return c.Expire(ctx, key, ttl)
	case "persist":
		return c.Persist(ctx, key)
	case "get_ttl":
		return c.GetTTL(ctx, key)
	case "increment":
		return c.Increment(ctx, key, int64(r.Delta), ttl)
	case "increment_if_present":
		return c.IncrementIfPresent(ctx, key, int64(r.Delta))
	case "hash_get":
		if ttl != 0 {
			return c.HashGetAndExpire(ctx, key, ttl, r.Fields...)
		}
		return c.HashGet(ctx, key, r.Fields...)
	case "hash_set":
		entries := map[string][]byte{}
		for field, value := range r.Entries {
			entries[field] = value.bytes()
		}
		return c.HashSet(ctx, key, entries, expiry)
	case "hash_delete":
		return c.HashDelete(ctx, key, r.Fields...)
	case "hash_increment":
		return c.HashIncrement(ctx, key, r.Field, int64(r.Delta), expiry)
	case "sorted_set_add":
		return c.SortedSetAdd(ctx, key, r.Scores, cistern.AddOptions{Expiry: expiry, IfGreater: r.IfGreater, IfLess: r.IfLess})
	case "sorted_set_increment":
		return c.SortedSetIncrement(ctx, key, r.Member, r.Delta, expiry)
	case "sorted_set_remove":
		return c.SortedSetRemove(ctx, key, r.Members...)
	case "sorted_set_range":
		return c.SortedSetRange(ctx, key, cistern.RangeOptions{MinScore: r.MinScore, MaxScore: r.MaxScore,
			Reverse: r.Reverse, Offset: r.Offset, Limit: r.Limit})
	case "sorted_set_rank":
		return c.SortedSetRank(ctx, key, r.Member, r.Reverse)
	case "run_script":
		return c.RunScript(ctx, r.Name, keys, each(r.Args, word)...)
	case "execute":
		return c.Execute(ctx, each(r.Args, word)...)
	case "publish":
		err = c.Publish(ctx, r.Channel, r.Payload.bytes())
	case "delete_matching":
		return c.DeleteMatching(ctx, r.Match)
	case "scan":
		err = c.Scan(ctx, r.Match, func(key string) bool { all = append(all, key); return true })
	case "atomic":
		var counts []*cistern.Pending[int64]
		err = c.Atomic(ctx, func(b *cistern.Batch) {
			counts = each(keys, func(key string) *cistern.Pending[int64] { return b.Increment(key, 1, 0) })
		})
		all = each(counts, func(count *cistern.Pending[int64]) any { n, _ := count.Result(); return n })
	case "borrow":
		err = c.Borrow(ctx, "", func(connection *cistern.Connection) (err error) {
			for i := 0; i < len(r.Commands) && err == nil; i++ {
				result, err = connection.Execute(each(r.Commands[i], word)...)
				all = append(all, result)
			}
			return err
		})
	case "subscribe":
		subscription, err = c.Subscribe(ctx, r.Channels, r.Patterns)
	case "next_event":
		return subscription.Next()
	case "supply":
		supplies <- r
	case "get_or_load":
		codec := cistern.Bytes()
		if r.Nullable {
			codec = cistern.JSON[[]byte]()
		}
		return cistern.GetOrLoad(ctx, c, key, codec, load, cistern.LoadOptions{TTL: ttl,
			RefreshBefore: r.RefreshBefore.span(), FailIfUnreachable: r.FailIfUnreachable})
	case "churn":
		err = churn(c, r.Count)
	default:
		panic(r.Call)
	}
	return all, err
}

func serve(r request) {
	result, err := run(r)
	var failure *cistern.Error
	switch {
	case err == LoaderError{}:
		say(object{"id": r.ID, "result": "thrown"})
	case errors.As(err, &failure):
		say(object{"id": r.ID, "error": object{"reason": failure.Reason, "message": failure.Message,
			"redis_error": failure.RedisError, "may_have_applied": failure.MayHaveApplied}})
	case errors.Is(err, cistern.ErrNotFound):
		say(object{"id": r.ID})
	default:
		say(object{"id": r.ID, "result": toJSON(result)})
	}
}

func main() {
	for input := json.NewDecoder(bufio.NewReader(os.Stdin)); input.More(); {
		var r request
		if err := input.Decode(&r); err != nil {
			panic(err)
		}
		if r.Ordered {
			serve(r)
		} else {
			go serve(r)
		}
	}
}
