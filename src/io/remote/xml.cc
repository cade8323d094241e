#include "io/remote/xml.h"

#include <expat.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "io/remote/http.h"

namespace wimble::remote {
namespace {

constexpr size_t kDeepestXml = 16;

struct XmlBuilder {
  XML_Parser parser;
  std::vector<XmlElement> open{1};  // The first stands for the document.
  bool failed = false;

  // No exception may pass through Expat.
  template <class Step>
  static void Apply(void* context, const Step& step) noexcept {
    XmlBuilder& self = *static_cast<XmlBuilder*>(context);
    try {
      if (!self.failed) step(self.open);
      self.failed |= self.open.size() > kDeepestXml;
    } catch (const std::bad_alloc&) {
      self.failed = true;
    }
    if (self.failed) XML_StopParser(self.parser, /*resumable=*/XML_FALSE);
  }
};

}  // namespace

std::string_view XmlElement::TextOf(std::string_view child) const {
  const auto found = std::ranges::find(children, child, &XmlElement::name);
  return found == children.end() ? std::string_view() : found->text;
}

std::optional<XmlElement> ParseXml(std::string_view text) {
  text = TrimSpaces(text);  // S3 sends spaces to keep a slow reply alive.
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  if (!parser || text.size() > INT_MAX) return std::nullopt;
  XmlBuilder builder{parser.get()};
  XML_SetUserData(parser.get(), &builder);
  XML_SetElementHandler(
      parser.get(),
      [](void* self, const char* name, const char** /*attributes*/) {
        XmlBuilder::Apply(self, [&](auto& open) { open.push_back({name}); });
      },
      [](void* self, const char* /*name*/) {
        XmlBuilder::Apply(self, [](auto& open) {
          open[open.size() - 2].children.push_back(std::move(open.back()));
          open.pop_back();
        });
      });
  XML_SetCharacterDataHandler(parser.get(), [](void* self, const char* letters, int size) {
    XmlBuilder::Apply(self, [&](auto& open) { open.back().text.append(letters, size); });
  });
  const auto size = static_cast<int>(text.size());
  if (XML_Parse(parser.get(), text.data(), size, /*isFinal=*/1) != XML_STATUS_OK) return {};
  return std::move(builder.open[0].children[0]);
}

std::string EscapeXml(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : std::string(1, letter);
  }
  return escaped;
}

}  // namespace wimble::remote
