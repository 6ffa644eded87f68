#include "tests/support/relay.h"

#include <algorithm>
#include <array>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_future.hpp>
#include <asio/write.hpp>
#include <deque>
#include <list>
#include <optional>
#include <thread>
#include <utility>

namespace cistern::test {
// Not anonymous, since Relay::Loop has fields of these types.
namespace relaying {

using asio::ip::tcp;
using SteadyClock = std::chrono::steady_clock;

// The faults of one direction.
struct Faults {
  std::chrono::milliseconds delay{};
  std::optional<std::string> hold_marker;
  std::size_t piece_size = 0;
  std::optional<std::size_t> bytes_until_cut;
};

// One relayed connection. Lives on the relay's thread, and outlives its handlers.
class Link {
 public:
  Link(tcp::socket client, std::uint16_t target_port, std::array<Faults, 2>& faults)
      : client_(std::move(client)),
        server_(client_.get_executor()),
        flows_{{{client_, server_, faults[Relay::kRequests]},
                {server_, client_, faults[Relay::kReplies]}}} {
    server_.async_connect({asio::ip::address_v4::loopback(), target_port},
                          [this](asio::error_code error) { error ? Cut() : Start(); });
  }

  bool open() const { return client_.is_open() && !flows_[Relay::kRequests].ended; }

  bool Saw(Relay::Direction direction, const std::string& text) const {
    return flows_[direction].recent.find(text) != std::string::npos;
  }

  int round_trips() const { return round_trips_; }

  void Resume(Relay::Direction direction) { Forward(flows_[direction]); }
  void Silence() { silent_ = true; }

  void Cut() {
    asio::error_code ignored;
    client_.close(ignored);
    server_.close(ignored);
    for (Flow& flow : flows_) flow.queue.clear();
  }

 private:
  static constexpr std::size_t kReadSize = std::size_t{16} << 10;
  static constexpr std::size_t kRecentSize = std::size_t{64} << 10;

  struct Chunk {
    std::string bytes;  // Empty for the end of the stream.
    SteadyClock::time_point due;
  };

  struct Flow {
    tcp::socket& from;
    tcp::socket& to;
    Faults& faults;
    asio::steady_timer timer{from.get_executor()};
    std::string incoming;
    std::string outgoing;
    std::string recent;
    std::deque<Chunk> queue;
    bool forwarding = false;
    bool ended = false;
  };

  void Start() {
    for (Flow& flow : flows_) {
      asio::error_code ignored;
      flow.to.set_option(tcp::no_delay(true), ignored);
      Read(flow);
    }
  }

  void Read(Flow& flow) {
    flow.incoming.resize(kReadSize);
    flow.from.async_read_some(
        asio::buffer(flow.incoming), [this, &flow](asio::error_code error, std::size_t size) {
          flow.incoming.resize(size);
          flow.recent.erase(0, flow.recent.size() - std::min(flow.recent.size(), kRecentSize));
          flow.recent += flow.incoming;
          flow.ended = static_cast<bool>(error);
          const bool is_request = &flow == &flows_[Relay::kRequests];
          if (!std::exchange(client_spoke_last_, is_request) && is_request) ++round_trips_;
          if (!silent_) {
            flow.queue.push_back({flow.incoming, SteadyClock::now() + flow.faults.delay});
          }
          Forward(flow);
          if (!error) Read(flow);
        });
  }

  void Forward(Flow& flow) {
    if (std::exchange(flow.forwarding, true)) return;
    WriteNext(flow);
  }

  void WriteNext(Flow& flow) {
    Faults& faults = flow.faults;
    const bool held = faults.hold_marker && Saw(Relay::kRequests, *faults.hold_marker);
    if (flow.queue.empty() || held || silent_) {
      flow.forwarding = false;
      return;
    }
    Chunk& chunk = flow.queue.front();
    if (chunk.due > SteadyClock::now()) return WriteNextAt(flow, chunk.due);
    if (chunk.bytes.empty()) return Cut();
    if (faults.bytes_until_cut == 0U) {
      faults.bytes_until_cut.reset();
      return Cut();
    }

    std::size_t size = std::min(chunk.bytes.size(), faults.bytes_until_cut.value_or(kReadSize));
    if (faults.piece_size != 0) size = std::min(size, faults.piece_size);
    if (faults.bytes_until_cut) *faults.bytes_until_cut -= size;
    flow.outgoing.assign(chunk.bytes, 0, size);
    if (chunk.bytes.erase(0, size).empty()) flow.queue.pop_front();
    asio::async_write(flow.to, asio::buffer(flow.outgoing),
                      [this, &flow](asio::error_code error, std::size_t) {
                        if (error) return Cut();
                        if (flow.faults.piece_size == 0) return WriteNext(flow);
                        // Or the reader would find the pieces joined again.
                        WriteNextAt(flow, SteadyClock::now() + std::chrono::microseconds(50));
                      });
  }

  void WriteNextAt(Flow& flow, SteadyClock::time_point time) {
    flow.timer.expires_at(time);
    flow.timer.async_wait([this, &flow](asio::error_code) { WriteNext(flow); });
  }

  tcp::socket client_;
  tcp::socket server_;
  std::array<Flow, 2> flows_;
  bool silent_ = false;
  bool client_spoke_last_ = false;
  int round_trips_ = 0;
};

}  // namespace relaying

// The relay's thread, and the state that only that thread touches.
class Relay::Loop {
  asio::io_context context_{1};
  asio::ip::tcp::acceptor acceptor_{context_, {asio::ip::address_v4::loopback(), 0}};

 public:
  explicit Loop(std::uint16_t target) : target_port(target) {
    Accept();
    thread_ = std::thread([this] { context_.run(); });
  }

  ~Loop() {
    context_.stop();
    thread_.join();
  }

  // Runs `function` on the thread, and waits for its result.
  template <typename Function>
  auto Run(Function function) {
    return asio::post(context_, asio::use_future(function)).get();
  }

  void ForEachMarked(const std::string& marker, void (relaying::Link::*action)()) {
    Run([&] {
      for (relaying::Link& link : links) {
        if (link.Saw(kRequests, marker)) (link.*action)();
      }
    });
  }

  const std::uint16_t port = acceptor_.local_endpoint().port();
  std::uint16_t target_port;
  std::array<relaying::Faults, 2> faults;
  std::list<relaying::Link> links;

 private:
  void Accept() {
    acceptor_.async_accept([this](asio::error_code error, asio::ip::tcp::socket client) {
      if (!error) links.emplace_back(std::move(client), target_port, faults);
      Accept();
    });
  }

  std::thread thread_;
};

Relay::Relay(std::uint16_t target_port) : loop_(std::make_unique<Loop>(target_port)) {}

Relay::~Relay() = default;

std::uint16_t Relay::port() const { return loop_->port; }

void Relay::Retarget(std::uint16_t target_port) {
  loop_->Run([&] { loop_->target_port = target_port; });
}

void Relay::Delay(Direction direction, std::chrono::milliseconds delay) {
  loop_->Run([&] { loop_->faults[direction].delay = delay; });
}

void Relay::Hold(Direction direction, const std::string& marker) {
  loop_->Run([&] { loop_->faults[direction].hold_marker = marker; });
}

void Relay::Release(Direction direction) {
  loop_->Run([&] {
    loop_->faults[direction].hold_marker.reset();
    for (relaying::Link& link : loop_->links) link.Resume(direction);
  });
}

void Relay::Split(Direction direction, std::size_t size) {
  loop_->Run([&] { loop_->faults[direction].piece_size = size; });
}

void Relay::Cut(const std::string& marker) { loop_->ForEachMarked(marker, &relaying::Link::Cut); }

void Relay::CutAfter(Direction direction, std::size_t size) {
  loop_->Run([&] { loop_->faults[direction].bytes_until_cut = size; });
}

void Relay::BlackHole(const std::string& marker) {
  loop_->ForEachMarked(marker, &relaying::Link::Silence);
}

int Relay::accepted_count() const {
  return loop_->Run([&] { return static_cast<int>(loop_->links.size()); });
}

int Relay::open_count() const {
  return loop_->Run(
      [&] { return static_cast<int>(std::ranges::count_if(loop_->links, &relaying::Link::open)); });
}

int Relay::round_trip_count() const {
  return loop_->Run([&] {
    int count = 0;
    for (const relaying::Link& link : loop_->links) count += link.round_trips();
    return count;
  });
}

bool Relay::Saw(Direction direction, const std::string& text) const {
  return loop_->Run([&] {
    return std::ranges::any_of(
        loop_->links, [&](const relaying::Link& link) { return link.Saw(direction, text); });
  });
}

}  // namespace cistern::test
