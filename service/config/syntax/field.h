#ifndef CISTERN_SERVICE_CONFIG_SYNTAX_FIELD_H_
#define CISTERN_SERVICE_CONFIG_SYNTAX_FIELD_H_

// Walks a YAML tree on behalf of the code that knows what its keys mean. A mistake is recorded
// with its place and the walk goes on, so that one run reports them all. Not thread-safe.

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "service/config/syntax/yaml_tree.h"

namespace cistern::service {

// The mistakes found in one file and its command line.
class Mistakes {
 public:
  static constexpr std::size_t kMaxReported = 20;

  explicit Mistakes(std::string file) : file_(std::move(file)) {}

  // Keeps only the first mistake at a path: later ones tend to follow from it. Line 0 means that
  // the mistake is not in the file.
  void Add(int line, const std::string& path, std::string_view why);

  const std::string& file() const { return file_; }
  bool full() const { return messages_.size() >= kMaxReported; }

  // OK, or InvalidArgument with a line for each mistake, in the file's order.
  absl::Status ToStatus() const;

 private:
  std::string file_;
  std::set<std::string> paths_;
  std::multimap<int, std::string> messages_;
};

// A value and its place. It may be absent, and then reading it does nothing.
class Field {
 public:
  // The whole document. `mistakes` must outlive every Field that comes from this one.
  Field(std::shared_ptr<const YamlNode> root, Mistakes& mistakes)
      : Field(std::move(root), 0, "", &mistakes) {}

  explicit operator bool() const { return node_ != nullptr; }
  bool Is(YamlNode::Kind kind) const { return node_ != nullptr && node_->kind == kind; }
  const Mistakes& mistakes() const { return *mistakes_; }

  void Fail(std::string_view why) const { mistakes_->Add(line_, path_, why); }

  // This field, or `text` in its place if that is not empty. Mistakes in it are laid to `source`.
  Field OverriddenBy(const std::string& text, const std::string& source) const;

  // Passes a single value to `parse`, which returns a StatusOr. Returns whether `out` was set.
  template <typename T, typename Parser>
  bool Read(T& out, const Parser& parse) const {
    if (!Expect(YamlNode::Kind::kScalar)) return false;
    auto parsed = parse(node_->text);
    if (!parsed.ok()) {
      Fail(std::string(parsed.status().message()));
      return false;
    }
    out = static_cast<T>(*std::move(parsed));
    return true;
  }

  // As Read, for each item of a list.
  template <typename T, typename Parser>
  void ReadList(std::vector<T>& out, const Parser& parse) const {
    for (const Field& item : Items()) {
      if (T value{}; item.Read(value, parse)) out.push_back(std::move(value));
    }
  }

  // The entries of a mapping whose keys are names that the user chose.
  std::map<std::string, Field> Named() const;

  // The field for `key` when the mapping lacks it.
  Field Absent(std::string_view key) const;

 private:
  friend class Section;

  struct Entry;

  Field(std::shared_ptr<const YamlNode> node, int line, std::string path, Mistakes* mistakes)
      : node_(std::move(node)), line_(line), path_(std::move(path)), mistakes_(mistakes) {}

  // Whether there is a value of this kind. Nothing after a key counts as an empty list or mapping.
  bool Expect(YamlNode::Kind kind) const;
  std::vector<Field> Items() const;
  // The entries of a mapping, by what `identity` makes of their keys.
  std::map<std::string, Entry> Entries(std::string (*identity)(std::string_view)) const;

  std::shared_ptr<const YamlNode> node_;
  int line_;
  std::string path_;
  Mistakes* mistakes_;
};

struct Field::Entry {
  std::string key;  // As typed.
  Field field;
};

// A mapping with fixed keys, which may be spelled in snake, camel or kebab case.
class Section {
 public:
  // Advice on an unknown key, given in folded spelling; empty if there is none.
  using Hint = std::function<std::string(std::string_view key)>;

  explicit Section(Field field);

  // Also makes `key` known.
  Field operator[](std::string_view key);

  // As above, but it is a mistake if the key is missing.
  Field Required(std::string_view key);

  // Call this last: it refuses every key that was not asked for.
  void RefuseOtherKeys(const Hint& hint = nullptr) const;

 private:
  Field field_;
  std::map<std::string, Field::Entry> unread_;
  std::vector<std::string> known_;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SYNTAX_FIELD_H_
