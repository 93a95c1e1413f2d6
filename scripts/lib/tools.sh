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

# install_from_conda_forge DIRECTORY PROGRAM PACKAGE...: puts the packages in DIRECTORY, unless it
# has the program. Never fails, even without micromamba: a test that lacks its program skips.
install_from_conda_forge() {
  if [[ -x $1/bin/$2 ]] || ! command -v micromamba >/dev/null; then return 0; fi
  echo "Installing ${*:3} from conda-forge into $1" >&2
  timeout 600 micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:3}" >&2 ||
    echo "That failed, so the tests that need them will be skipped." >&2
}

install_compose() {
  command -v docker-compose >/dev/null ||
    install_from_conda_forge "$ROOT/build/compose" docker-compose docker-compose
}

install_kubernetes() {
  install_from_conda_forge "$ROOT/build/kubernetes" kube-apiserver \
    kubernetes-server=1.34 kubernetes-client=1.34 etcd
}
