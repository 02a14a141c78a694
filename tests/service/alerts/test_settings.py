import pytest

from nezuban.config.channels import Ntfy
from nezuban.config.load import parse_config
from nezuban.errors import UsageError
from nezuban.home import Home


@pytest.fixture
def read(tmp_path):
    return lambda table: parse_config(Home(tmp_path), f"[alerts]\n{table}").alerts


def test_nothing_is_sent_anywhere_by_default(read):
    assert read("").channels() == {}
    assert read('ntfy = ""\napprise = []\nsaved = true').channels() == {}


@pytest.mark.parametrize(
    ("written", "server"),
    [
        ("https://ntfy.example/night", "https://ntfy.example/"),
        (" ntfy.example/night/ ", "https://ntfy.example/"),
        ("HTTP://me:pw@ntfy.example:81/push/night?a=b", "http://me:pw@ntfy.example:81/push/?a=b"),
    ],
)
def test_a_topic_is_read_as_people_paste_it(read, written, server):
    assert read(f'ntfy = "{written}"').channels() == {"ntfy": Ntfy(server, "night", None)}


def test_apprise_urls_get_names_that_tell_no_secret(read):
    table = 'apprise = ["tgram://a/1", "tgram://b/2", "tgram://a/1", "pover://c@d"]'
    assert list(read(table).channels()) == ["apprise:tgram", "apprise:tgram:2", "apprise:pover"]
    assert read('''apprise = "mailto://me:it's@a.example"''').channels().keys() == {
        "apprise:mailto"
    }


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ('ntfy = "SECRET"', "https://ntfy.sh/TOPIC"),
        ('ntfy = ["https://ntfy.example/SECRET"]', "https://ntfy.sh/TOPIC"),
        ('ntfy = "https://ntfy.example:SECRET/a"', "https://ntfy.sh/TOPIC"),
        ('ntfy = "https://ntfy.example/SECRET.x"', "letters, digits"),
        ('ntfy = "ftp://ntfy.example/SECRET"', "https://ntfy.sh/TOPIC"),
        ('ntfy_token = "SECRET"', "ntfy_token_file"),
        ('apprise = ["json://a", "SECRET"]', "entry 2"),
        ('apprise = { a = "json://SECRET" }', "Write a list"),
        ('command = [""]', "program first"),
        ('quiet_hours = "23:00"', "23:00-07:00"),
        ('quiet_hours = "25:00-07:00"', "24-hour"),
        ('quiet_hours = "00:00-24:00"', "two different times"),
        ('timeout = "10m"', '"1s" to "90s"'),
    ],
)
def test_a_wrong_value_gets_advice_and_no_secret_is_quoted(read, table, advice):
    with pytest.raises(UsageError) as caught:
        read(table)
    assert advice in str(caught.value)
    assert "SECRET" not in str(caught.value)
