import pytest
from staging import arriving, heard, said, stage, whole

from voicehub import InvalidInputError

HEADER = '<?xml version="1.0"?><speak version="1.1" xmlns="http://www.w3.org/2001/10/synthesis">'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'{HEADER}Wait<break time="1.5s"/>go</speak>', ["Wait", 1.5, "go"]),
        ("<p><s>One</s><s>Two</s></p><p>Three</p>", ["One", "Two", 0.6, "Three"]),
        ('<p>One</p><break time="50ms"></break><p>Two</p>', ["One", 0.05, "Two"]),
        ('The <sub alias="a > b &amp; c">W3C</sub>.', ["The a > b & c."]),
        ('Take <say-as interpret-as="cardinal">12</say-as>.', ["Take twelve."]),
        ("A &amp; B &lt;sigh&gt; &#233; <![CDATA[<x>]]><!-- <no> -->", ["A & B <sigh> é <x>"]),
        ("**Not** markdown 🎉", ["**Not** markdown 🎉"]),
        ("<speak><break/></speak>", [0.5]),
    ],
)
def test_the_subset(text, expected):
    assert said(text, text_format="ssml") == expected
    assert heard(arriving(text, text_format="ssml")) == expected


def test_an_alias_is_said_as_it_is():
    text = '<sub alias="sql 2">x</sub> sql 2'
    options = {"lexicon": {"sql": "sequel"}, "spoken_forms": True}
    assert said(text, text_format="ssml", **options) == ["sql 2 sequel two"]


def test_say_as_follows_xml_lang_and_needs_none_for_what_is_the_same_in_all():
    text = '<say-as interpret-as="cardinal">12</say-as> <say-as interpret-as="digits">34</say-as>'
    english = f'<speak xml:lang="en-US">{text}</speak>'
    assert said(english, text_format="ssml", language=None) == ["twelve three four"]
    assert said(text, text_format="ssml", language=None) == ["12 3 4"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('<prosody rate="slow">Hi</prosody>', "<prosody> is not supported"),
        ('<s volume="loud">Hi</s>', "does not take volume"),
        ("<sub>Hi</sub>", "needs alias"),
        ('<sub alias="a"><s>Hi</s></sub>', "holds only text"),
        (f'<sub alias="a">{"x" * 1001}</sub>', "up to 1000"),
        (f"<s {' ' * 1001}>", "up to 1000"),
        ("<speak>Hi", "<speak> is not closed"),
        ("<p>Hi</s>", "mismatched tag"),
        ("Hi</s>", "no <s> is open"),
        ("AT&T is", "character 2: write & as &amp;"),
        ("Hi <break", "< as &lt;"),
        ('<say-as interpret-as="date">soon</say-as>', "'soon' cannot be read as 'date' in en"),
        ("&mine;", "undefined entity"),
        ('<break time="2 minutes"/>', "up to 60s"),
    ],
)
def test_the_rest_is_refused_by_name(text, problem):
    with pytest.raises(InvalidInputError, match=problem):
        whole(text, text_format="ssml")


@pytest.mark.parametrize(
    ("opening", "problem"), [("<!DOCTYPE", "DOCTYPE"), ("<p>" * 21, "20 deep")]
)
def test_entities_and_deep_nesting_are_refused_before_the_rest_arrives(opening, problem):
    with pytest.raises(InvalidInputError, match=problem):
        stage(text_format="ssml").feed(opening)


def test_a_say_as_is_not_joined_to_the_words_that_touch_it():
    number = '<say-as interpret-as="cardinal">20</say-as>'
    assert said(f"A{number}{number}km, {number}.", text_format="ssml") == [
        "A twenty twenty km, twenty."
    ]
