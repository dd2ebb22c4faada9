# Commands side by side, for .ci/run to source after services.sh. Each job's output goes to a log
# of its own, and a job that fails does not stop the others.

# A suite has two workers, which often wait.
MAX_JOBS=${CI_JOBS:-2}
LOGS=build/ci
declare -A RUNNING=() STARTED=() # A job's name and its start, by process id.
RESULTS=()
FAILED=()

rm -rf "$LOGS"
mkdir -p "$LOGS"

stop_jobs() {
    local pid
    for pid in "${!RUNNING[@]}"; do
        kill -INT -- "-$pid"
    done
}
STOP_COMMANDS+=(stop_jobs)

minutes() { printf '%d:%02d' $(($1 / 60)) $(($1 % 60)); }

# start_job NAME COMMAND... waits for a free place, and runs the command in the background.
start_job() {
    while ((${#RUNNING[@]} >= MAX_JOBS)); do wait_for_a_job; done
    echo "[$(minutes $SECONDS)] $1 started, with its log in $LOGS/$1.log"
    set -m # A process group of its own lets stop_jobs reach its children.
    "${@:2}" </dev/null &>"$LOGS/$1.log" &
    set +m
    RUNNING[$!]=$1
    STARTED[$!]=$SECONDS
}

wait_for_a_job() {
    local pid outcome=passed
    # "wait -n" would overlook a job that had ended before it was called.
    while sleep 0.2; do
        for pid in "${!RUNNING[@]}"; do
            kill -0 "$pid" 2>/dev/null || break 2
        done
    done
    local name=${RUNNING[$pid]} took
    took=$(minutes $((SECONDS - STARTED[$pid])))
    unset "RUNNING[$pid]"
    wait "$pid" || outcome=FAILED
    RESULTS+=("$(printf '%-26s %s %6s' "$name" $outcome "$took")")
    echo "[$(minutes $SECONDS)] $name $outcome in $took"
    if [[ $outcome == FAILED ]]; then
        FAILED+=("$name")
        cat "$LOGS/$name.log"
    else
        grep -E '^=+ .* in [0-9.]+s' "$LOGS/$name.log" || true # pytest's totals
    fi
}

wait_for_jobs() {
    while ((${#RUNNING[@]})); do wait_for_a_job; done
}

# Print each job's outcome and time, and fail if any job did.
report_jobs() {
    local name
    printf '%s\n' "" "${RESULTS[@]}" "" "In all: $(minutes $SECONDS)"
    for name in "${FAILED[@]}"; do
        echo "See $LOGS/$name.log"
        grep -E '^(FAILED|ERROR) ' "$LOGS/$name.log" || true
    done
    ((${#FAILED[@]} == 0))
}
