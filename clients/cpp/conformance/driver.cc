// The conformance suite's program for C++.

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <iostream>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cistern/client/client.h"

namespace {

namespace client = cistern::client;
using Json = google::protobuf::Value;

struct LoaderError : std::runtime_error {
  LoaderError() : std::runtime_error("secret") {}
};

// JSON carries bytes as the characters U+0000 to U+00FF.
std::string Narrow(const std::string& wide) {
  std::string bytes;
  for (std::size_t i = 0; i < wide.size(); ++i) {
    const auto lead = static_cast<unsigned char>(wide[i]);
    bytes += static_cast<char>(lead < 0x80 ? lead : (lead << 6) | (wide[++i] & 0x3F));
  }
  return bytes;
}

std::string ToJson(const std::string& bytes) {
  std::string text = "\"";
  for (const unsigned char byte : bytes) {
    const bool plain = absl::ascii_isprint(byte) && byte != '"' && byte != '\\';
    text += plain ? std::string(1, static_cast<char>(byte)) : absl::StrFormat("\\u%04x", byte);
  }
  return text + '"';
}

std::string ToJson(bool value) { return value ? "true" : "false"; }
std::string ToJson(std::int64_t value) { return std::to_string(value); }
std::string ToJson(double value) { return absl::StrFormat("%.17g", value); }
std::string Pair(const auto& a, const auto& b) { return "[" + ToJson(a) + "," + ToJson(b) + "]"; }
std::string ToJson(const client::ScoredMember& each) { return Pair(each.member, each.score); }
std::string ToJson(const client::Rank& rank) { return Pair(rank.rank, rank.score); }
std::string ToJson(const client::Event& event) {
  return event.gap ? R"("gap")" : Pair(event.channel, event.payload);
}
std::string ToJson(client::Duration ttl) {
  return ttl == client::kNever ? R"("never")" : ToJson(ttl / std::chrono::seconds(1));
}
std::string ToJson(const client::Reply& reply);

std::string ToJson(const client::Entries& entries) {
  return "{" +
         absl::StrJoin(entries, ",",
                       [](std::string* out, const auto& entry) {
                         *out += ToJson(entry.first) + ":" + ToJson(entry.second);
                       }) +
         "}";
}

template <typename T>
std::string ToJson(const std::optional<T>& value) {
  return value ? ToJson(*value) : "null";
}

template <typename T>
std::string ToJson(const std::vector<T>& items) {
  return "[" +
         absl::StrJoin(items, ",", [](std::string* out, const T& item) { *out += ToJson(item); }) +
         "]";
}

std::string ToJson(const client::Reply& reply) {
  using enum client::Reply::Kind;
  if (reply.kind == kNil) return "null";
  return reply.kind == kInteger ? ToJson(reply.integer)
         : reply.kind == kArray ? ToJson(reply.items)
                                : ToJson(reply.text);
}

void Say(const std::string& line) {
  static std::mutex printing;
  const std::scoped_lock lock(printing);
  std::cout << line << '\n' << std::flush;
}

// One line of input.
class Order {
 public:
  explicit Order(const std::string& line) {
    if (!google::protobuf::util::JsonStringToMessage(line, &fields_).ok())
      throw std::runtime_error("bad JSON");
  }

  const Json& At(const std::string& name) const {
    const auto found = fields_.fields().find(name);
    return found == fields_.fields().end() ? Json::default_instance() : found->second;
  }
  std::string Text(const std::string& name) const { return Narrow(At(name).string_value()); }
  bool Is(const std::string& name) const { return At(name).bool_value(); }
  std::int64_t Integer(const std::string& name) const {
    return static_cast<std::int64_t>(At(name).number_value());
  }
  client::Value TextIfAny(const std::string& name) const {
    return At(name).has_string_value() ? client::Value(Text(name)) : std::nullopt;
  }
  std::optional<double> Number(const std::string& name) const {
    return At(name).has_number_value() ? std::optional(At(name).number_value()) : std::nullopt;
  }
  std::optional<client::Duration> Span(const std::string& name) const {
    if (!Number(name)) return std::nullopt;
    return std::chrono::ceil<client::Duration>(std::chrono::duration<double>(*Number(name)));
  }
  static client::Strings Texts(const Json& list) {
    client::Strings texts;
    for (const Json& item : list.list_value().values())
      texts.push_back(Narrow(item.string_value()));
    return texts;
  }
  client::Strings Texts(const std::string& name) const { return Texts(At(name)); }

  template <typename T>
  void Answer(const absl::StatusOr<T>& outcome) const {
    const client::Error error = client::ErrorOf(outcome.status());
    Say(outcome.ok()
            ? absl::StrFormat(R"({"id":%d,"result":%s})", Integer("id"), ToJson(*outcome))
            : absl::StrFormat(
                  R"({"id":%d,"error":{"reason":"%s","message":%s,"redis_error":"%s","may_have_applied":%s}})",
                  Integer("id"), error.reason, ToJson(error.message), error.redis_error,
                  ToJson(error.may_have_applied)));
  }
  template <typename T>
  void Answer(const absl::Status& status, const T& result) const {
    Answer(status.ok() ? absl::StatusOr<T>(result) : absl::StatusOr<T>(status));
  }

  // Ordered calls use a callback, and the others wait.
  template <typename T>
  void Run(client::Request<T> request) const {
    if (const auto timeout = Span("timeout")) request = std::move(request).Within(*timeout);
    if (!Is("ordered")) return Answer(std::move(request).Wait());
    std::move(request).Then(
        [order = *this](const absl::StatusOr<T>& outcome) { order.Answer(outcome); });
  }

 private:
  google::protobuf::Struct fields_;
};

class Driver {
 public:
  void Serve(const Order& o) {
    const std::string call = o.Text("call");
    if (call == "open") return Open(o);
    client::Client& c = *client_;
    const std::string key = o.Text("key");
    const auto ttl = o.Span("ttl");
    const client::Value if_equal = o.TextIfAny("if_equal");
    const client::Expiry expiry{ttl, o.Is("persist"), o.Is("refresh_ttl")};
    if (call == "get") return o.Run(c.Get(key));
    if (call == "get_many") return o.Run(c.GetMany(o.Texts("keys")));
    if (call == "set")
      return o.Run(c.Set(key, o.Text("value"),
                         {ttl, o.Is("keep_ttl"), o.Is("persist"), o.Is("if_absent"),
                          o.Is("if_present"), if_equal ? *if_equal : client::Expected()}));
    if (call == "delete") return o.Run(if_equal ? c.Delete(key, *if_equal) : c.Delete(key));
    if (call == "delete_many") return o.Run(c.DeleteMany(o.Texts("keys")));
    if (call == "get_and_delete") return o.Run(c.GetAndDelete(key));
    if (call == "get_and_expire") return o.Run(c.GetAndExpire(key, *ttl));
    if (call == "exists") return o.Run(c.Exists(key));
    if (call == "expire") return o.Run(c.Expire(key, *ttl));
    if (call == "persist") return o.Run(c.Persist(key));
    if (call == "get_ttl") return o.Run(c.GetTtl(key));
    if (call == "increment") return o.Run(c.Increment(key, o.Integer("delta"), ttl));
    if (call == "increment_if_present") return o.Run(c.IncrementIfPresent(key, o.Integer("delta")));
    if (call == "hash_get") return o.Run(c.HashGet(key, o.Texts("fields"), ttl));
    if (call == "hash_set") {
      client::Entries entries;
      for (const auto& entry : o.At("entries").struct_value().fields())
        entries[entry.first] = Narrow(entry.second.string_value());
      return o.Run(c.HashSet(key, entries, expiry));
    }
    if (call == "hash_delete") return o.Run(c.HashDelete(key, o.Texts("fields")));
    if (call == "hash_increment")
      return o.Run(c.HashIncrement(key, o.Text("field"), o.Integer("delta"), expiry));
    if (call == "sorted_set_add") {
      using enum client::ScoreRule;
      std::vector<client::ScoredMember> members;
      for (const auto& entry : o.At("scores").struct_value().fields())
        members.push_back({entry.first, entry.second.number_value()});
      return o.Run(c.SortedSetAdd(key, members,
                                  o.Is("if_greater") ? kIfGreater
                                  : o.Is("if_less")  ? kIfLess
                                                     : kAlways,
                                  expiry));
    }
    if (call == "sorted_set_increment")
      return o.Run(c.SortedSetIncrement(key, o.Text("member"), *o.Number("delta"), expiry));
    if (call == "sorted_set_remove") return o.Run(c.SortedSetRemove(key, o.Texts("members")));
    if (call == "sorted_set_range")
      return o.Run(
          c.SortedSetRange(key, {o.Number("min_score"), o.Number("max_score"), o.Is("reverse"),
                                 o.Integer("offset"), o.Integer("limit")}));
    if (call == "sorted_set_rank")
      return o.Run(c.SortedSetRank(key, o.Text("member"), o.Is("reverse")));
    if (call == "run_script")
      return o.Run(c.RunScript(o.Text("name"), o.Texts("keys"), o.Texts("args")));
    if (call == "execute") return o.Run(c.Execute(o.Texts("args")));
    if (call == "publish") return o.Run(c.Publish(o.Text("channel"), o.Text("payload")));
    if (call == "delete_matching") return o.Answer(c.DeleteMatching(o.Text("match")));
    if (call == "next_event") return o.Answer(subscription_->Next());
    if (call == "scan") return Scan(o);
    if (call == "atomic") return Atomic(o);
    if (call == "borrow") return Borrow(o);
    if (call == "subscribe") return Subscribe(o);
    if (call == "get_or_load") return GetOrLoad(o);
    if (call == "churn") return Churn(o);
    call == "close" ? c.Close() : Supply(o);
    o.Answer(absl::OkStatus(), true);
  }

 private:
  void Open(const Order& o) {
    client::Options options{.cache = o.Text("cache"),
                            .prefix = o.Text("prefix"),
                            .token = o.Text("token"),
                            .token_file = o.Text("token_file"),
                            .traceparent = [header = o.Text("traceparent")] { return header; },
                            .on_error = [](const absl::Status&) {}};
    options.timeout = o.Span("timeout").value_or(options.timeout);
    options.load_timeout = o.Span("load_timeout").value_or(options.load_timeout);
    options.claim_ttl = o.Span("claim_ttl").value_or(options.claim_ttl);
    if (o.Number("max_pending_calls")) options.max_pending_calls = o.Integer("max_pending_calls");
    if (o.Number("max_pending_bytes")) options.max_pending_bytes = o.Integer("max_pending_bytes");
    if (o.TextIfAny("ca_file"))
      options.tls = {o.Text("ca_file"), o.Text("cert_file"), o.Text("key_file"),
                     o.Text("server_name")};
    auto made = client::Client::Make(o.Text("address"), options);
    if (made.ok()) client_ = std::move(*made);
    o.Answer(made.status(), true);
  }

  void Scan(const Order& o) {
    client::Strings keys;
    const absl::Status status = client_->Scan(
        o.Text("match"), [&](std::string_view key) { return !keys.emplace_back(key).empty(); });
    o.Answer(status, keys);
  }

  void Atomic(const Order& o) {
    client::Batch batch;
    std::vector<std::int64_t> counts;
    for (const std::string& key : o.Texts("keys")) {
      batch.Add(client_->Increment(key), [&](const absl::StatusOr<std::int64_t>& count) {
        counts.push_back(count.value_or(0));
      });
    }
    const absl::Status status = client_->Atomic(std::move(batch)).Wait().status();
    o.Answer(status, counts);
  }

  void Borrow(const Order& o) {
    const auto connection = client_->Borrow();
    absl::Status status = connection.status();
    std::vector<client::Reply> replies;
    for (const Json& command : o.At("commands").list_value().values()) {
      if (!status.ok()) break;
      const auto reply = (*connection)->Execute(Order::Texts(command));
      status = reply.status();
      replies.push_back(reply.value_or(client::Reply()));
    }
    o.Answer(status, replies);
  }

  void Subscribe(const Order& o) {
    auto made = client_->Subscribe(o.Texts("channels"), o.Texts("patterns"));
    if (made.ok()) subscription_ = std::move(*made);
    o.Answer(made.status(), true);
  }

  void Supply(const Order& o) {
    const std::scoped_lock lock(mutex_);
    supplies_.push_back(o);
    supplied_.notify_one();
  }

  client::Value Load() {
    Say(R"({"loading":true})");
    std::unique_lock lock(mutex_);
    supplied_.wait(lock, [this] { return !supplies_.empty(); });
    const Order supply = supplies_.front();
    supplies_.pop_front();
    if (supply.Is("fail")) throw LoaderError();
    return supply.TextIfAny("value");
  }

  void GetOrLoad(const Order& o) {
    const client::Codec<client::Value> nullable{
        [](const client::Value& value) { return value.value_or("null"); },
        [](const client::Value& stored) { return stored == "null" ? client::Value() : stored; }};
    const client::LoadOptions options{o.Span("ttl"), o.Span("refresh_before"),
                                      o.Is("fail_if_unreachable")};
    const auto load = [this] { return Load(); };
    try {
      o.Answer(o.Is("nullable") ? client_->GetOrLoad(o.Text("key"), nullable, load, options)
                                : client_->GetOrLoad(o.Text("key"), load, options));
    } catch (const LoaderError&) {
      o.Answer(absl::OkStatus(), std::string("thrown"));
    }
  }

  void Churn(const Order& o) {
    const auto caller = [&, count = o.Integer("count")](int first) {
      absl::Status status;
      for (int n = first; n < count && status.ok(); n += 64) {
        status = n % 10 == 0 ? client_->Set(std::to_string(n % 9973), "v").Wait().status()
                             : client_->Get(std::to_string(n)).Wait().status();
      }
      return status;
    };
    std::list<std::future<absl::Status>> callers;
    for (int first = 0; first < 64; ++first)
      callers.push_back(std::async(std::launch::async, caller, first));
    absl::Status status;
    for (auto& each : callers) status.Update(each.get());
    o.Answer(status, true);
  }

  std::unique_ptr<client::Client> client_;
  std::unique_ptr<client::Subscription> subscription_;
  std::mutex mutex_;
  std::condition_variable supplied_;
  std::deque<Order> supplies_;
};

}  // namespace

int main() {
  Driver driver;
  std::list<std::future<void>> running;
  for (std::string line; std::getline(std::cin, line);) {
    const Order order(line);
    running.remove_if([](const auto& each) {
      return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (order.Is("ordered")) {
      driver.Serve(order);
    } else {
      running.push_back(std::async(std::launch::async, [&driver, order] { driver.Serve(order); }));
    }
  }
}
