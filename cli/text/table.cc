#include "cli/text/table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "cli/text/escape.h"

namespace cistern::cli {

Table::Cell::Cell(const std::string& value) : text(value.empty() ? "-" : Escape(value)) {}

Table::Cell::Cell(const char* value) : Cell(std::string(value)) {}

Table::Cell::Cell(int64_t value) : text(std::to_string(value)) {}

Table::Table(const std::vector<std::string_view>& headings) : rows_(1) {
  for (const std::string_view heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    rows_.front().emplace_back(std::string(heading.substr(right_aligned_.back() ? 1 : 0)));
  }
}

std::string Table::Render() const {
  std::vector<size_t> widths(right_aligned_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], DisplayWidth(row.at(i).text));
    }
  }
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    for (size_t i = 0; i < widths.size(); ++i) {
      const std::string padding(widths[i] - DisplayWidth(row[i].text), ' ');
      text += right_aligned_[i] ? padding + row[i].text : row[i].text + padding;
      text += "  ";
    }
    absl::StripTrailingAsciiWhitespace(&text);
    text += '\n';
  }
  return text;
}

}  // namespace cistern::cli
