"""Coded errors: each has its words, and its code reaches the console from wherever it arose."""

import ast
import select
import string
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import structlog

from nezuban.console.refusals import tell
from nezuban.console.views import Views
from nezuban.console.words import load_words
from nezuban.control.client import DaemonClient
from nezuban.daemon.control import ControlSocket
from nezuban.errors import NezubanError, RefusedError, UsageError
from nezuban.home import Home
from tests.support.site import DEADLINE

ROOT = Path(__file__).parents[3]


def written_codes():
    """Each `.coded("code", name=…)` in the source, with the names that it gives."""
    for package in ("common", "memory", "service", "supervisor"):
        for file in (ROOT / package).rglob("*.py"):
            text = file.read_text("utf-8")
            for node in ast.walk(ast.parse(text)) if ".coded(" in text else ():
                is_coding = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "coded"
                if is_coding and isinstance(node.args[0], ast.Constant):
                    yield node.args[0].value, {keyword.arg for keyword in node.keywords}


def test_every_code_has_words_that_need_only_the_values_given():
    words, codes = load_words("ja"), list(written_codes())

    assert len(codes) > 30
    for code, given in codes:
        parts = string.Formatter().parse(words[f"error.{code}"])
        assert None in given or {name for _, name, _, _ in parts if name} <= given, code


def test_a_code_crosses_the_socket_from_under_another_error(tmp_path):
    def refuse(_request):
        cause = UsageError("inner").coded("too_long", field="text", size=1200, most=800)
        raise RefusedError("cannot do it") from cause

    home = Home(tmp_path)
    home.create()
    server = ControlSocket(home.control_socket, refuse, structlog.get_logger())
    with ThreadPoolExecutor() as pool:
        call = pool.submit(DaemonClient(home).reload)
        assert select.select([server], [], [], DEADLINE)[0]
        server.accept()
        error = call.exception(DEADLINE)
    server.close()

    assert (type(error), str(error)) == (RefusedError, "cannot do it")
    assert tell(Views("ja"), error) == (
        "1,200 文字あります。800 文字以内にしてください。",
        "",
        "text",
    )


@pytest.mark.parametrize(
    "error",
    [
        NezubanError("it broke"),
        UsageError("it broke"),
        RefusedError("it broke").coded(str(object)),  # a code of a newer daemon
        OSError(28, "it broke"),
        KeyError("it broke"),
    ],
)
def test_a_fault_without_words_is_told_in_japanese_with_its_english_below(error):
    japanese, english = tell(Views("ja"), error), tell(Views("en"), error)

    assert japanese.text.endswith("ください。")
    assert "it broke" not in japanese.text
    assert "it broke" in japanese.detail
    assert (english.text, english.detail) == (japanese.detail, "")
