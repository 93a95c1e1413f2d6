#include "plugins/basic_auth/basic_auth.h"

#include <apr_base64.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "plugins/basic_auth/hash_queue.h"
#include "plugins/basic_auth/users.h"

#include "waypost/base/text.h"
#include "waypost/config/keys.h"
#include "waypost/http/syntax.h"

namespace waypost::plugins {
namespace basic_auth {
namespace {

using plugin::Context;
using plugin::Next;

constexpr Duration kMemory = std::chrono::minutes(1);
// `htpasswd` takes none longer, and the time of some hashes grows with the length.
constexpr size_t kLongestPassword = 255;

struct Settings {
  Users users;
  std::string realm = "Restricted";
  bool forward = false;
};

Users read_users(const config::Value& value) {
  const std::optional<std::string> text = value.secret_file_contents();
  if (!text) return {};
  Result<Users> users = parse_users(*text);
  if (!users) {
    value.error(R"(cannot use this "users_file": )" + users.error().message);
    return {};
  }
  if (users->empty()) value.warning("this file has no users, so nobody can sign in");
  return std::move(*users);
}

Result<std::string> check_realm(std::string_view realm) {
  if (http::is_field_value(realm)) return std::string(realm);
  return Error{"a realm cannot hold a control character"};
}

const config::Keys<Settings>& settings_keys() {
  namespace takes = config::takes;
  static const config::Keys<Settings> keys({
      {"users_file",
       &Settings::users,
       takes::path().read_by(read_users).compared_as_written(),
       "A file that `htpasswd` has written, with bcrypt, MD5 or SHA hashes. It is watched for "
       "changes.",
       {.is_required = true}},
      {"realm", &Settings::realm, takes::parsed(check_realm),
       "The name of what is protected, which tells a browser which password to send."},
      {"forward", &Settings::forward, takes::boolean(),
       "Whether the upstream gets the `Authorization` header, and with it the password."},
  });
  return keys;
}

// "user:password", or nothing if the field has other credentials or malformed ones.
std::optional<std::string_view> decode_credentials(std::string_view field, Arena& arena) {
  static constexpr ByteSet kBase64([](char c) { return is_alnum(c) || is_one_of(c, "+/"); });
  if (!equals_ignoring_case(take_until(field, ' '), "Basic")) return std::nullopt;
  field = trim(field);
  const std::string_view digits = field.substr(0, kBase64.span(field));
  if (field.find_first_not_of('=', digits.size()) != std::string_view::npos) return std::nullopt;
  char* const text = arena.allocate(digits.size() + 1);
  const int size = apr_base64_decode(text, arena.join({digits, {"\0", 1}}).data());
  const std::string_view credentials(text, static_cast<size_t>(size));
  if (!http::is_field_value(credentials) || credentials.find(':') == std::string_view::npos)
    return std::nullopt;
  return credentials;
}

class BasicAuthPlugin final : public plugin::Plugin {
 public:
  BasicAuthPlugin(const Settings& settings, std::string_view salt, plugin::Services& services)
      : users_(settings.users), salt_(salt), services_(services) {
    for (const char c : settings.realm) challenge_.append(is_one_of(c, "\"\\") ? "\\" : "") += c;
    challenge_ = "Basic realm=\"" + challenge_ + '"';
  }

  Next on_request(Context& context) override {
    const http::Headers& headers = context.request().headers;
    // The upstream might read the one that was not checked.
    if (std::ranges::count(headers, http::FieldId::kAuthorization, &http::Field::id) > 1)
      return context.refuse(400, "The request has more than one Authorization header.");
    const std::optional<std::string_view> credentials = decode_credentials(
        headers.find(http::FieldId::kAuthorization).value_or(""), context.arena());
    if (!credentials) return challenge(context, "The request needs a user's name and password.");

    std::string_view password = *credentials;
    const auto user = users_.find(take_until(password, ':'));
    const LoginDigest digest = digest_of(*credentials, context.arena());
    if (user != users_.end() && recall(*user, digest)) return admit(context, *user);
    if (users_.empty() || password.size() > kLongestPassword || refused_[slot_of(digest)] == digest)
      return challenge(context, kWrongLogin);
    return check(context, user == users_.end() ? nullptr : &*user, password, digest);
  }

 private:
  using User = Users::value_type;

  struct Admission {
    LoginDigest digest;
    Instant expires_at;
  };

  static constexpr std::string_view kWrongLogin = "The user's name or password is wrong.";

  static size_t slot_of(const LoginDigest& digest) { return digest.front(); }

  LoginDigest digest_of(std::string_view credentials, Arena& arena) const {
    const std::string_view text = arena.join({salt_, credentials});
    LoginDigest digest;
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
    return digest;
  }

  // Each use renews it, or a flood from a user's own network would lock them out within a minute.
  bool recall(const User& user, const LoginDigest& digest) {
    const auto known = admitted_.find(&user);
    if (known == admitted_.end() || known->second.digest != digest ||
        services_.now() >= known->second.expires_at)
      return false;
    known->second.expires_at = services_.now() + kMemory;
    return true;
  }

  // `user` is null for an unknown one, who takes as long to refuse as any other.
  Next check(Context& context, const User* user, std::string_view password,
             const LoginDigest& digest) {
    const plugin::Resume resume = context.suspend();
    const auto waiter = std::make_shared<HashQueue::Waiter::element_type>([=, this](bool matches) {
      resume([=, this](Context& resumed) {
        return conclude(resumed, matches ? user : nullptr, digest);
      });
    });
    const std::string& hash = (user != nullptr ? *user : *users_.begin()).second;
    if (HashQueue::shared().add({digest, std::string(password), hash}, context.client_address(),
                                waiter)) {
      context.state() = waiter;
    } else {
      resume([](Context& resumed) {
        resumed.add_response_field("Retry-After", "1");
        return resumed.refuse(503, "Too many passwords are waiting to be checked.");
      });
    }
    return Next::kSuspended;
  }

  Next conclude(Context& context, const User* user, const LoginDigest& digest) {
    if (user == nullptr) {
      refused_[slot_of(digest)] = digest;
      return challenge(context, kWrongLogin);
    }
    admitted_.insert_or_assign(user, Admission{digest, services_.now() + kMemory});
    return admit(context, *user);
  }

  static Next admit(Context& context, const User& user) {
    context.set_consumer(user.first);
    return Next::kContinue;
  }

  Next challenge(Context& context, std::string_view detail) const {
    context.add_response_field("WWW-Authenticate", challenge_);
    return context.refuse(401, detail);
  }

  const Users& users_;
  std::string_view salt_;
  plugin::Services& services_;
  std::string challenge_;
  // Another file makes another plugin, which starts with neither.
  std::unordered_map<const User*, Admission> admitted_;
  // So that a client which keeps sending an old password costs one hash.
  std::array<LoginDigest, 256> refused_{};
};

class BasicAuthFactory final : public plugin::Factory {
 public:
  explicit BasicAuthFactory(Settings settings) : settings_(std::move(settings)), salt_(32, '\0') {
    if (RAND_bytes(reinterpret_cast<unsigned char*>(salt_.data()),
                   static_cast<int>(salt_.size())) != 1)
      throw std::runtime_error("the system gives no random numbers");
  }

  Traits traits() const override {
    Traits traits{.guards = true, .identifies = true};
    if (!settings_.forward) traits.withheld_fields = {"Authorization"};
    return traits;
  }

  std::unique_ptr<plugin::Plugin> create(plugin::Services& services) const override {
    return std::make_unique<BasicAuthPlugin>(settings_, salt_, services);
  }

 private:
  Settings settings_;
  std::string salt_;
};

}  // namespace
}  // namespace basic_auth

config::PluginType basic_auth_type() {
  return config::plugin_type<basic_auth::BasicAuthFactory>(
      "basic_auth", "Admits only requests that carry the name and password of a known user.",
      basic_auth::settings_keys());
}

}  // namespace waypost::plugins
