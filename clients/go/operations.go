package cistern

import (
	"time"

	pb "cistern.invalid/client/cisternv1"
	"google.golang.org/protobuf/types/known/durationpb"
)

// Each operation is defined here, for a batch. The client's method is a batch of one.

// Get gives the value.
func (b *Batch) Get(key string) *Pending[[]byte] {
	k := b.key(key)
	return add(b, &pb.Operation{Kind: &pb.Operation_Get{Get: &pb.GetRequest{Key: k}}}, nil,
		func(r *pb.Result) ([]byte, error) { return valueOf(r.GetGet()) })
}

// GetFresh is Get, from Redis and never from the near cache.
func (b *Batch) GetFresh(key string) *Pending[[]byte] {
	request := &pb.GetRequest{Key: b.key(key), BypassNearCache: true}
	return add(b, &pb.Operation{Kind: &pb.Operation_Get{Get: request}}, nil,
		func(r *pb.Result) ([]byte, error) { return valueOf(r.GetGet()) })
}

// Set stores the value. It gives false only if the condition did not hold.
func (b *Batch) Set(key string, value []byte, o SetOptions) *Pending[bool] {
	request := &pb.SetRequest{Key: b.key(key), Value: clone(value), Ttl: optional(o.TTL), KeepTtl: o.KeepTTL,
		Persist: o.Persist, IfAbsent: o.IfAbsent, IfPresent: o.IfPresent, IfEqual: clone(o.IfEqual)}
	return add(b, &pb.Operation{Kind: &pb.Operation_Set{Set: request}}, [][]byte{request.Key},
		func(r *pb.Result) (bool, error) { return r.GetSet().GetStored(), nil })
}

// Delete says whether there was a key to delete.
func (b *Batch) Delete(key string) *Pending[bool] {
	request := &pb.DeleteRequest{Key: b.key(key)}
	return add(b, &pb.Operation{Kind: &pb.Operation_Delete{Delete: request}}, [][]byte{request.Key},
		func(r *pb.Result) (bool, error) { return r.GetDelete().GetDeleted(), nil })
}

// DeleteIfEqual deletes the key only if it holds these bytes.
func (b *Batch) DeleteIfEqual(key string, value []byte) *Pending[bool] {
	request := &pb.DeleteRequest{Key: b.key(key), IfEqual: append([]byte{}, value...)}
	return add(b, &pb.Operation{Kind: &pb.Operation_Delete{Delete: request}}, [][]byte{request.Key},
		func(r *pb.Result) (bool, error) { return r.GetDelete().GetDeleted(), nil })
}

// GetAndDelete gives the value that it deleted.
func (b *Batch) GetAndDelete(key string) *Pending[[]byte] {
	request := &pb.GetAndDeleteRequest{Key: b.key(key)}
	return add(b, &pb.Operation{Kind: &pb.Operation_GetAndDelete{GetAndDelete: request}}, [][]byte{request.Key},
		func(r *pb.Result) ([]byte, error) { return valueOf(r.GetGetAndDelete()) })
}

// GetAndExpire gives the value, and makes the key expire this long from now.
func (b *Batch) GetAndExpire(key string, ttl time.Duration) *Pending[[]byte] {
	request := &pb.GetAndExpireRequest{Key: b.key(key), Ttl: durationpb.New(ttl)}
	return add(b, &pb.Operation{Kind: &pb.Operation_GetAndExpire{GetAndExpire: request}}, [][]byte{request.Key},
		func(r *pb.Result) ([]byte, error) { return valueOf(r.GetGetAndExpire()) })
}

// Exists says whether the key does.
func (b *Batch) Exists(key string) *Pending[bool] {
	request := &pb.ExistsRequest{Key: b.key(key)}
	return add(b, &pb.Operation{Kind: &pb.Operation_Exists{Exists: request}}, nil,
		func(r *pb.Result) (bool, error) { return r.GetExists().GetExists(), nil })
}

// Expire sets the time that the key has left, and says whether it exists.
func (b *Batch) Expire(key string, ttl time.Duration) *Pending[bool] {
	request := &pb.ExpireRequest{Key: b.key(key), Ttl: durationpb.New(ttl)}
	return add(b, &pb.Operation{Kind: &pb.Operation_Expire{Expire: request}}, [][]byte{request.Key},
		func(r *pb.Result) (bool, error) { return r.GetExpire().GetFound(), nil })
}

// Persist removes the key's expiry, and says whether it exists.
func (b *Batch) Persist(key string) *Pending[bool] {
	request := &pb.ExpireRequest{Key: b.key(key), Persist: true}
	return add(b, &pb.Operation{Kind: &pb.Operation_Expire{Expire: request}}, [][]byte{request.Key},
		func(r *pb.Result) (bool, error) { return r.GetExpire().GetFound(), nil })
}

// GetTTL gives the time that the key has left, or Never.
func (b *Batch) GetTTL(key string) *Pending[time.Duration] {
	request := &pb.GetTtlRequest{Key: b.key(key)}
	return add(b, &pb.Operation{Kind: &pb.Operation_GetTtl{GetTtl: request}}, nil,
		func(r *pb.Result) (time.Duration, error) { return ttlOf(r.GetGetTtl()) })
}

// Increment gives the sum. A ttl other than 0 applies if it creates the key.
func (b *Batch) Increment(key string, delta int64, ttl time.Duration) *Pending[int64] {
	request := &pb.IncrementRequest{Key: b.key(key), Delta: &delta, Ttl: optional(ttl)}
	return add(b, &pb.Operation{Kind: &pb.Operation_Increment{Increment: request}}, [][]byte{request.Key},
		func(r *pb.Result) (int64, error) { return r.GetIncrement().GetValue(), nil })
}

// IncrementIfPresent leaves an absent key absent.
func (b *Batch) IncrementIfPresent(key string, delta int64) *Pending[int64] {
	request := &pb.IncrementRequest{Key: b.key(key), Delta: &delta, IfPresent: true}
	return add(b, &pb.Operation{Kind: &pb.Operation_Increment{Increment: request}}, [][]byte{request.Key},
		func(r *pb.Result) (int64, error) {
			return ifFound(r.GetIncrement().GetValue(), r.GetIncrement().GetFound())
		})
}

// HashGet gives those of the fields that exist, or all if none is named.
func (b *Batch) HashGet(key string, fields ...string) *Pending[map[string][]byte] {
	request := &pb.HashGetRequest{Key: b.key(key), Fields: toBytes(fields)}
	return add(b, &pb.Operation{Kind: &pb.Operation_HashGet{HashGet: request}}, nil,
		func(r *pb.Result) (map[string][]byte, error) { return entriesOf(r.GetHashGet()), nil })
}

// HashGetAndExpire is HashGet, and makes the key expire this long from now.
func (b *Batch) HashGetAndExpire(key string, ttl time.Duration, fields ...string) *Pending[map[string][]byte] {
	request := &pb.HashGetRequest{Key: b.key(key), Fields: toBytes(fields), Ttl: durationpb.New(ttl)}
	return add(b, &pb.Operation{Kind: &pb.Operation_HashGet{HashGet: request}}, [][]byte{request.Key},
		func(r *pb.Result) (map[string][]byte, error) { return entriesOf(r.GetHashGet()), nil })
}

// HashSet gives the number of new fields.
func (b *Batch) HashSet(key string, entries map[string][]byte, e Expiry) *Pending[int64] {
	request := &pb.HashSetRequest{Key: b.key(key), Entries: toEntries(entries),
		Ttl: optional(e.TTL), Persist: e.Persist, RefreshTtl: e.RefreshTTL}
	return add(b, &pb.Operation{Kind: &pb.Operation_HashSet{HashSet: request}}, [][]byte{request.Key},
		func(r *pb.Result) (int64, error) { return r.GetHashSet().GetAddedCount(), nil })
}

// HashDelete gives the number of fields that it deleted.
func (b *Batch) HashDelete(key string, fields ...string) *Pending[int64] {
	request := &pb.HashDeleteRequest{Key: b.key(key), Fields: toBytes(fields)}
	return add(b, &pb.Operation{Kind: &pb.Operation_HashDelete{HashDelete: request}}, [][]byte{request.Key},
		func(r *pb.Result) (int64, error) { return r.GetHashDelete().GetDeletedCount(), nil })
}

// HashIncrement gives the sum.
func (b *Batch) HashIncrement(key string, field string, delta int64, e Expiry) *Pending[int64] {
	request := &pb.HashIncrementRequest{Key: b.key(key), Field: []byte(field), Delta: &delta,
		Ttl: optional(e.TTL), Persist: e.Persist, RefreshTtl: e.RefreshTTL}
	return add(b, &pb.Operation{Kind: &pb.Operation_HashIncrement{HashIncrement: request}}, [][]byte{request.Key},
		func(r *pb.Result) (int64, error) { return r.GetHashIncrement().GetValue(), nil })
}

// SortedSetAdd gives the number of new members.
func (b *Batch) SortedSetAdd(key string, scores map[string]float64, o AddOptions) *Pending[int64] {
	request := &pb.SortedSetAddRequest{Key: b.key(key), Members: toMembers(scores), IfGreater: o.IfGreater,
		IfLess: o.IfLess, Ttl: optional(o.TTL), Persist: o.Persist, RefreshTtl: o.RefreshTTL}
	return add(b, &pb.Operation{Kind: &pb.Operation_SortedSetAdd{SortedSetAdd: request}}, [][]byte{request.Key},
		func(r *pb.Result) (int64, error) { return r.GetSortedSetAdd().GetAddedCount(), nil })
}

// SortedSetIncrement gives the new score.
func (b *Batch) SortedSetIncrement(key string, member string, delta float64, e Expiry) *Pending[float64] {
	request := &pb.SortedSetIncrementRequest{Key: b.key(key), Member: []byte(member), Delta: &delta,
		Ttl: optional(e.TTL), Persist: e.Persist, RefreshTtl: e.RefreshTTL}
	return add(b, &pb.Operation{Kind: &pb.Operation_SortedSetIncrement{SortedSetIncrement: request}}, [][]byte{request.Key},
		func(r *pb.Result) (float64, error) { return r.GetSortedSetIncrement().GetScore(), nil })
}

// SortedSetRemove gives the number of members that it removed.
func (b *Batch) SortedSetRemove(key string, members ...string) *Pending[int64] {
	request := &pb.SortedSetRemoveRequest{Key: b.key(key), Members: toBytes(members)}
	return add(b, &pb.Operation{Kind: &pb.Operation_SortedSetRemove{SortedSetRemove: request}}, [][]byte{request.Key},
		func(r *pb.Result) (int64, error) { return r.GetSortedSetRemove().GetRemovedCount(), nil })
}

// SortedSetRange gives members in the order of their scores.
func (b *Batch) SortedSetRange(key string, o RangeOptions) *Pending[[]ScoredMember] {
	request := &pb.SortedSetRangeRequest{Key: b.key(key), MinScore: o.MinScore, MaxScore: o.MaxScore,
		Reverse: o.Reverse, Offset: o.Offset, Limit: o.Limit}
	return add(b, &pb.Operation{Kind: &pb.Operation_SortedSetRange{SortedSetRange: request}}, nil,
		func(r *pb.Result) ([]ScoredMember, error) { return membersOf(r.GetSortedSetRange()), nil })
}

// SortedSetRank counts from the lowest score, or in reverse from the highest.
func (b *Batch) SortedSetRank(key string, member string, reverse bool) *Pending[Rank] {
	request := &pb.SortedSetRankRequest{Key: b.key(key), Member: []byte(member), Reverse: reverse}
	return add(b, &pb.Operation{Kind: &pb.Operation_SortedSetRank{SortedSetRank: request}}, nil,
		func(r *pb.Result) (Rank, error) { return rankOf(r.GetSortedSetRank()) })
}

// RunScript runs a named script. Its arguments and reply are as those of Execute.
func (b *Batch) RunScript(name string, keys []string, args ...any) *Pending[any] {
	request := &pb.RunScriptRequest{Name: name, Keys: b.keys(keys), Args: b.words(args)}
	return add(b, &pb.Operation{Kind: &pb.Operation_RunScript{RunScript: request}}, request.Keys,
		func(r *pb.Result) (any, error) { return native(r.GetRunScript().GetReply()), nil })
}

// Publish sends the payload to the channel's subscribers.
func (b *Batch) Publish(channel string, payload []byte) *Pending[any] {
	request := &pb.ExecuteRequest{Args: [][]byte{[]byte("PUBLISH"), b.key(channel), clone(payload)}}
	return add(b, &pb.Operation{Kind: &pb.Operation_Execute{Execute: request}}, [][]byte{},
		func(r *pb.Result) (any, error) { return native(r.GetExecute().GetReply()), nil })
}

// Execute runs a Redis command, and adds no prefix.
func (b *Batch) Execute(args ...any) *Pending[any] {
	request := &pb.ExecuteRequest{Args: b.words(args)}
	return add(b, &pb.Operation{Kind: &pb.Operation_Execute{Execute: request}}, request.Args,
		func(r *pb.Result) (any, error) { return native(r.GetExecute().GetReply()), nil })
}
