// The operation that carries a caller's own command.

#include "cache/operations/raw.h"
#include "cache/operations/row.h"

namespace cistern::cache {
namespace {

absl::Status EncodeExecute(const v1::ExecuteRequest& execute, Encoder& to) {
  if (execute.args().empty()) return to.Refuse("args must not be empty");
  if (!to.command_table.ok()) return to.command_table.status();
  return EncodeRaw(to.grant, **to.command_table, execute.args(), to.venue, to.batch).status();
}

absl::Status DecodeExecute(const Replies& replies, v1::ExecuteResponse& response) {
  DecodeRaw(replies.last, *response.mutable_reply());
  return absl::OkStatus();
}

}  // namespace

OperationRows ExecuteRows() {
  // The least access and the worst nature: the command table has the command's own.
  constexpr OperationRow::Traits kRaw{
      .access = Access::kRead, .nature = redis::Nature::kScript, .raw = true};
  return {Row("Execute", &v1::Operation::execute, kRaw, EncodeExecute, DecodeExecute)};
}

}  // namespace cistern::cache
