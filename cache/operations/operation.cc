#include "cache/operations/operation.h"

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace cistern::cache {
namespace {

// The field that has the row's label as its name, and holds a `content`.
int FieldNumberIn(const google::protobuf::Descriptor& holder, const OperationRow& row,
                  const google::protobuf::Descriptor* content) {
  const std::string name(row.kind.label());
  const auto* field = holder.FindFieldByName(name);
  if (field == nullptr || field->message_type() != content) {
    throw std::logic_error(std::string(holder.name()) + " has no fitting field " + name);
  }
  return field->number();
}

OperationRows GatherRows() {
  OperationRows rows;
  for (const OperationRows& family :
       {StringRows(), KeyRows(), ClaimRows(), HashRows(), SortedSetRows(), ExecuteRows()}) {
    rows.insert(rows.end(), family.begin(), family.end());
  }
  for (OperationRow& row : rows) {
    row.operation_field =
        FieldNumberIn(*v1::Operation::descriptor(), row, row.request_type->GetDescriptor());
    row.result_field =
        FieldNumberIn(*v1::Result::descriptor(), row, row.kind.method().output_type());
  }
  return rows;
}

// By the number of their field in Operation; null for other numbers.
std::vector<const OperationRow*> IndexRows() {
  std::vector<const OperationRow*> index;
  for (const OperationRow& row : AllOperationRows()) {
    const std::size_t number = row.operation_field;
    index.resize(std::max(index.size(), number + 1));
    index[number] = &row;
  }
  return index;
}

}  // namespace

const OperationRow* RowAt(std::size_t field_number) {
  static const std::vector<const OperationRow*> kIndex = IndexRows();
  return field_number < kIndex.size() ? kIndex[field_number] : nullptr;
}

const OperationRows& AllOperationRows() {
  static const OperationRows kRows = GatherRows();
  return kRows;
}

Operation Operation::Of(const v1::Operation& operation) {
  const OperationRow* row = RowAt(operation.kind_case());
  return row != nullptr ? Of(*row, row->request_in(operation)) : Operation();
}

const RawArgs* Operation::raw_args() const {
  if (row == nullptr || !row->traits.raw) return nullptr;
  return &static_cast<const v1::ExecuteRequest*>(request)->args();
}

Footprint Operation::FootprintOfScriptOrCommand(const redis::CommandTable* table) const {
  if (row->traits.lists_keys) {
    const auto& keys = static_cast<const v1::RunScriptRequest*>(request)->keys();
    return {.keys = {keys.begin(), keys.end()}, .writes = true};
  }
  const absl::InlinedVector<std::string_view, 8> args(raw_args()->begin(), raw_args()->end());
  if (args.empty() || table == nullptr) return {};
  if (const auto info = table->Describe(args); info.ok()) {
    return {
        .keys = {info->keys.begin(), info->keys.end()},
        .writes = info->nature != redis::Nature::kRead,
        .any_node = info->keys.empty() && info->spread.reach != redis::Spread::Reach::kAnyPrimary};
  }
  return {.keys = {args.begin() + 1, args.end()}, .writes = true, .any_node = true};
}

}  // namespace cistern::cache
