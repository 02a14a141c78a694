import pytest

from nezuban_supervisor.tmux.keyboard import Keyboard, keyboard_with

ALT_ENTER = "-H 1b 5b 31 33 3b 33 75"


@pytest.mark.parametrize(
    ("submits", "rebound", "keys"),
    [
        (["meta+enter"], ["meta+enter"], ("Enter",)),
        (["meta+enter"], ["enter"], (ALT_ENTER,)),
        (["Alt-Return"], ["Return"], (ALT_ENTER,)),
        (["hyper+enter", "x", "f2"], ["enter"], ("F2",)),
        (["ctrl+x enter"], ["enter"], ("-H 1b 5b 31 32 30 3b 35 75", "Enter")),
        ([], ["enter enter"], ()),
    ],
)
def test_the_submit_key(submits, rebound, keys):
    assert keyboard_with(submits=submits, rebound=rebound).submit == keys


def test_a_clearing_key_that_now_does_something_else_is_not_pressed():
    assert keyboard_with(submits=[], rebound=[]) == Keyboard()
    assert keyboard_with(submits=[], rebound=["ctrl+e", "ctrl+u"]).clearing == (
        "End",
        "BSpace",
        "DC",
    )
