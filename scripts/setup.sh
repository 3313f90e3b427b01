# shellcheck shell=bash
# The set-up that the scripts share. Source it from the top of the repository.

build_packages=(
  g++ cmake ninja-build python3
  libfmt-dev libhwy-dev libcli11-dev nlohmann-json3-dev libarchive-dev libpng-dev libjpeg-dev zlib1g-dev
  libeigen3-dev libnlopt-dev libutf8proc-dev
  doctest-dev librapidcheck-dev libopenblas-dev
)
[[ $(uname -m) != x86_64 ]] || build_packages+=(libxbyak-dev)

# The Python package's build can then take its objects from the release build's.
export CCACHE_BASEDIR=$PWD

cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# Installs those of the named Debian packages that are missing. Without apt, it can only name them.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Make sure that you have the equivalents of these Debian packages: $*" >&2
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Some packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Configures a preset to compile many files at once: quicker for a whole build, slower after a small edit.
configure_in_batches() {
  cmake --preset "$@" -DCMAKE_UNITY_BUILD=ON
}

# Builds a target into build/. If that is configured already, it keeps its generator and options.
build_release() {
  install_packages "${build_packages[@]}" ccache
  [[ -f build/build.ninja || -f build/Makefile ]] || configure_in_batches release
  cmake --build build --parallel "$cores" --target "$1"
}

# Builds all that a preset has and runs its tests. Further arguments go to ctest.
test_preset() {
  configure_in_batches "$1"
  cmake --build "build-$1" --parallel "$cores"
  ctest --parallel "$cores" --preset "$@"
}
