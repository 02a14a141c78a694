"""What `send --attach` gives the model of each real agent."""

import hashlib
import json
from contextlib import closing

import pytest
from msgspec.structs import replace

from nezuban.resident.delivery.messages import ATTEMPTS
from nezuban.state.queue import Message, MessageQueue
from nezuban.state.store import Store
from nezuban_memory.archive.attachments import store_upload
from nezuban_memory.archive.photos import LARGEST_IMAGE
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.transcripts.attached import reference
from tests.service.agents.talk import given, start
from tests.support.images import images_in, is_upright, photo, screenshot
from tests.support.site import Site, until

pytestmark = pytest.mark.agent
READ = {
    "claude": lambda path: f"[[tool Read {json.dumps({'file_path': path})}]]",
    "codex": lambda path: f"RUN:cat '{path}'",
}


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path, home="my 家")
    yield made
    made.close()


def attach(site, text, files, *options):
    for name, content in files.items():
        (site.root / name).write_bytes(content)
    paths = [word for name in files for word in ("--attach", site.root / name)]
    return site.run("send", "main", text, *paths, *options).stdout


def said(site):
    turns = site.json("recall", "--level", "l2")["turns"]
    return [each["text"] for turn in turns for each in turn["messages"] if each["role"] == "person"]


@pytest.mark.parametrize("agent", ["claude", "claude-2.0", "codex"])
def test_photos_reach_the_model_as_images_and_a_file_is_read_unasked(site, house, agent):
    asking = ["--permission-mode", "default"] if "claude" in agent else []
    stub = house(agent, *asking)
    start(site)
    files = {"窯 の@写真.HEIC": photo(), "shot.png": screenshot(), "my notes.txt": b"cone six"}

    assert attach(site, "!これを見て", files) == "Sent.\n"

    request = until(stub.requests)[-1]
    jpeg, png = sorted(images_in(request), key=lambda image: image.format)
    assert (jpeg.format, is_upright(jpeg), dict(jpeg.getexif())) == ("JPEG", True, {})
    assert (png.format, png.size) == ("PNG", (120, 260))
    folder = site.home.memory_of("main") / "inbox" / "attachments"
    paths = [next(folder.glob(f"*-{n}")) for n in ("窯_の_写真.jpg", "shot.png", "my_notes.txt")]
    assert str(paths[2]) in given(request)
    assert "cone six" not in given(request)
    words = "\n".join(["!これを見て", *(f"[attached: {path}]" for path in paths)])
    assert until(lambda: said(site)) == [words]

    stub.script(default=READ[agent.removesuffix("-2.0")](str(paths[2])))
    site.run("send", "main", "read it", "--queue")
    until(lambda: "cone six" in given(stub.requests()[-1]), "the file's content")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_largest_image_goes_with_a_text_that_is_folded_into_a_chip(site, house, agent):
    stub = house(agent)
    start(site)
    text = "\n".join(f"line {number} of a long log" for number in range(150))
    path = store_upload(MemoryFolder(site.home.memory_of("main"), "main"), "a.jpg", [photo()])
    path.write_bytes(path.read_bytes().ljust(LARGEST_IMAGE, b"\0"))

    assert site.run("send", "main", f"{text}\n{reference(path.name)}").stdout == "Sent.\n"

    request = until(stub.requests)[-1]
    assert len(images_in(request)) == 1
    assert "line 149 of a long log" in given(request)
    assert until(lambda: said(site))[0].startswith(f"{text}\n[attached: /")


def test_gemini_cli_is_asked_to_read_a_photo_and_reads_it_and_a_file_unasked(site, house):
    stub = house("gemini")
    start(site)
    folder = site.home.memory_of("main") / "inbox" / "attachments"

    def reading(name, content):
        path = folder / f"{hashlib.sha256(content).hexdigest()[:10]}-{name}"
        stub.script(default=f"TOOL:read_file {json.dumps({'file_path': str(path)})}")
        return path

    path = reading("窯_の_写真.jpg", heic := photo())
    assert attach(site, "", {"窯 の@写真.HEIC": heic}) == "Sent.\n"

    [image] = until(lambda: stub.requests() and images_in(stub.requests()[-1]), "the image")
    assert is_upright(image)
    asked = f"[attached: {path}]\n[Look at each attached image with read_file.]"
    assert stub.requests()[0].prompt.strip() == asked
    assert until(lambda: said(site)) == [f"[attached: {path}]"]

    reading("notes.txt", b"cone six")
    attach(site, "and this", {"notes.txt": b"cone six"}, "--queue")
    until(lambda: "cone six" in given(stub.requests()[-1]), "the file's content")


def test_the_last_try_gives_the_path_of_an_image_that_codex_will_not_attach(site, house):
    stub = house("codex")
    folder = MemoryFolder(site.home.memory_of("main"), "main")
    path = store_upload(folder, "a.png", [screenshot()])
    path.write_bytes(b"damaged since")
    with closing(Store(site.home.state)) as store:  # each of the earlier tries takes ten seconds
        queue = MessageQueue(store, "main")
        queue.add(Message(reference(path.name)))
        queue.update(replace(queue.all[0], attempts=ATTEMPTS - 1))

    site.start()

    [request] = until(stub.requests)
    assert request.prompt.strip() == reference(folder.attachments / path.name)
