"""The typed client and the daemon's operations agree."""

import inspect
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from nezuban.control.client import DaemonClient
from nezuban.daemon.operations import Operations
from nezuban.errors import RefusedError


def methods(owner):
    functions = inspect.getmembers(owner, inspect.isfunction)
    return {name: function for name, function in functions if not name.startswith("_")}


def parameters(function):
    _self, *others = inspect.signature(function).parameters.values()
    return [(each.name, each.kind, each.default) for each in others]


def refuse_one_request(listener):
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as stream:
        request = json.loads(stream.readline())
        connection.sendall(b'{"error": "not now", "status": 3}\n')
    return request


def test_the_client_has_a_method_for_each_operation_with_the_same_parameters():
    offered = {name: parameters(each) for name, each in methods(Operations).items()}

    assert {name: parameters(each) for name, each in methods(DaemonClient).items()} == offered


@pytest.mark.parametrize("operation", methods(DaemonClient))
def test_a_method_sends_its_own_name_and_every_argument_and_raises_the_refusal(site, operation):
    method = getattr(DaemonClient(site.home), operation)
    arguments = {name: f"the {name}" for name in inspect.signature(method).parameters}
    site.home.create()
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
        listener.bind(str(site.home.control_socket))
        listener.listen()
        listener.settimeout(30)
        request = pool.submit(refuse_one_request, listener)

        with pytest.raises(RefusedError, match="not now"):
            method(**arguments)

    assert request.result() == {"operation": operation, "arguments": arguments}
