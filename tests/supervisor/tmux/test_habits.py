import pytest

from nezuban_supervisor.tmux.habits import read_habits
from nezuban_supervisor.tmux.server import CONFIGURATION, TmuxServer
from tests.support.programs import bare_env

PREFIX = "set -g prefix C-a\n"


def habits_of(home, text, files=None, **variables):
    for name, content in {".tmux.conf": text, **(files or {})}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content.encode())
    return read_habits({"HOME": str(home), **variables})


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("", "Ctrl-B d"),
        ("\ufeffset -g prefix C-a\r\nset -g mouse on\r\n", "Ctrl-A d"),
        ("set-option -gq prefix '^A' # like screen's", "Ctrl-A d"),
        ('unbind C-b; set -g prefix "C-space"', "Ctrl-Space d"),
        ("set -g \\\n  prefix M-a", "Alt-a d"),
        ("set -g prefix `", "` d"),
        ("set -g prefix 'C-\\'", "Ctrl-\\ d"),
        ("KEY=C-t\nset -g prefix $KEY", "Ctrl-T d"),
        ("set -g status-left 'oops\nnonsense }\n" + PREFIX, "Ctrl-A d"),
        ("set -g status-left #{?a,#{b},c}\nbind '{' swap-pane\n" + PREFIX, "Ctrl-A d"),
        (PREFIX + "set -g prefix Ctrl-x", "Ctrl-A d"),
        (PREFIX + "set -gu prefix", "Ctrl-B d"),
        ("# " + PREFIX, "Ctrl-B d"),
        ("set -g prefix None", "Ctrl-B d"),
        ("set -g prefix None\nset -g prefix2 F12", "F12 d"),
        ("bind F12 set -g prefix C-x \\; set -g prefix C-y", "Ctrl-B d"),
        ("bind F12 {\n  set -g prefix C-x\n}", "Ctrl-B d"),
        ("%if #{==:#{host},a}\nset -g prefix C-x\n%endif\n" + "set -g prefix2 C-a", "Ctrl-B d"),
        ("%if 0\nset -g mouse on\n%endif\n" + PREFIX, "Ctrl-A d"),
        ("if 'uname | grep Plan9' 'set -g prefix C-x' 'set -g prefix C-y'", "Ctrl-B d"),
        ("if 'test -n \"$SSH_TTY\"' 'set -g prefix C-x' {\n set -g prefix C-y\n}", "Ctrl-Y d"),
        ("source ~/.tmux.conf\nsource ~/missing\nsource /dev/zero\n" + PREFIX, "Ctrl-A d"),
    ],
)
def test_the_prefix_is_read_as_people_write_it(tmp_path, text, keys):
    assert habits_of(tmp_path, text).detach_keys(nested=False) == keys


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("", ".config/tmux/tmux.conf"),
        ("", "xdg/tmux/tmux.conf"),
        ("source-file -q ~/.tmux/*.conf", ".tmux/keys.conf"),
        ('source "${HOME}/my keys"', "my keys"),
        ('source -F "#{d:current_file}/keys"', "keys"),
        ("if-shell -b '[ -f ~/keys ]' 'source ~/keys'", "keys"),
        ("""run '"$TMUX_PROGRAM" -S x source "$TMUX_CONF_LOCAL"'""", ".tmux.conf.local"),
    ],
)
def test_every_file_that_tmux_would_load_is_read(tmp_path, text, name):
    habits = habits_of(tmp_path, text, {name: PREFIX}, XDG_CONFIG_HOME=str(tmp_path / "xdg"))
    assert habits.prefix == "C-a"


def test_the_key_mode_follows_the_editor_unless_it_is_set(tmp_path):
    habits = habits_of(tmp_path, "set -g status-keys emacs", EDITOR="/usr/bin/nvim")
    assert (habits.mode_keys, habits.status_keys, habits.mouse) == ("vi", "emacs", "on")


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("", "Ctrl-B Ctrl-B d"),
        (PREFIX + "bind C-a send-prefix", "Ctrl-A Ctrl-A d"),
        (PREFIX + "unbind C-b\nbind a send-prefix\nbind C-a last-window", "Ctrl-A a d"),
        (PREFIX + "set -g @plugin tmux-plugins/tmux-sensible", "Ctrl-B d"),
        (PREFIX + "unbind C-b", "Ctrl-B d"),
        ("set -g prefix2 C-a\nbind C-a send-prefix -2\nbind C-b last-window", "Ctrl-Q d"),
    ],
)
def test_inside_their_tmux_the_keys_get_past_it(tmp_path, text, keys):
    assert habits_of(tmp_path, text).detach_keys(nested=True) == keys


@pytest.fixture
def server(tmp_path):
    (tmp_path / "ours.conf").write_text(CONFIGURATION)
    made = TmuxServer(tmp_path / "s", tmp_path / "ours.conf", bare_env(tmp_path))
    made.start()
    yield made
    made.run("kill-server")


@pytest.mark.parametrize("key", ["C-a", "M-;", "#", "-", "C-Space", "§"])
def test_only_the_habits_reach_our_server_and_a_change_replaces_them(tmp_path, server, key):
    def shown(*names):
        return [server.run("show", "-gv", name).strip() for name in names]

    def senders():
        return server.run("list-keys", "-T", "prefix").count("send-prefix")

    ran = tmp_path / "ran"
    text = (
        f"set -g prefix '{key}'\nset -g prefix2 F5\nunbind C-b\nsetw -g mode-keys vi\n"
        "set -g mouse off\nset -g window-size manual\nset -s exit-empty on\nnew-session\n"
        f"run 'touch {ran}'\nif 'touch {ran}' ''\nif '[ -n \"$(>{ran})\" ]' ''"
    )
    habits_of(tmp_path, text).apply(server)
    assert shown("prefix", "prefix2", "mode-keys", "mouse") == [key, "F5", "vi", "off"]
    assert shown("window-size", "exit-empty") == ["latest", "off"]
    assert (senders(), ran.exists(), server.run("list-sessions")) == (2, False, "")

    habits_of(tmp_path, "").apply(server)
    assert shown("prefix", "prefix2", "mode-keys", "mouse") == ["C-b", "None", "emacs", "on"]
    assert senders() == 1
