#include "waypost/kubernetes/api/client.h"

#include <algorithm>
#include <utility>

#include "waypost/base/log/log.h"
#include "waypost/base/one_line.h"
#include "waypost/config/source/read_file.h"
#include "waypost/http/syntax.h"
#include "waypost/kubernetes/api/json.h"

namespace waypost::kubernetes {
namespace {

constexpr Duration kWarningInterval = std::chrono::minutes(1);
constexpr Duration kIdleConnectionTime = std::chrono::seconds(30);
constexpr Duration kLongestBackoff = std::chrono::seconds(4);
constexpr uint64_t kLongestRetryAfterSeconds = 60;
// Of a page, or of an event. The server keeps no object over a few MiB.
constexpr size_t kLongestBody = size_t{256} << 20U;

}  // namespace

Client::Client(net::EventLoop& loop, std::string kubeconfig, Access access)
    : loop_(loop),
      kubeconfig_(std::move(kubeconfig)),
      access_(std::move(access)),
      resolver_(loop),
      pools_(loop) {}

void Client::warn(const std::string& message) {
  const Instant now = loop_.now();
  std::erase_if(warned_at_,
                [now](const auto& each) { return now - each.second >= kWarningInterval; });
  if (warned_at_.emplace(message, now).second) log_warning("kubernetes: " + on_one_line(message));
}

void Client::find_server() {
  if (std::exchange(is_resolving_, true)) return;
  if (failures_ > 0) {
    if (Result<Access> access = read_access(kubeconfig_)) {
      access_ = std::move(*access);
    } else {
      warn(access.error().message);
    }
  }
  if (const auto address = net::IpAddress::parse(access_.host)) return on_resolved({{*address}});
  resolver_.resolve(access_.host, [this](const net::Resolution& found) { on_resolved(found); });
}

void Client::on_resolved(const net::Resolution& resolution) {
  if (!std::exchange(is_resolving_, false)) return;
  if (resolution.ok()) {
    const net::IpAddress& address = resolution.addresses[failures_ % resolution.addresses.size()];
    endpoint_ = std::make_shared<const upstream::Endpoint>(upstream::Endpoint{
        {{address, access_.port},
         access_.tls ? std::make_shared<const net::TlsClient>(*access_.tls) : nullptr}});
  }
  while (ApiCall* call = waiting_.pop_front())
    resolution.ok() ? call->open() : call->fail(resolution.error);
}

void Client::distrust(const upstream::Endpoint* endpoint) {
  if (endpoint != endpoint_.get()) return;
  endpoint_.reset();
  ++failures_;
}

std::string Client::token() {
  if (access_.token_file.empty()) return access_.token;
  if (const Result<std::string> text = config::read_file(access_.token_file)) {
    access_.token = text->substr(0, text->find_last_not_of(" \t\r\n") + 1);
  } else {
    warn("cannot read " + access_.token_file + ": " + text.error().message);
  }
  return access_.token;
}

std::string ApiCall::Reply::summary() const {
  return std::to_string(status) + ' ' + text_at(parse_json(body), "message");
}

ApiCall::ApiCall(Client& client)
    : client_(client), timer_(client.loop(), bind<&ApiCall::on_timeout>(this)) {}

void ApiCall::send(Request request, OnReply on_reply, OnLine on_line) {
  cancel();
  request_ = std::move(request);
  on_reply_ = std::move(on_reply);
  on_line_ = std::move(on_line);
  reply_ = {};
  timer_.expire_at(client_.loop().update_now() + request_.patience);
  if (client_.endpoint_) return open();
  client_.waiting_.push_back(*this);
  client_.find_server();
}

void ApiCall::open() {
  endpoint_ = client_.endpoint_;
  const std::string token = client_.token();
  if (!http::is_field_value(token)) return fail("the token has a control character");
  const std::string authorization = "Bearer " + token;
  const std::string target = client_.access_.path_prefix + request_.target;
  http::RequestHead head;
  head.method = http::method_from_name(request_.method);
  head.method_name = request_.method;
  head.target = target;
  head.authority = client_.access_.authority;
  head.headers.add("Accept", "application/json");
  head.headers.add("User-Agent", "waypost/" WAYPOST_VERSION);
  if (!token.empty()) head.headers.add("Authorization", authorization);
  if (!request_.body.empty()) {
    head.has_body = true;
    head.content_length = request_.body.size();
    head.headers.add("Content-Type", head.method == http::Method::kPatch
                                         ? "application/merge-patch+json"
                                         : "application/json");
  }
  stream_ = &client_.pools_.pool_for(endpoint_).open_stream(*this, upstream::Reuse::kIfIdle,
                                                            kIdleConnectionTime);
  stream_->send_head(head);
  if (head.has_body) stream_->send_data(request_.body);
  stream_->send_end(http::no_trailers());
}

void ApiCall::on_response(http::ResponseHead& head) {
  reply_.status = head.status;
  const uint64_t seconds = parse_decimal(head.headers.find("Retry-After").value_or("")).value_or(0);
  reply_.retry_after = std::chrono::seconds(std::min(seconds, kLongestRetryAfterSeconds));
  if (head.status == 401) client_.distrust(endpoint_.get());
  if (!std::exchange(client_.is_reachable_, true))
    log_info("kubernetes: the API server answers again");
}

void ApiCall::on_data(std::string_view data) {
  timer_.expire_after(request_.patience);
  std::string& body = reply_.body;
  for (size_t end = 0;
       on_line_ && reply_.is_success() && (end = data.find('\n')) != std::string_view::npos;) {
    const std::string line = std::exchange(body, {}).append(data.substr(0, end));
    data.remove_prefix(end + 1);
    on_line_(line);
    if (stream_ == nullptr) return;
  }
  body.append(data);
  if (body.size() > kLongestBody) fail("an answer is too long");
}

void ApiCall::on_failure(const http::Failure& failure) {
  if (!failure.connection_was_stale) return fail(http::summary_of(failure));
  reply_ = {};
  finish();
}

void ApiCall::fail(const std::string& cause) {
  client_.is_reachable_ = false;
  client_.warn("the API server at " + client_.access_.authority +
               " is out of reach, and any last state serves on: " + cause);
  client_.distrust(endpoint_.get());
  reply_ = {};
  finish();
}

void ApiCall::finish() {
  OnReply on_reply = std::move(on_reply_);
  cancel();
  on_reply_ = std::move(on_reply);
  client_.loop().at_end_of_pass(deliver_task_);
}

void ApiCall::deliver() { std::exchange(on_reply_, nullptr)(std::exchange(reply_, {})); }

void ApiCall::cancel() {
  unlink();
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->close();
  endpoint_.reset();
  timer_.cancel();
  deliver_task_.unlink();
  on_reply_ = nullptr;
}

Duration Backoff::next(const ApiCall::Reply& reply, Random& random) {
  const Duration wait = std::exchange(wait_, std::min(2 * wait_, kLongestBackoff));
  return std::max(wait / 2, reply.retry_after) +
         Duration(random.below(static_cast<uint64_t>(wait.count() / 2)));
}

}  // namespace waypost::kubernetes
