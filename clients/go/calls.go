package cistern

import (
	"context"
	"time"

	pb "cistern.invalid/client/cisternv1"
)

// Get gives the value.
func (c *Client) Get(ctx context.Context, key string) ([]byte, error) {
	return c.single().Get(key).await(ctx)
}

// GetFresh is Get, from Redis and never from the near cache.
func (c *Client) GetFresh(ctx context.Context, key string) ([]byte, error) {
	return c.single().GetFresh(key).await(ctx)
}

// Set stores the value. It gives false only if the condition did not hold.
func (c *Client) Set(ctx context.Context, key string, value []byte, o SetOptions) (bool, error) {
	return c.single().Set(key, value, o).await(ctx)
}

// Delete says whether there was a key to delete.
func (c *Client) Delete(ctx context.Context, key string) (bool, error) {
	return c.single().Delete(key).await(ctx)
}

// DeleteIfEqual deletes the key only if it holds these bytes.
func (c *Client) DeleteIfEqual(ctx context.Context, key string, value []byte) (bool, error) {
	return c.single().DeleteIfEqual(key, value).await(ctx)
}

// GetAndDelete gives the value that it deleted.
func (c *Client) GetAndDelete(ctx context.Context, key string) ([]byte, error) {
	return c.single().GetAndDelete(key).await(ctx)
}

// GetAndExpire gives the value, and makes the key expire this long from now.
func (c *Client) GetAndExpire(ctx context.Context, key string, ttl time.Duration) ([]byte, error) {
	return c.single().GetAndExpire(key, ttl).await(ctx)
}

// Exists says whether the key does.
func (c *Client) Exists(ctx context.Context, key string) (bool, error) {
	return c.single().Exists(key).await(ctx)
}

// Expire sets the time that the key has left, and says whether it exists.
func (c *Client) Expire(ctx context.Context, key string, ttl time.Duration) (bool, error) {
	return c.single().Expire(key, ttl).await(ctx)
}

// Persist removes the key's expiry, and says whether it exists.
func (c *Client) Persist(ctx context.Context, key string) (bool, error) {
	return c.single().Persist(key).await(ctx)
}

// GetTTL gives the time that the key has left, or Never.
func (c *Client) GetTTL(ctx context.Context, key string) (time.Duration, error) {
	return c.single().GetTTL(key).await(ctx)
}

// Increment gives the sum. A ttl other than 0 applies if it creates the key.
func (c *Client) Increment(ctx context.Context, key string, delta int64, ttl time.Duration) (int64, error) {
	return c.single().Increment(key, delta, ttl).await(ctx)
}

// IncrementIfPresent leaves an absent key absent.
func (c *Client) IncrementIfPresent(ctx context.Context, key string, delta int64) (int64, error) {
	return c.single().IncrementIfPresent(key, delta).await(ctx)
}

// HashGet gives those of the fields that exist, or all if none is named.
func (c *Client) HashGet(ctx context.Context, key string, fields ...string) (map[string][]byte, error) {
	return c.single().HashGet(key, fields...).await(ctx)
}

// HashGetAndExpire is HashGet, and makes the key expire this long from now.
func (c *Client) HashGetAndExpire(ctx context.Context, key string, ttl time.Duration, fields ...string) (map[string][]byte, error) {
	return c.single().HashGetAndExpire(key, ttl, fields...).await(ctx)
}

// HashSet gives the number of new fields.
func (c *Client) HashSet(ctx context.Context, key string, entries map[string][]byte, e Expiry) (int64, error) {
	return c.single().HashSet(key, entries, e).await(ctx)
}

// HashDelete gives the number of fields that it deleted.
func (c *Client) HashDelete(ctx context.Context, key string, fields ...string) (int64, error) {
	return c.single().HashDelete(key, fields...).await(ctx)
}

// HashIncrement gives the sum.
func (c *Client) HashIncrement(ctx context.Context, key string, field string, delta int64, e Expiry) (int64, error) {
	return c.single().HashIncrement(key, field, delta, e).await(ctx)
}

// SortedSetAdd gives the number of new members.
func (c *Client) SortedSetAdd(ctx context.Context, key string, scores map[string]float64, o AddOptions) (int64, error) {
	return c.single().SortedSetAdd(key, scores, o).await(ctx)
}

// SortedSetIncrement gives the new score.
func (c *Client) SortedSetIncrement(ctx context.Context, key string, member string, delta float64, e Expiry) (float64, error) {
	return c.single().SortedSetIncrement(key, member, delta, e).await(ctx)
}

// SortedSetRemove gives the number of members that it removed.
func (c *Client) SortedSetRemove(ctx context.Context, key string, members ...string) (int64, error) {
	return c.single().SortedSetRemove(key, members...).await(ctx)
}

// SortedSetRange gives members in the order of their scores.
func (c *Client) SortedSetRange(ctx context.Context, key string, o RangeOptions) ([]ScoredMember, error) {
	return c.single().SortedSetRange(key, o).await(ctx)
}

// SortedSetRank counts from the lowest score, or in reverse from the highest.
func (c *Client) SortedSetRank(ctx context.Context, key string, member string, reverse bool) (Rank, error) {
	return c.single().SortedSetRank(key, member, reverse).await(ctx)
}

// RunScript runs a named script. Its arguments and reply are as those of Execute.
func (c *Client) RunScript(ctx context.Context, name string, keys []string, args ...any) (any, error) {
	return c.single().RunScript(name, keys, args...).await(ctx)
}

// Publish sends the payload to the channel's subscribers.
func (c *Client) Publish(ctx context.Context, channel string, payload []byte) error {
	_, err := c.single().Publish(channel, payload).await(ctx)
	return err
}

// Execute runs a Redis command, and adds no prefix: see Key. A block time adds to the timeout.
//
// Arguments are strings, bytes or numbers. The reply is nil, an int64, []byte, a string for a
// status such as OK, or an []any, in which an *Error may be a value.
func (c *Client) Execute(ctx context.Context, args ...any) (any, error) {
	pending := c.single().Execute(args...)
	words := pending.op.GetExecute().Args
	wait := blockingTime(words)
	if wait == 0 || pending.batch.invalid != nil {
		return pending.await(ctx)
	}
	in, out := &pb.ExecuteRequest{Cache: c.options.Cache, Args: words}, &pb.ExecuteResponse{}
	err := c.sendAlone(ctx, "Execute", in, out, request{writes: true, extraTime: wait})
	return native(out.Reply), err
}

// GetMany gives a value for each key, in order. A miss is nil, and an empty value is not.
func (c *Client) GetMany(ctx context.Context, keys ...string) ([][]byte, error) {
	in, out := &pb.GetManyRequest{Cache: c.options.Cache, Keys: c.single().keys(keys)}, &pb.GetManyResponse{}
	if err := c.sendAlone(ctx, "GetMany", in, out, request{}); err != nil {
		return nil, err
	}
	values := make([][]byte, len(out.Results))
	for i, result := range out.Results {
		values[i], _ = valueOf(result)
	}
	return values, nil
}

// DeleteMany gives the number of keys that it deleted.
func (c *Client) DeleteMany(ctx context.Context, keys ...string) (int64, error) {
	in, out := &pb.DeleteManyRequest{Cache: c.options.Cache, Keys: c.single().keys(keys)}, &pb.DeleteManyResponse{}
	defer c.flights.forget(in.Keys)
	err := c.sendAlone(ctx, "DeleteMany", in, out, request{writes: true})
	return out.DeletedCount, err
}
