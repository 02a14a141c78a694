"""Stored photos and files: their names, their conversion, and when they go."""

import time

import pytest
from PIL import Image, PngImagePlugin

from nezuban_memory.archive.attachments import (
    LARGEST,
    UNSENT_DAYS,
    discard_unsent,
    hand_over,
    shown_name,
    store_upload,
)
from nezuban_memory.archive.photos import LARGEST_IMAGE, LONGEST_SIDE
from nezuban_memory.backup import backup, restore
from nezuban_memory.errors import BadInputError
from nezuban_memory.forgetting.forget import forget
from nezuban_memory.transcripts.attached import attached_names, reference, with_references
from tests.memory.talk import NOW, said
from tests.support.images import is_upright, noise, photo, saved, screenshot


def stored(folder, name, content=b"text"):
    return store_upload(folder, name, [content])


def sent(folder, talk, words, name, content):
    """As delivery and Claude Code leave it."""
    path = folder.attachments / stored(folder, name, content).name
    hand_over(folder, reference(path.name))
    talk.turn(f'{words}\n[attached: @"{path}"] ').into(folder)
    return path


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("議事録 12月.PDF", "議事録_12月.pdf"),
        ("ハ\u3099ク\u3099.txt", "バグ.txt"),
        ("../../etc/cron.d/x", "x"),
        ('$(reboot) `id` @me "q"\n!.sh', "reboot_id_me_q.sh"),
        ("<img src=x onerror=alert(1)>.html", "img_src_x_onerror_alert_1.html"),
        ("evil\u202egnp.exe", "evil_gnp.exe"),
        ("logs.tar.gz", "logs.tar.gz"),
        (".env", "env"),
        ("bad\udcff.txt", "bad.txt"),
        ("", "file"),
        ("𠮷" * 300 + ".txt", "𠮷" * 40 + ".txt"),
    ],
)
def test_a_stored_name_holds_no_syntax_and_can_be_referred_to(folder, given, kept):
    path = stored(folder, given)
    assert (path.parent, shown_name(path.name)) == (folder.uploads, kept)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"text", 0o600)
    assert attached_names(with_references("see this\n", [path.name])) == [path.name]


def test_the_same_file_gets_the_same_name_and_another_file_another(folder):
    first, again, other = (stored(folder, "a.txt", content) for content in (b"1", b"1", b"2"))
    assert first == again != other


@pytest.mark.parametrize("kind", ["HEIF", "JPEG", "WEBP", "AVIF", "PNG"])
def test_a_photo_is_turned_upright_and_loses_its_place_whatever_it_is_called(folder, kind):
    content = photo(kind)
    assert b"Stub Camera" in content
    path = stored(folder, "scan.dat", content)
    with Image.open(path) as image:
        expected = ("PNG", ".png") if kind == "PNG" else ("JPEG", ".jpg")
        assert (image.format, path.suffix) == expected
        assert (is_upright(image), dict(image.getexif())) == (True, {})
    assert b"Stub Camera" not in path.read_bytes()


def test_no_comment_or_appended_data_stays_in_an_image(folder):
    image, text = Image.new("RGB", (9, 9)), PngImagePlugin.PngInfo()
    text.add_text("Comment", "at home")
    jpeg = saved(image, "JPEG", comment="at home", xmp=b"at home") + b"at home"
    for content in (jpeg, saved(image, "PNG", pnginfo=text)):
        assert b"at home" not in stored(folder, "a", content).read_bytes()


def test_an_image_is_shrunk_until_a_model_takes_it(folder):
    path = stored(folder, "noise.png", noise())
    assert (path.suffix, path.stat().st_size <= LARGEST_IMAGE) == (".jpg", True)
    with Image.open(stored(folder, "tall.png", screenshot(size=(1179, 2556)))) as image:
        assert (image.format, image.size) == ("PNG", (923, LONGEST_SIDE))


@pytest.mark.parametrize(
    ("mode", "kind", "colour", "shown"),
    [
        ("I;16", "PNG", 0x8000, (128, 128, 128)),
        ("CMYK", "JPEG", (0, 0, 0, 255), (0, 0, 0)),
        ("LA", "PNG", (9, 0), (9, 9, 9, 0)),
        ("1", "PNG", 1, (255, 255, 255)),
    ],
)
def test_an_unusual_image_keeps_its_look(folder, mode, kind, colour, shown):
    with Image.open(stored(folder, "a", saved(Image.new(mode, (8, 8), colour), kind))) as image:
        assert image.getpixel((4, 4)) == shown


@pytest.mark.parametrize(
    ("name", "chunks", "words"),
    [
        ("a.txt", list, "it is empty"),
        ("a.png", lambda: [b"<svg onload='alert(1)'/>"], "damaged, or no image"),
        ("a.jpg", lambda: [photo("JPEG")[:2000]], "damaged, or no image"),
        ("a.heic", lambda: [photo()[:-200]], "damaged, or no image"),
        ("bomb", lambda: [saved(Image.new("1", (20_000, 10_000)), "PNG")], "million pixels"),
        ("endless", lambda: iter(lambda: bytes(LARGEST // 4), None), "limit of 50 MB"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_nothing(folder, name, chunks, words):
    with pytest.raises(BadInputError, match=words):
        store_upload(folder, name, chunks())
    assert list(folder.uploads.iterdir()) == []


def test_an_old_upload_goes_unless_it_was_sent_or_a_queued_message_needs_it(folder):
    abandoned, queued, gone_out = (stored(folder, name).name for name in "abc")
    hand_over(folder, reference(gone_out))
    discard_unsent(folder, [], time.time())
    assert folder.find_attachment(abandoned)
    discard_unsent(folder, [f"later\n{reference(queued)}"], time.time() + UNSENT_DAYS * 86400 + 9)
    left = [bool(folder.find_attachment(name)) for name in (abandoned, queued, gone_out)]
    assert left == [False, True, True]


def test_a_link_or_a_path_is_no_attachment(folder, talk):
    path = sent(folder, talk, "see", "a.txt", b"text")
    (folder.attachments / "0123456789-link.txt").symlink_to(path)
    for name in ("0123456789-link.txt", f"../attachments/{path.name}", "a\0", "x" * 999, ""):
        assert folder.find_attachment(name) is None


def test_the_image_that_claude_code_attached_is_archived_as_an_image(folder, talk):
    content = {"type": "image", "file": {"base64": "QUJD", "type": "image/png"}}
    talk.turn("see", None).row("attachment", attachment={"type": "file", "content": content})
    talk.into(folder)
    assert said(folder, "image") == ["data:image/png;base64,QUJD"]


def test_forgetting_a_turn_deletes_its_files_and_a_backup_brings_them_back(folder, talk):
    secret = sent(folder, talk, "my passport", "passport.heic", photo())
    other = sent(folder, talk, "the kiln", "kiln.png", screenshot())
    waiting = stored(folder, "passport.heic", photo())
    (folder.drafts / "a.txt").write_text(reference(other))
    content, copy = secret.read_bytes(), backup(folder, None, NOW).path

    report = forget(folder, turns=["t1"], dry_run=True)
    assert (report.attachments, report.files) == ((str(secret), str(waiting)), ())
    assert secret.exists()
    assert forget(folder, turns=["t1"]).backups == (copy,)
    assert [path.exists() for path in (secret, waiting, other)] == [False, False, True]

    restore(folder, folder.root / copy, NOW)
    assert secret.read_bytes() == content
    assert said(folder, "person")[0] == f"my passport\n{reference(secret)}"


def test_the_daemon_and_the_commands_do_not_load_the_image_libraries(folder, spawn):
    modules = "nezuban.resident.thread, nezuban.cli.pane, nezuban.console.areas.api"
    program = f"import {modules}; print('PIL' in sys.modules)"
    assert spawn(folder, program).stdout.read() == "False\n"
