# Throwaway servers on loopback, for .ci/run to source. Each start_* function exports the
# server's address and adds the command that stops it to STOP_COMMANDS.

SERVICES_DIR=$(mktemp -d)
chmod 755 "$SERVICES_DIR"
STOP_COMMANDS=()

stop_services() {
    local command
    for command in "${STOP_COMMANDS[@]}"; do
        eval "$command" || true
    done
    rm -rf "$SERVICES_DIR"
}
trap stop_services EXIT

install_packages() {
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
    fi
}

# Put this version on PATH, from pyenv or else from conda-forge. "python3" stays what it was.
provide_python() {
    local name="python$1" found
    # Run it, because a pyenv shim is on PATH even when its version is not selected.
    if "$name" --version &>/dev/null; then
        return
    fi
    found=("${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/"$name")
    if [[ ! -x ${found[0]} ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "Python $1 is missing. Install it, or micromamba to have it fetched." >&2
            return 1
        fi
        micromamba create --yes --quiet --prefix "$SERVICES_DIR/$name" -c conda-forge "python=$1"
        found=("$SERVICES_DIR/$name/bin/$name")
    fi
    mkdir -p "$SERVICES_DIR/bin"
    ln -s "${found[0]}" "$SERVICES_DIR/bin/$name"
    export PATH="$SERVICES_DIR/bin:$PATH"
}

free_port() {
    python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# PostgreSQL refuses to run as root.
as_postgres() {
    (cd / && runuser -u postgres -- "$@")
}

start_postgres() {
    local bin data="$SERVICES_DIR/postgres" port
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    port=$(free_port)
    install -d -o postgres "$data"
    as_postgres "$bin/initdb" -D "$data" --auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync >/dev/null
    STOP_COMMANDS+=("as_postgres '$bin/pg_ctl' stop -D '$data' --mode=immediate --silent")
    as_postgres "$bin/pg_ctl" start -D "$data" --wait --silent --log="$data/log" \
        -o "-h 127.0.0.1 -p $port -k $data -c fsync=off"
    export POSTGRES_URL="postgres://postgres@127.0.0.1:$port/postgres"
}

start_mariadb() {
    local data="$SERVICES_DIR/mariadb" port
    port=$(free_port)
    mariadb-install-db --no-defaults --datadir="$data" --user=root \
        --auth-root-authentication-method=normal >/dev/null
    mariadbd --no-defaults --datadir="$data" --user=root --socket="$data/socket" \
        --bind-address=127.0.0.1 --port="$port" --character-set-server=utf8mb4 \
        --innodb-flush-log-at-trx-commit=0 &>"$data/log" &
    STOP_COMMANDS+=("kill -KILL $!")
    mariadb-admin --no-defaults --socket="$data/socket" --user=root --wait=12 --silent ping
    export MARIADB_URL="mysql://root@127.0.0.1:$port/mysql"
}
