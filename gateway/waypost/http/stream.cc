#include "waypost/http/stream.h"

namespace waypost::http {

Headers copy_of(const Headers& fields, Arena& arena) {
  Headers copy;
  for (const Field& field : fields)
    copy.add({arena.copy(field.name), arena.copy(field.value), field.id});
  return copy;
}

RequestHead copy_of(const RequestHead& head, Arena& arena) {
  RequestHead copy = head;
  for (std::string_view* text :
       {&copy.method_name, &copy.target, &copy.authority, &copy.host, &copy.upgrade_protocols})
    *text = arena.copy(*text);
  copy.headers = copy_of(head.headers, arena);
  return copy;
}

const Headers& no_trailers() {
  static constinit const Headers kNone;
  return kNone;
}

}  // namespace waypost::http
