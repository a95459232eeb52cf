# shellcheck shell=bash
# Shared by the scripts: installing what is missing, and building. All of it speaks on stderr.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=$(getconf _NPROCESSORS_ONLN)
apt_packages=()
dnf_packages=()

has_command() {
    command -v "$1" >/dev/null
}

has_header() {
    echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1
}

has_pytest() {
    has_command pytest-3 || has_command pytest
}

# want APT_PACKAGE DNF_PACKAGE TEST...: notes the package, unless the test succeeds.
want() {
    "${@:3}" || { apt_packages+=("$1") && dnf_packages+=("$2"); }
}

want_build_tools() {
    want gcc gcc has_command "${CC:-cc}"
    want libc6-dev glibc-devel has_header stdio.h
    want make make has_command make
    want cmake cmake has_command cmake
    want libjansson-dev jansson-devel has_header jansson.h
}

install_wanted() {
    ((${#apt_packages[@]})) || return 0
    local as_root=(env)
    ((EUID == 0)) || as_root=(sudo env)
    if has_command apt-get; then
        echo "Installing with apt: ${apt_packages[*]}"
        "${as_root[@]}" apt-get update -qq || true # One dead source must not stop the rest.
        "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${apt_packages[@]}"
    elif has_command dnf; then
        echo "Installing with dnf: ${dnf_packages[*]}"
        "${as_root[@]}" dnf install -y -q "${dnf_packages[@]}"
    else
        echo "Neither apt nor dnf is here. Please install: ${apt_packages[*]}"
        return 1
    fi
} >&2

# build FOLDER CMAKE_OPTION...: silent unless it fails.
build() {
    local log
    [[ -f $1/CMakeCache.txt ]] || echo "Building in $1"
    log=$(cmake -S "$repo" -B "$1" "${@:2}" 2>&1 && cmake --build "$1" --parallel "$jobs" 2>&1) ||
        { echo "$log" && return 1; }
} >&2
