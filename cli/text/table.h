#ifndef CISTERN_CLI_TEXT_TABLE_H_
#define CISTERN_CLI_TEXT_TABLE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cistern::cli {

// Aligned columns of escaped text.
class Table {
 public:
  // Converts from text or a number, so that a row is a plain list. Empty text shows as "-".
  struct Cell {
    Cell(const std::string& value);  // NOLINT(google-explicit-constructor)
    Cell(const char* value);         // NOLINT(google-explicit-constructor)
    Cell(int64_t value);             // NOLINT(google-explicit-constructor)
    std::string text;
  };

  // A heading that starts with '>' aligns its column to the right.
  explicit Table(const std::vector<std::string_view>& headings);

  // Requires a cell for each heading.
  void Add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }

  std::string Render() const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace cistern::cli

#endif  // CISTERN_CLI_TEXT_TABLE_H_
