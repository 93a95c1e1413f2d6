# shellcheck shell=bash
# The Debian packages that the project needs, and how the missing ones are installed.

declare -rA PACKAGES=(
  [gateway]="g++ cmake ninja-build pkg-config libevent-dev libtomlplusplus-dev
             libre2-dev libc-ares-dev libssl-dev libnghttp2-dev libcli11-dev libfmt-dev
             nlohmann-json3-dev libyaml-cpp-dev libzstd-dev libbrotli-dev zlib1g-dev libhiredis-dev
             liburiparser-dev libdeflate-dev libisal-dev libaprutil1-dev libsimdjson-dev
             liblua5.4-dev media-types"
  # Debian 12 has promtool only in prometheus.
  [tests]="libgtest-dev libgmock-dev curl wrk apache2-utils redis-server prometheus ccache mold openssl
           git dpkg-dev file systemd man-db groff-base fish python3-jsonschema python3-yaml zstd
           nghttp2-client nghttp2-server python3 python3-grpcio python3-h2
           python3-jwt python3-cryptography chromium nodejs node-express nginx pebble lua5.4
           iproute2"
  # llvm has the symbolizer, without which a report has no names.
  [asan]="clang-22 libclang-rt-22-dev llvm-22 ccache"
  [fuzz]="clang-16 libclang-rt-16-dev llvm ccache"
  [coverage]="gcovr"
  [package]="dpkg-dev file"
  # clang-tidy before 22 also searches the libraries' headers, which takes four times as long.
  [lint]="git python3 clang-format-14 clang-tidy-22 shellcheck flake8 mypy eslint node-typescript
          lua-check"
  [bench]="python3 nginx haproxy caddy nodejs node-express wrk apache2-utils nghttp2-client openssl
           nghttp2-server libbenchmark-dev redis-server python3-cryptography libnginx-mod-http-lua
           lua-cjson varnish iproute2 python3-yaml"
  # Only where there is no npm: a Node from elsewhere brings its own, and conflicts with this one.
  [npm]="npm"
)

# require_packages PURPOSE...: installs what is missing from those lists.
require_packages() {
  local purpose package wanted=() missing=()
  for purpose in "$@"; do
    for package in ${PACKAGES[$purpose]}; do wanted+=("$package"); done
  done

  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt. It needs its own versions of: ${wanted[*]}" >&2
    return
  fi

  for package in "${wanted[@]}"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing missing packages: ${missing[*]}" >&2
  local install=("$(dirname "${BASH_SOURCE[0]}")/install-packages" "${missing[@]}")
  if ((EUID == 0)); then
    "${install[@]}" >&2
  elif command -v sudo >/dev/null; then
    sudo "${install[@]}" >&2
  else
    echo "That needs root, and there is no sudo. As root, run: ${install[*]}" >&2
    return 1
  fi
}

is_installed() {
  # One line for each architecture that dpkg knows the package in.
  grep -qx installed <<<"$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null)"
}

# when_apt_is_free COMMAND...: runs a command that uses apt, again and again while another program,
# such as the daily update, holds a lock that it needs. It gives up after half an hour. apt's own
# DPkg::Lock::Timeout covers neither the package lists nor the downloads.
when_apt_is_free() {
  local errors status has_said=false deadline=$((SECONDS + 1800))
  while true; do
    status=0
    { errors=$(LC_ALL=C "$@" 2>&1 >&3) || status=$?; } 3>&1
    if ((status == 0 || SECONDS > deadline)) || [[ $errors != *"Could not get lock"* ]]; then break; fi
    $has_said || echo "Waiting for another program to finish with apt." >&2
    has_said=true
    sleep 2
  done
  [[ -z $errors ]] || echo "$errors" >&2
  return "$status"
}
