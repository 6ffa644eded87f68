#ifndef CISTERN_CACHE_OPERATIONS_OPERATION_H_
#define CISTERN_CACHE_OPERATIONS_OPERATION_H_

#include <cstddef>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "cache/operations/row.h"

namespace cistern::cache {

// Every row. Throws std::logic_error at its first use if the rows and the .proto file disagree.
const OperationRows& AllOperationRows();
// The row with this field of v1::Operation; null if there is none.
const OperationRow* RowAt(std::size_t field_number);

// What an operation may touch, as far as that is known before it is encoded.
struct Footprint {
  absl::InlinedVector<std::string_view, 1> keys;  // Each argument of a command that is unknown.
  bool writes = false;
  bool any_node = false;  // It may have to wait for nodes that do not have its keys.
};

// One operation of a caller, whichever way it came. It points into the request.
struct Operation {
  // The request of a unary call, or of a batch's operation.
  static Operation Of(const OperationRow& row, const google::protobuf::Message& request) {
    return {&row, &request, row.common_fields(request)};
  }
  static Operation Of(const v1::Operation& operation);
  // A Get that sets nothing but its key.
  static Operation PlainGet(std::string_view key) {
    static const OperationRow* const kGetRow = RowAt(v1::Operation::kGet);
    return {.row = kGetRow, .fields = {.key = key}};
  }

  OperationKind kind() const { return row != nullptr ? row->kind : OperationKind::Batch(); }
  // Null unless it is a caller's own command.
  const RawArgs* raw_args() const;
  // A read that is given a `ttl` slides its key's expiry, and so is a write. REQUIRES: it has a
  // row.
  redis::Nature nature() const {
    const bool slides = row->traits.nature == redis::Nature::kRead && fields.ttl != nullptr;
    return slides ? redis::Nature::kWrite : row->traits.nature;
  }
  // Whether it certainly leaves its keys as they are.
  bool only_reads() const { return row != nullptr && nature() == redis::Nature::kRead; }
  // Without a `table`, a caller's own command cannot run, and so touches nothing.
  Footprint FootprintBy(const redis::CommandTable* table) const {
    if (row == nullptr) return {};
    if (row->traits.raw || row->traits.lists_keys) return FootprintOfScriptOrCommand(table);
    return {.keys = {fields.key}, .writes = !only_reads()};
  }
  Footprint FootprintOfScriptOrCommand(const redis::CommandTable* table) const;

  const OperationRow* row = nullptr;                   // Null if the caller set no kind.
  const google::protobuf::Message* request = nullptr;  // Also null for PlainGet().
  OperationRow::CommonFields fields;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_OPERATIONS_OPERATION_H_
