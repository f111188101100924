"""Who says what: quotations, and a play's labels and cues."""

import pytest

from voicehub import AutoModelForTextToSpeech, InvalidInputError
from voicehub_narrate import Book, Pauses
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.script.dialogue import with_dialogue
from voicehub_voices import Voice


@pytest.mark.parametrize(
    "marked",
    [
        '{"No,"} said Tom. {"It is 6" long."} He is 6\'2" tall.',
        "{“Don’t,”} she said, {“it’s ‘the boys’ room’.”} The dogs’ bowls were ’ere.",
        "{‘It’s the boys’ room,’} he said. {‘Goin’ home?’} The girls’ was not.",
        "{'Tis true,'} he said, and gave 'em the '90s. {'Say \"no\" to 'em.'}",
        "{‘Yes’} said the boys’ father. {‘No’.} He left.",
        '{"Well,"} he said. \'Twas the dogs\' day. {"Go."}',
        "{„Komm“,} sagte er. {„Sag ‚ja‘.“}",
        "{»Komm«,} sagte er. {»Geht's?«}",
        "Il dit : {« C’est l’heure. »} Puis il partit. {«Bien!»}",
        "{”Kom”,} sa han. {”Nu.”}",
        "他说：{「走吧。」}她问：{“去哪？”}",
        "{—Hola} —dijo él—.{ ¿Qué tal?}|No habló —nunca— más.",
        "{— Да,} — сказал он. —{ Москва — город.}",
        '{"Go,"} he said. {"Now."}|— Shakespeare',
        "{“It began long ago.}|{“And it went on.}|{“It ended,”} he said.|Night fell.",
        "{‘It began with the two of them and all their dogs’ bowls.}|{‘It ended.’} So.",
        "{„Es begann.}|{Es ging weiter.}|{Es endete“,} sagte er.|Nacht.",
        "{«Qui?}|{--Moi.}|{--Bien»} dit-il.",
        "{« Partons.}|{» Vite ! »} dit-il.",
        '{"He never closed it.}|Night fell.|{"Next,"} she said.',
        'The "Beagle" sailed, and he said {"no"} to it.',
        'Wait <break time="1s"/>{"now <sub alias="a">b</sub>,"} he said. `"x"` [a](/"b/)',
        '<voice name="a">"Mine."|"Still."</voice> {"Hers."}',
        '{"Hers."}\nTom: "His."',
    ],
)
def test_quoted_speech_is_found_and_nothing_else(marked):
    blocks = [Block(text) for text in marked.replace("{", "").replace("}", "").split("|")]
    found = "|".join(block.text for block in with_dialogue(blocks, "q", {"tom"}))
    assert found == marked.replace("{", '<voice name="q">').replace("}", "</voice>")


def test_the_dialogue_voice_speaks_quotations_but_no_heading(voicehub, engine, write):
    text = write("a.md", '# "Home"\n\n"Who?" asked Mara.')
    voicehub("narrate", text, "-o", "a.wav", "-j1", "--dialogue-voice", "ryan")
    voices = [(body["input"], body.get("voice") == "ryan") for body in engine.spoken]
    assert voices == [('"Home"', False), ('"Who?"', True), ("asked Mara.", False)]


PLAY = """HOST: Welcome. Note: this is live.
CALLER: Hello? [laughs]
GUEST (quietly): Yes. [DOOR SLAMS] Oh.
[Music sting]

geust: And so it went on, as it does on a long line that is wrapped at just this
point: nobody minded, at 10:30 or at https://example.org. He said: no.
(He leaves.)
CALLER: Bye.
"""


def test_every_label_and_cue_that_nothing_casts_is_listed(voicehub, engine, write):
    said = voicehub("narrate", write("a.txt", PLAY), "-o", "a.wav", "--cast=host=ryan", status=2)
    assert (
        "aloud: 'CALLER:' at line 2 and 1 more; 'GUEST (quietly):' at line 3; '[DOOR SLAMS]' at "
        "line 3; '[Music sting]' at line 4; 'geust:' at line 6; '(He leaves.)' at line 8. Give"
    ) in said
    assert engine.spoken == []


def test_a_cast_whose_every_name_is_mistyped_is_refused(model, write):
    with pytest.raises(InvalidInputError, match="'HOST:' at line 1"):
        Book(write("a.txt", "HOST: Hello."), model, cast={"hots": "ryan"})


def test_a_label_with_a_direction_can_be_cast(model, write):
    book = Book(write("a.txt", "GUEST (quietly): Yes."), model, cast={"guest (quietly)": "ryan"})
    assert [(p["voice"], p["text"]) for p in book.preview()] == [("guest (quietly)", "Yes.")]


def test_a_book_that_is_no_play_keeps_its_colons_and_brackets(model, write):
    text = write("a.txt", 'Note: night.\n\n[THE END]\n\n<voice name="tom">Hi.</voice>')
    assert len(Book(text, model, cast={"tom": "ryan"}).preview()) == 3


def test_a_sound_in_brackets_is_a_cue_to_a_voice_that_would_say_its_name(write):
    with (
        AutoModelForTextToSpeech.from_pretrained(model_type="piper") as piper,
        pytest.raises(InvalidInputError, match=r"'\[laughs\]' at line 1"),
    ):
        Book(write("a.txt", "Tom: Both. [laughs]"), piper, cast={"tom": "en_US-ljspeech-medium"})


def test_a_short_line_with_no_stop_gets_the_pause_of_a_turn(model, write):
    text = write("a.txt", 'Ann: Hello\nBo: Hi<break time="300ms"/>\nAnn: Eggs\nMilk')
    book = Book(text, model, cast={"ann": "ryan", "bo": "vivian"}, pauses=Pauses(turn=0.9))
    assert [piece["pause"] for piece in book.preview()] == [0.9, 0.3, 0.3, 0]


def test_prose_keeps_its_colons_with_a_dialogue_voice_or_a_voice_of_the_config(model, write):
    text = write("a.txt", "Note: the ford floods.\n\nMara: come home, it said.\n\nShe went.")
    assert len(Book(text, model, voices={"mara": Voice(model, {"voice": "ryan"})}).preview()) == 3
    assert len(Book(text, model, cast={"q": "ryan"}, dialogue_voice="q").preview()) == 3


def test_a_play_for_voices_of_the_config_has_its_labels_checked(model, write):
    text = write("a.txt", "Mara: Who is it?\nTOM: Me.\nMara: Come in.")
    with pytest.raises(InvalidInputError, match="'TOM:' at line 2"):
        Book(text, model, voices={"mara": Voice(model, {"voice": "ryan"})})


def test_a_dialogue_voice_that_says_nothing_gets_a_warning(voicehub, write):
    command = ("narrate", write("a.txt", "Go, he said."), "--dry-run", "--dialogue-voice", "ryan")
    assert "no quotation" in voicehub(*command)
