import os
import pty
import select

from nezuban_supervisor.tmux.attaching import ring_on_attach
from nezuban_supervisor.tmux.server import TmuxServer
from tests.support.site import DEADLINE, Site


def test_attaching_rings_a_fifo_whatever_its_path_holds(tmp_path):
    site, fifo = Site(tmp_path), tmp_path / "it's $HOME #1; 寝ず番"
    os.mkfifo(fifo)
    bell = os.open(fifo, os.O_RDWR)
    screen, terminal = pty.openpty()
    site.home.tmux_socket.parent.mkdir(exist_ok=True)
    server = TmuxServer(site.home.tmux_socket, os.devnull, site.env)
    try:
        site.spawn(server.command_line("-f", os.devnull, "new-session", "-d", "cat")).wait()
        ring_on_attach(server, "%0", fifo)
        env = site.env | {"TERM": "xterm"}
        site.spawn(server.command_line("attach"), stdin=terminal, stdout=terminal, env=env)

        assert select.select([bell], [], [], DEADLINE)[0]
    finally:
        site.close()
        for descriptor in (bell, screen, terminal):
            os.close(descriptor)
