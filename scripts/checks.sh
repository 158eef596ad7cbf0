# shellcheck shell=bash
# What scripts/test and scripts/lint share. Source it; it enters the checkout.

# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# Runs an installation. The two scripts may run side by side, but neither apt nor pip may.
in_turn() {
    mkdir -p build
    {
        flock 9
        "$@" 9>&- # or a service that apt starts would keep the lock
    } 9>build/install.lock
}

failed=()

# check NAME COMMAND...
# Goes on after a failure, so that one run shows them all.
check() {
    "${@:2}" || failed+=("$1")
}

# conclude MESSAGE
conclude() {
    if ((${#failed[@]} > 0)); then
        printf 'FAILED: %s\n' "${failed[@]}" >&2
        exit 1
    fi
    echo "$1"
}
