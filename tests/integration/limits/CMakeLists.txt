pkg_check_modules(hpack REQUIRED IMPORTED_TARGET libnghttp2)

waypost_test(limits LABEL integration LIBRARIES waypost_test_support PkgConfig::hpack)
target_sources(limits_test PRIVATE ../http2/frames.cc ../http2/http2_connection.cc ../http2/peer.cc)
