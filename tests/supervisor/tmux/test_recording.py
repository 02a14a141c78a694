from nezuban_supervisor.tmux import recording


def test_redrawn_rows_are_read_once_and_whole(tmp_path):
    frames = ("\x1b[H\x1b[2K\x1b[1mhello\x1b[0m\r\n> " + box for box in ("", "a", "a\x1b[1C鍋"))
    (path := tmp_path / "output").write_text("".join(frames), encoding="utf-8")

    assert recording.read_rows(path) == ["hello", "> a 鍋"]


def test_a_long_recording_keeps_its_end_and_its_writer(tmp_path):
    with (path := tmp_path / "output").open("ab", buffering=0) as writer:
        writer.write(b"first\n" + b".\n" * recording.KEPT_BYTES + b"late\n")
        recording.trim(path)
        assert path.stat().st_size == recording.KEPT_BYTES
        writer.write(b"last\n")

    assert recording.read_rows(path) == [".", "late", "last"]


def test_a_secret_is_masked_in_place_while_output_goes_on(tmp_path):
    def mask(text):
        return text.replace("hunter22", "(masked)")

    path = tmp_path / "output"
    with path.open("ab", buffering=0) as tmux:
        tmux.write(b"old\r\n" * 20_000 + b"> hunt\r> hunter2\r> hun\x1b[1mt")
        done = recording.censor(path, mask)
        tmux.write("er22 鍋\r\nhalf a r".encode())
        done = recording.censor(path, mask, done)
        tmux.write(b"ow\r\n")
    assert b"hun" not in path.read_bytes()
    assert recording.read_rows(path) == ["old", "> (masked) 鍋", "half a row"]
    assert recording.censor(path, mask, done) == path.stat().st_size
