#include "clients/cpp/src/key_order.h"

#include <algorithm>
#include <list>
#include <string>

namespace cistern::client::internal {

void KeyOrder::Add(const CallPtr& call) {
  for (const std::string& key : call->keys) lines_[key].waiting.push_back(call);
  candidates.push_back(call);
}

bool KeyOrder::MayStart(const Call& call, const void* route) const {
  return std::ranges::all_of(call.keys, [&](const std::string& key) {
    const Line& line = lines_.at(key);
    const int conflicts = call.writes ? line.in_flight : line.writes_in_flight;
    return line.waiting.front().get() == &call &&
           (conflicts == 0 || (line.route == route && call.tries == 0));
  });
}

bool KeyOrder::IsOvertaken(const Call& call) const {
  return std::ranges::any_of(call.keys, [&](const std::string& key) {
    const Line& line = lines_.at(key);
    return (call.writes ? line.last_run : line.last_write) > call.number;
  });
}

void KeyOrder::Start(const Call& call, const void* route) {
  for (const std::string& key : call.keys) {
    Line& line = lines_.at(key);
    line.route = line.in_flight == 0 || line.route == route ? route : nullptr;
    ++line.in_flight;
    line.writes_in_flight += call.writes ? 1 : 0;
    line.waiting.pop_front();
    Review(key, line);
  }
}

void KeyOrder::PutBack(const CallPtr& call) {
  const auto is_later = [&](const CallPtr& other) { return other->number > call->number; };
  for (const std::string& key : call->keys) {
    std::list<CallPtr>& waiting = lines_.at(key).waiting;
    waiting.insert(std::ranges::find_if(waiting, is_later), call);
  }
  Land(*call, /*may_have_run=*/false);
}

void KeyOrder::Land(const Call& call, bool may_have_run) {
  for (const std::string& key : call.keys) {
    Line& line = lines_.at(key);
    --line.in_flight;
    line.writes_in_flight -= call.writes ? 1 : 0;
    if (may_have_run) line.last_run = std::max(line.last_run, call.number);
    if (may_have_run && call.writes) line.last_write = std::max(line.last_write, call.number);
    Review(key, line);
  }
}

void KeyOrder::Remove(const CallPtr& call) {
  for (const std::string& key : call->keys) {
    Line& line = lines_.at(key);
    line.waiting.erase(std::ranges::find(line.waiting, call));
    Review(key, line);
  }
}

void KeyOrder::Review(const std::string& key, const Line& line) {
  if (!line.waiting.empty()) {
    candidates.push_back(line.waiting.front());
  } else if (line.in_flight == 0) {
    lines_.erase(key);
  }
}

}  // namespace cistern::client::internal
