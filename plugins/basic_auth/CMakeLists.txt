find_package(OpenSSL 3 REQUIRED)
# Its pkg-config file also names LDAP's libraries, which only its modules need.
pkg_check_modules(apr_util REQUIRED apr-util-1)
find_library(apr_util_library aprutil-1 HINTS ${apr_util_LIBRARY_DIRS} REQUIRED)

waypost_plugin(basic_auth OpenSSL::Crypto "${apr_util_library}")
target_include_directories(waypost_plugin_basic_auth SYSTEM PRIVATE ${apr_util_INCLUDE_DIRS})
