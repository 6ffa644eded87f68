// Prints the outline of every configuration key as JSON, for scripts/generate-chart-schema.

#include <cstdint>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "service/config/keys/keys.h"
#include "service/config/table/outline.h"

namespace cistern::service::settings {
namespace {

// The tables' text has no control characters, so quoting is all the escaping that it needs.
void Print(const std::string& text) { std::cout << std::quoted(text); }
void Print(bool value) { std::cout << std::boolalpha << value; }
void Print(std::optional<std::int64_t> bound) {
  std::cout << (bound ? std::to_string(*bound) : "null");
}
void Print(const Outline& outline);

template <typename T>
void Print(const std::vector<T>& items) {
  std::cout << '[';
  for (const T& item : items) {
    if (&item != &items.front()) std::cout << ", ";
    Print(item);
  }
  std::cout << ']';
}

template <typename T>
void PrintMember(const char* name, const T& value, const char* end = ", ") {
  std::cout << std::quoted(name) << ": ";
  Print(value);
  std::cout << end;
}

std::string NameOf(Outline::Shape shape) {
  switch (shape) {
    case Outline::Shape::kValue:
      return "value";
    case Outline::Shape::kList:
      return "list";
    case Outline::Shape::kNamed:
      return "named";
    case Outline::Shape::kTable:
      return "table";
    case Outline::Shape::kEither:
      return "either";
  }
  return "";
}

void Print(const Outline& outline) {
  std::cout << '{';
  PrintMember("name", outline.name);
  PrintMember("meaning", outline.meaning);
  PrintMember("restart", outline.reload == kNeedsRestart || outline.reload == kMayNeedRestart);
  PrintMember("secret", outline.secret);
  PrintMember("shape", NameOf(outline.shape));
  PrintMember("form", outline.form);
  PrintMember("choices", outline.choices);
  PrintMember("min", outline.min);
  PrintMember("max", outline.max);
  PrintMember("key_in_secret", outline.key_in_secret);
  PrintMember("needed", outline.needed);
  PrintMember("together", outline.together);
  PrintMember("children", outline.children, "}\n");
}

}  // namespace
}  // namespace cistern::service::settings

int main() {
  namespace settings = cistern::service::settings;
  settings::Print(settings::AllKeys().outline);
}
