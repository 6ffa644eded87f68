#ifndef CISTERN_CACHE_OPERATIONS_OPERATION_H_
#define CISTERN_CACHE_OPERATIONS_OPERATION_H_

#include <cstddef>
#include <string_view>

#include "cache/operations/row.h"

namespace cistern::cache {

// Every row. Throws std::logic_error at its first use if the rows and the .proto file disagree.
const OperationRows& AllOperationRows();
// The row with this field of v1::Operation; null if there is none.
const OperationRow* RowAt(std::size_t field_number);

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

  const OperationRow* row = nullptr;                   // Null if the caller set no kind.
  const google::protobuf::Message* request = nullptr;  // Also null for PlainGet().
  OperationRow::CommonFields fields;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_OPERATIONS_OPERATION_H_
