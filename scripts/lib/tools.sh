# shellcheck shell=bash
# Programs that the tests use and Debian 12 lacks or has only in an old version.

# install_npm_packages SOURCE DIRECTORY: puts those that SOURCE lists there, unless they are up to date.
install_npm_packages() {
  if cmp --silent "$1/package-lock.json" "$2/installed.json"; then return 0; fi
  command -v npm >/dev/null || require_packages npm
  mkdir -p "$2"
  cp "$1"/{package.json,package-lock.json} "$2"
  (cd "$2" && npm ci --ignore-scripts --no-audit --no-fund >&2)
  cp "$1/package-lock.json" "$2/installed.json"
}

install_oidc_provider() {
  install_npm_packages "$ROOT/tests/integration/oidc/provider" "$ROOT/build/oidc-provider"
}

install_cache_tests() {
  install_npm_packages "$ROOT/tests/integration/cache/suite" "$ROOT/build/http-cache-tests"
}

# install_deployment_tools DIRECTORY: puts kubectl and docker-compose in DIRECTORY/bin, if one is
# missing and micromamba is at hand. Never fails: a test that lacks its program skips.
install_deployment_tools() {
  local path=$1/bin:$PATH
  if PATH=$path command -v kubectl >/dev/null && PATH=$path command -v docker-compose >/dev/null; then
    return 0
  fi
  command -v micromamba >/dev/null || return 0

  echo "Installing kubectl and docker-compose from conda-forge into $1" >&2
  timeout 300 micromamba create --yes --quiet --prefix "$1" --channel conda-forge \
    kubernetes-client docker-compose >&2 ||
    echo "That failed, so the tests that need them will be skipped." >&2
}
