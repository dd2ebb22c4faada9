# Throwaway servers on loopback, for .ci/run to source. Each start_* function records the
# server's address and adds the command that stops it to STOP_COMMANDS.

# Keep the servers' data and the tests' temporary files in memory, if it has 4 GB to spare.
if (($(df --output=avail /dev/shm | tail -n 1) > 4000000)); then
    SERVICES_DIR=$(mktemp -d -p /dev/shm)
else
    SERVICES_DIR=$(mktemp -d)
fi
chmod 755 "$SERVICES_DIR"
# Programs stay out of it, because /dev/shm is often mounted noexec.
PROGRAMS_DIR=$(mktemp -d)
export TMPDIR=$SERVICES_DIR
STOP_COMMANDS=()

stop_services() {
    local command
    for command in "${STOP_COMMANDS[@]}"; do
        eval "$command" || true
    done
    rm -rf "$SERVICES_DIR" "$PROGRAMS_DIR"
}
trap stop_services EXIT

install_packages() {
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
    fi
}

# from_conda_forge NAME PACKAGE=VERSION installs a program in $PROGRAMS_DIR/NAME.
from_conda_forge() {
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is missing, and is needed to fetch $2." >&2
        return 1
    fi
    micromamba create --yes --quiet --prefix "$PROGRAMS_DIR/$1" -c conda-forge "$2"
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
        from_conda_forge "$name" "python=$1"
        found=("$PROGRAMS_DIR/$name/bin/$name")
    fi
    mkdir -p "$PROGRAMS_DIR/bin"
    ln -s "${found[0]}" "$PROGRAMS_DIR/bin/$name"
    export PATH="$PROGRAMS_DIR/bin:$PATH"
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
        -o "-h 127.0.0.1 -p $port -k $data -c fsync=off -c full_page_writes=off -c max_connections=300"
    POSTGRES_URL="postgres://postgres@127.0.0.1:$port"
}

# Print the URL of a new database. Test databases are named after it, so suites do not collide.
new_postgres_database() {
    psql --quiet "$POSTGRES_URL/postgres" --command "CREATE DATABASE $1"
    echo "$POSTGRES_URL/$1"
}

start_mariadb() {
    local data="$SERVICES_DIR/mariadb" port
    port=$(free_port)
    mariadb-install-db --no-defaults --datadir="$data" --user=root \
        --auth-root-authentication-method=normal >/dev/null
    mariadbd --no-defaults --datadir="$data" --user=root --socket="$data/socket" \
        --bind-address=127.0.0.1 --port="$port" --character-set-server=utf8mb4 \
        --innodb-flush-log-at-trx-commit=0 --skip-innodb-doublewrite &>"$data/log" &
    STOP_COMMANDS+=("kill -KILL $!")
    mariadb-admin --no-defaults --socket="$data/socket" --user=root --wait=12 --silent ping
    MARIADB_URL="mysql://root@127.0.0.1:$port/mysql"
}

# Debian has no MySQL. The driver is built against MariaDB's library, which talks to both.
start_mysql() {
    local bin="$PROGRAMS_DIR/mysql/bin" data="$SERVICES_DIR/mysql" port
    from_conda_forge mysql mysql-server=8.4
    port=$(free_port)
    "$bin/mysqld" --no-defaults --initialize-insecure --datadir="$data" --user=root \
        --log-error="$SERVICES_DIR/mysql.log"
    "$bin/mysqld" --no-defaults --datadir="$data" --user=root --socket="$data/socket" \
        --bind-address=127.0.0.1 --port="$port" --mysqlx=OFF --skip-log-bin --performance-schema=OFF \
        --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=OFF &>"$data/log" &
    STOP_COMMANDS+=("kill -KILL $!")
    mariadb-admin --no-defaults --socket="$data/socket" --user=root --skip-ssl --wait=12 --silent ping
    MYSQL_URL="mysql://root@127.0.0.1:$port/mysql"
}
