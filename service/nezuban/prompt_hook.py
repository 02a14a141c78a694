"""An agent's prompt hook: asks the daemon for the hints that go with a prompt.

    python -I -S prompt_hook.py SOCKET RESIDENT < EVENT

The agent waits for it, so it runs as a script and imports nothing that is written in Python.
`socket` and `json` alone would double its time. Whatever goes wrong, it prints nothing.
"""

import _socket
import sys

_PATIENCE = 2.0
_LONGEST_EVENT = 2 << 20
# The reply is `Reply` as msgspec writes it, and its result is what the agent takes.
_BEFORE, _AFTER = b'{"result":', b',"error":null,"status":0}\n'


def ask(address: str, name: str, event: bytes) -> bytes:
    request = b'{"operation":"hints","arguments":{"name":"%b","event":%b}}\n' % (
        name.encode(),  # letters, digits, - and _
        event.replace(b"\n", b" "),  # within a JSON string a newline is escaped
    )
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(_PATIENCE)
    connection.connect(address)
    connection.sendall(request)
    reply = b"".join(iter(lambda: connection.recv(1 << 16), b""))
    if reply.startswith(_BEFORE + b"{") and reply.endswith(_AFTER):
        return reply[len(_BEFORE) : -len(_AFTER)]
    return b""


def main() -> None:
    event = sys.stdin.buffer.read()  # all of it: an agent takes a broken pipe for a failed hook
    try:
        if len(event) <= _LONGEST_EVENT:
            sys.stdout.buffer.write(ask(sys.argv[1], sys.argv[2], event))
    except OSError:
        return


if __name__ == "__main__":
    main()
