#include "waypost/nginx/syntax/parser.h"

#include <algorithm>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"

namespace waypost::nginx {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

class Parser {
 public:
  Parser(std::string_view text, std::shared_ptr<const std::string> file)
      : rest_(text), file_(std::move(file)) {}

  // `opener` is null for the file itself.
  std::vector<Directive> read_block(const Directive* opener, size_t depth) {
    if (depth > kMaxNesting)
      throw fault("blocks may be nested " + std::to_string(kMaxNesting) + " deep at most");
    std::vector<Directive> block;
    for (skip_spaces(); !rest_.empty() && rest_.front() != '}'; skip_spaces())
      block.push_back(read_directive(depth));
    if (opener == nullptr && !rest_.empty()) throw fault(R"(this "}" closes no block)");
    if (opener != nullptr && rest_.empty())
      throw Fault(opener->place,
                  "the block of " + config::quote(opener->name) + R"( has no closing "}")");
    if (opener != nullptr) take();
    return block;
  }

 private:
  Fault fault(const std::string& message) const { return {{file_, line_}, message}; }

  char take() {
    const char c = rest_.front();
    if (c == '\0') throw fault("the file has a NUL byte; save it as UTF-8, not UTF-16");
    rest_.remove_prefix(1);
    if (c == '\n' || (c == '\r' && !rest_.starts_with('\n'))) ++line_;
    return c;
  }

  bool is_at(std::string_view bytes) const {
    return !rest_.empty() && is_one_of(rest_.front(), bytes);
  }

  void skip_spaces() {
    while (is_at(kSpaces) || is_at("#")) {
      if (take() != '#') continue;
      while (!rest_.empty() && !is_at("\r\n")) take();
    }
  }

  Directive read_directive(size_t depth) {
    if (is_at(";{"))
      throw fault("expected a directive before " + config::quote(rest_.substr(0, 1)));
    Directive directive{.place = {file_, line_}};
    directive.name = read_word();
    for (skip_spaces(); !is_at(";{"); skip_spaces()) {
      if (rest_.empty() || is_at("}"))
        throw Fault(directive.place, config::quote(directive.name) + R"( does not end in ";")");
      directive.arguments.push_back(read_word());
    }
    directive.is_block = take() == '{';
    if (!directive.is_block) return directive;
    if (directive.name.find("_by_lua") != std::string::npos) {
      skip_script(directive);
    } else {
      directive.block = read_block(&directive, depth + 1);
    }
    return directive;
  }

  std::string read_word() {
    std::string word;
    if (is_at("\"'")) {
      const Place start{file_, line_};
      const char quote = take();
      while (!rest_.empty() && rest_.front() != quote) take_into(word);
      if (rest_.empty()) throw Fault(start, "this quote is never closed");
      take();
      if (!rest_.empty() && !is_at(kSpaces) && !is_at(";{)"))
        throw fault(R"(expected a space or ";" after the closing quote)");
      return word;
    }
    // A brace after a dollar begins a variable's name.
    while (!rest_.empty() && !is_at(kSpaces) && !is_at(";") && (!is_at("{") || word.ends_with('$')))
      take_into(word);
    return word;
  }

  void take_into(std::string& word) {
    const char c = take();
    if (c == '\r' && rest_.starts_with('\n')) return;
    if (c != '\\' || rest_.empty()) return word.push_back(c);
    const char escaped = take();
    constexpr std::string_view kWritten = "\"'\\trn";
    constexpr std::string_view kMeant = "\"'\\\t\r\n";
    if (const size_t known = kWritten.find(escaped); known != std::string_view::npos)
      return word.push_back(kMeant[known]);
    word.append({c, escaped});
  }

  // Lua has braces, strings and comments of its own.
  void skip_script(const Directive& opener) {
    const auto skip_past = [this](std::string_view end, bool has_escapes) {
      while (!rest_.empty() && !rest_.starts_with(end)) {
        if (take() == '\\' && has_escapes && !rest_.empty()) take();
      }
      for (size_t i = 0; i < end.size() && !rest_.empty(); ++i) take();
    };
    for (size_t depth = 1; depth > 0;) {
      if (rest_.empty()) throw Fault(opener.place, R"(this script has no closing "}")");
      if (rest_.starts_with("[[") || rest_.starts_with("--[[")) {
        skip_past("]]", false);
      } else if (rest_.starts_with("--")) {
        skip_past("\n", false);
      } else if (const char c = take(); is_one_of(c, "\"'")) {
        skip_past({&c, 1}, true);
      } else if (is_one_of(c, "{}")) {
        c == '{' ? ++depth : --depth;
      }
    }
  }

  std::string_view rest_;
  std::shared_ptr<const std::string> file_;
  size_t line_ = 1;
};

}  // namespace

std::vector<Directive> parse_directives(std::string_view text,
                                        const std::shared_ptr<const std::string>& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return Parser(text, file).read_block(nullptr, 0);
}

}  // namespace waypost::nginx
