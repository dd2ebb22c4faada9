"""Ports for the servers that tests start, which nothing else takes in the meantime."""

import atexit
import random
import socket
from collections import deque

# Below those that the system hands out, to outgoing connections and to servers that ask for any.
_PORTS = range(20_000, 32_000)
_KEPT = 100
_reservations = deque()


def free_port():
    """Return a TCP port. Holding the UDP port of the same number keeps other test runs off it."""
    while True:
        address = ("127.0.0.1", random.SystemRandom().choice(_PORTS))
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        atexit.register(reservation.close)
        try:
            reservation.bind(address)
            socket.create_server(address).close()
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        if len(_reservations) > _KEPT:
            _reservations.popleft().close()
        return address[1]
