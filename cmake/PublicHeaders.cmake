# The headers that are installed, and that every later release must stay compatible with.

set(WAYPOST_MATCHER_HEADERS
    base/arena.h base/pinned.h base/result.h base/time.h
    http/headers.h
    routing/constraint.h routing/path_regex.h routing/pattern.h routing/request.h
    routing/request_path.h routing/router.h routing/rule.h routing/semver.h)

set(WAYPOST_PLUGIN_HEADERS ${WAYPOST_MATCHER_HEADERS}
    base/escape.h base/hash.h base/random.h base/text.h base/unique_fd.h
    net/address.h net/base64.h net/sip_hash.h net/url.h
    http/grpc.h http/hops.h http/message.h http/method.h http/syntax.h
    routing/claims.h routing/percent.h routing/query.h routing/template.h
    config/fingerprint.h config/keys.h config/keys/description.h config/keys/takes.h
    config/keys/value_type.h
    config/diagnostics.h config/plugin_type.h config/reader.h config/respond.h config/values.h
    config/redis_url.h config/wording.h
    plugin/body.h plugin/native.h plugin/plugin.h plugin/services.h)
