from nezuban.resident.hints import background_for
from nezuban_memory.hints.lookup import Context
from nezuban_memory.transcripts.attached import reference
from tests.memory.talk import Talk


def test_a_files_path_brings_no_hint_of_another_files_turn(make_resident, tmp_path):
    folder, talk = make_resident().folder, Talk(tmp_path)
    kept = "/Users/me/.nezuban/residents/main/inbox/attachments"
    for number in range(30):
        talk.turn(f"Rename module {number}.")
    talk.turn(f"Is this glaze cracked?\n{reference(f'{kept}/0123456789-IMG_1.jpg')}").into(folder)

    def hints(words):
        prompt = f"{words}\n{reference(f'{kept}/abcdef0123-IMG_2.jpg')}"
        return background_for(folder, prompt, Context(), hints=True).text

    assert "glaze" in hints("Why was the glaze cracked?")
    assert hints("Which train is this?") == ""
