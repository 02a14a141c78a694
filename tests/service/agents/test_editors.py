"""The person's editor mode, key bindings and window do not turn our keys into something else."""

import fcntl
import json
import os
import pty
import struct
import termios
import threading
from contextlib import suppress

import pytest

from tests.service.agents.talk import ask, flushes, heard, start
from tests.support.site import until

pytestmark = pytest.mark.agent


def change_json(path, change):
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


def add_to_codex_config(home, text):
    with (home / ".codex" / "config.toml").open("a") as config:
        config.write(text)


def use_vim(home, agent):
    if agent == "codex":
        add_to_codex_config(home, "\n[tui]\nvim_mode_default = true\n")
    elif agent == "gemini":
        change_json(home / ".gemini/settings.json", lambda s: s["general"].update(vimMode=True))
    else:
        change_json(home / ".claude.json", lambda s: s.update(editorMode="vim"))


def bind_claude(home, bindings):
    (home / ".claude").mkdir(exist_ok=True)
    document = {"bindings": [{"context": "Chat", "bindings": bindings}]}
    (home / ".claude" / "keybindings.json").write_text(json.dumps(document))


def make_enter_a_newline(home, agent, submit):
    if agent == "codex":
        keymap = f'composer.submit = "{submit}"\neditor.insert_newline = "enter"\n'
        add_to_codex_config(home, f"\n[tui.keymap]\n{keymap}")
    elif agent == "gemini":
        bindings = [("-input.submit", "enter"), ("input.newline", "enter")]
        bindings += [("-input.newline", submit), ("input.submit", submit)]
        entries = [{"command": command, "key": key} for command, key in bindings]
        text = json.dumps(entries).removesuffix("]") + ", // it allows both of these\n]"
        (home / ".gemini" / "keybindings.json").write_text(text)
    else:
        bind_claude(home, {"enter": "chat:newline", submit: "chat:submit"})


@pytest.mark.parametrize("agent", ["claude", "claude-2.0", "codex", "gemini"])
def test_in_vims_normal_mode_a_message_goes_and_a_draft_comes_back(site, house, agent):
    stub = house(agent)
    use_vim(site.user_home, agent)
    start(site)
    ask(site, stub, "an idea")
    leave_insert_mode(site)
    ask(site, stub, "dd is not a command here")
    if not is_inserting(site):
        site.press("i")
        until(lambda: is_inserting(site), "insert mode")
    site.type("first line\nsecond line")
    site.wait_for("draft")
    leave_insert_mode(site)

    record = site.json("flush-now")

    assert (record["outcome"], record["restarted"]) == ("saved", True)
    site.wait_to_see("second line")
    site.wait_for("draft")
    site.press("Enter")
    until(lambda: len(heard(stub)) == 3)
    assert heard(stub) == ["an idea", "dd is not a command here", "first line\nsecond line"]


def is_inserting(site):
    return "INSERT" in site.screen().replace("for INSERT mode", "")


def leave_insert_mode(site):
    if is_inserting(site):
        site.press("Escape")
    until(lambda: not is_inserting(site), "normal mode")


@pytest.mark.parametrize(
    ("agent", "submit"),
    [
        ("claude", "meta+enter"),
        ("claude", "ctrl+enter"),
        ("claude", "ctrl+x enter"),
        ("codex", "ctrl-enter"),
        ("gemini", "ctrl+enter"),
    ],
)
def test_the_persons_own_submit_key_is_used(site, house, agent, submit):
    stub = house(agent)
    make_enter_a_newline(site.user_home, agent, submit)
    start(site)

    ask(site, stub, "two\nlines")

    assert site.json("flush-now", "--no-restart")["outcome"] == "saved"
    assert heard(stub) == ["two\nlines"]


@pytest.mark.parametrize(
    ("agent", "file"),
    [
        ("claude", ".claude/keybindings.json"),
        ("codex", ".codex/config.toml"),
        ("gemini", ".gemini/keybindings.json"),
    ],
)
def test_key_bindings_with_a_bom_and_crlf_are_read_as_the_agent_reads_them(
    site, house, agent, file
):
    stub = house(agent)
    make_enter_a_newline(site.user_home, agent, "ctrl-enter" if agent == "codex" else "ctrl+enter")
    path = site.user_home / file
    path.write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    start(site)

    ask(site, stub, "two\nlines")

    assert heard(stub) == ["two\nlines"]


def test_with_no_submit_key_nothing_is_typed_and_doctor_says_so(site, house):
    house("claude")
    bind_claude(site.user_home, {"enter": "chat:newline"})
    start(site)

    refusal = site.run("send", "main", "hello", status=3)

    assert "no key to submit with" in " ".join(refusal.stderr.split())
    assert "hello" not in site.screen()
    assert "Bind Enter" in " ".join(site.run("doctor", status=None).stdout.split())


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_flush_saves_with_a_phone_attached_at_40_by_10(site, house, agent):
    stub = house(agent)
    start(site)
    ask(site, stub, "an idea")
    phone, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 10, 40, 0, 0))
    attach = ["tmux", "-S", str(site.home.tmux_socket), "attach"]
    threading.Thread(target=drain, args=[phone], daemon=True).start()
    client = site.spawn(attach, stdin=terminal, stdout=terminal, env={**site.env, "TERM": "xterm"})
    until(lambda: width(site) == 40)

    record = site.json("flush-now")

    assert (record["outcome"], record["briefed"], len(flushes(stub))) == ("saved", True, 1)
    until(lambda: width(site) == 40, "the phone's own size")
    client.kill()
    os.close(terminal)
    site.wait_for("idle")


def width(site):
    return int(site.tmux("display", "-p", "-t", "=main:", "#{window_width}"))


def drain(phone):
    with suppress(OSError), open(phone, "rb", buffering=0) as screen:  # noqa: PTH123 - a descriptor
        while screen.read(65536):
            pass
