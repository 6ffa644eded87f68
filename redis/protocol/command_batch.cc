#include "redis/protocol/command_batch.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace cistern::redis {
namespace {

// A type byte, 20 digits and CRLF.
constexpr std::size_t kLongestHeader = 23;

constexpr std::string_view kEncodedExec = "*1\r\n$4\r\nEXEC\r\n";

char* WriteLineEnd(char* out) { return std::copy_n("\r\n", 2, out); }

char* WriteHeader(char* out, char type, std::size_t count) {
  *out = type;
  return WriteLineEnd(std::to_chars(out + 1, out + kLongestHeader, count).ptr);
}

}  // namespace

// hiredis's formatter allocates for each command and calls sprintf for each argument.
void Encode(Args args, std::string& wire) {
  std::size_t room = kLongestHeader;
  for (const std::string_view arg : args) room += kLongestHeader + arg.size() + 2;
  const std::size_t start = wire.size();
  wire.resize(start + room);
  char* out = WriteHeader(wire.data() + start, '*', args.size());
  for (const std::string_view arg : args) {
    out = WriteLineEnd(std::ranges::copy(arg, WriteHeader(out, '$', arg.size())).out);
  }
  wire.resize(out - wire.data());
}

void ReduceToLastStep(Command& command) {
  command.wire_end -= kEncodedExec.size();
  command.wire_begin = command.wire_end - std::exchange(command.essential_bytes, 0);
  command.leading_replies = 0;
}

void CommandBatch::Reserve(std::size_t count) {
  constexpr std::size_t kTypicalCommandBytes = 96;
  commands.reserve(count);
  keys_.reserve(count);
  wire_.reserve(count * kTypicalCommandBytes);
}

Command& CommandBatch::Open() {
  Command& command = commands.emplace_back();
  command.first_key = keys_.size();
  command.wire_begin = wire_.size();
  command.allowance = allowance;
  return command;
}

std::size_t CommandBatch::Add(Nature nature, Args keys, Args args) {
  Command& command = in_transaction_ ? commands.back() : Open();
  for (const std::string_view key : keys) keys_.push_back(key);
  command.key_count += keys.size();
  const std::size_t start = wire_.size();
  Encode(args, wire_);
  last_added_bytes_ = wire_.size() - start;
  command.wire_end = wire_.size();
  if (!in_transaction_) {
    command.nature = nature;
    return commands.size() - 1;
  }
  // A script's errors stay inside EXEC's array, so a transaction's own errors can be believed.
  if (nature != Nature::kRead) command.nature = Nature::kWrite;
  return command.leading_replies++ - 1;
}

void CommandBatch::BeginTransaction() {
  Open().leading_replies = 1;
  wire_ += "*1\r\n$5\r\nMULTI\r\n";
  in_transaction_ = true;
}

std::size_t CommandBatch::CommitTransaction() {
  wire_ += kEncodedExec;
  commands.back().wire_end = wire_.size();
  in_transaction_ = false;
  return commands.size() - 1;
}

std::size_t CommandBatch::CommitTransactionIfAllowed() {
  commands.back().essential_bytes = last_added_bytes_;
  return CommitTransaction();
}

void CommandBatch::Truncate(std::size_t count) {
  if (count >= commands.size()) return;
  wire_.resize(commands[count].wire_begin);
  keys_.resize(commands[count].first_key);
  commands.resize(count);
  in_transaction_ = false;
}

}  // namespace cistern::redis
