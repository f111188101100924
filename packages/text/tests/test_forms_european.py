"""Spanish, French, German, Italian and Portuguese. The sentences and readings are model-written."""

import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import PHONEMIC, arriving, heard, whole

from voicehub_text.forms import say_as, spoken_forms
from voicehub_text.forms.reading import read
from voicehub_text.forms.rules import rewrite, style_of
from voicehub_text.internal import tagged_sentences

VOICE = {"text_format": "plain", "spoken_forms": True, "adapter": PHONEMIC}

READINGS = """
es | son $12.50 | son doce dólares con cincuenta centavos
es | el 4.º y la 21.ª, en el 1.ᵉʳ piso | el cuarto y la vigésima primera, en el primer piso
es | hay 1 mujer, 21 libros y 200 casas | hay una mujer, veintiún libros y doscientas casas
es | hay 1 problema y solo 1 de 21 | hay un problema y solo uno de veintiuno
es | En 1991 muchas vieron el capítulo 1 ahora | En mil novecientos noventa y uno muchas vieron el capítulo uno ahora
es | son 2.000.000 personas y 1 M€ | son dos millones de personas y un millón de euros
es | da -4 °C, 21 % o 5-10 km | da menos cuatro grados Celsius, veintiuno por ciento o cinco a diez kilómetros
es | es 3,14, 3.14 o 3,014 | es tres coma catorce, tres punto catorce o tres coma cero uno cuatro
es | hace 30º en el 3° piso | hace treinta grados en el tercer piso
es | a las 14:30 h, a la 1.05 o a las 3 p. m. hoy | a las catorce y treinta, a la una y cinco o a las tres de la tarde hoy
es | el 3 ene. 2020 y el 15/03 | el tres de enero de dos mil veinte y el quince de marzo
es | vio a Felipe VI, Isabel II y Luis XIV | vio a Felipe sexto, Isabel segunda y Luis catorce
es | el siglo XXI y la II Guerra | el siglo veintiuno y la segunda Guerra
es | con Dña. Ana, pág. 5, en EE. UU. hoy | con doña Ana, página cinco, en Estados Unidos hoy
es_ES | el 1 de mayo, 1.500 € | el uno de mayo, mil quinientos euros
es_MX | el 1 de mayo, $1,500.50 | el primero de mayo, mil quinientos pesos con cincuenta centavos
es_MX | son $21 USD o $5 millones de dólares | son veintiún dólares o cinco millones de dólares
fr | voici M. Dupont et M. le maire | voici monsieur Dupont et monsieur le maire
fr | à 14h30, de 9h-12h ou à 21:00 | à quatorze heures trente, de neuf heures à douze heures ou à vingt-et-une heures
fr | le 3e, la 1re et le 91e | le troisième, la première et le quatre-vingt-onzième
fr | au XVIII ème siècle | au dix-huitième siècle
fr | sous Louis XIV et François Ier | sous Louis quatorze et François premier
fr | au XIXe siècle, en 52 av. J.-C. déjà | au dix-neuvième siècle, en cinquante-deux avant Jésus-Christ déjà
fr | a 2 500 habitants, 21 femmes et 1 musée | a deux mille cinq cents habitants, vingt-et-une femmes et un musée
fr | pour 3 M€, 0,50 € ou 1 000 000 habitants | pour trois millions d'euros, cinquante centimes ou un million d'habitants
fr | à 1,5 km, avec 2 Go | à un virgule cinq kilomètre, avec deux gigaoctets
fr | le 1er mai, le 3 janv. 2020, les 4/5 juin | le premier mai, le trois janvier deux mille vingt, les quatre, cinq juin
fr | pour 2 500,50 € | pour deux mille cinq cents euros et cinquante centimes
fr | et 3 l'ont vu | et trois l'ont vu
fr_BE | a 75 ou 92 ans | a septante-cinq ou nonante-deux ans
fr_CH | a 80 ans et 5.50 CHF | a huitante ans et cinq francs et cinquante centimes
de | um 11:45 Uhr oder um 1 Uhr | um elf Uhr fünfundvierzig oder um ein Uhr
de | am 3. Mai 1984 | am dritten Mai neunzehnhundertvierundachtzig
de | Bonn, 3. Okt. 2020 | Bonn, dritter Oktober zweitausendzwanzig
de | vom 3. bis 5. Mai, am 3.5. auch | vom dritten bis fünften Mai, am dritten Mai auch
de | der 3. Platz in der 3. Klasse, ein 3. Mal | der dritte Platz in der dritten Klasse, ein drittes Mal
de | Der 1. FC kam als 2. an | Der erste FC kam als zweiter an
de | Er wurde 30. Dann ging er. | Er wurde dreißig. Dann ging er.
de | mit 1 Frau, nach 1 Jahr, für 1 € | mit einer Frau, nach einem Jahr, für einen Euro
de | nur 1 Stunde, Seite 1 Absatz 2 | nur eine Stunde, Seite eins Absatz zwei
de | von Ludwig XIV. gebaut, wie Elisabeth II. sagt | von Ludwig dem Vierzehnten gebaut, wie Elisabeth die Zweite sagt
de | hat 1 Mio. € und 3 Tsd. Bücher | hat eine Million Euro und drei tausend Bücher
de | für 5,- € oder 12,50 Euro | für fünf Euro oder zwölf Euro fünfzig Cent
de | die 1980er, 3-mal, 3,14 | die neunzehnhundertachtziger, dreimal, drei Komma eins vier
de | Köln gewann 21:19 | Köln gewann einundzwanzig zu neunzehn
de | hat z. B. Äpfel usw. Dann kam Abb. 5 | hat zum Beispiel Äpfel und so weiter. Dann kam Abbildung fünf
de_CH | für Fr. 1'030.50 | für eintausenddreissig Franken fünfzig Rappen
it | il 1° maggio, al 3° posto, con 30° | il primo maggio, al terzo posto, con trenta gradi
it | con 1 studente, 1 donna e 1 uomo | con uno studente, una donna e un uomo
it | l'8 marzo, alle 9.30 o all'1:00 | l'otto marzo, alle nove e trenta o all'una
it | dalle 9,30 alle 12,45, con le 10,25 tonnellate | dalle nove e trenta alle dodici e quarantacinque, con le dieci virgola venticinque tonnellate
it | fino alle 10,25 tonnellate | fino alle dieci virgola venticinque tonnellate
fr | à 0h30, par 0 °C | à zéro heure trente, par zéro degré Celsius
pt | a 0 °C | a zero graus Celsius
pt | por R$ 5/kg ou R$ 20/mês | por cinco reais por quilograma ou vinte reais por mês
de | für 12 €/m² oder 3 €/Tag | für zwölf Euro pro Quadratmeter oder drei Euro pro Tag
es | por 2 €/l, y/o no | por dos euros por litro, y/o no
it | nel XIX secolo, Pio IX, parte II | nel diciannovesimo secolo, Pio nono, parte seconda
it | alla sig.ra Neri 3,20 € o 5 mln di euro | alla signora Neri tre euro e venti centesimi o cinque milioni di euro
pt | por R$ 200 ou R$ 2,5 bi | por duzentos reais ou dois vírgula cinco bilhões de reais
pt | tem 2 casas, 2 dias e 2 mil pessoas | tem duas casas, dois dias e duas mil pessoas
pt | em 15-03-2024 | em quinze de março de dois mil e vinte e quatro
pt | às 2h ou às 14h30min | às duas horas ou às catorze horas e trinta minutos
pt | na Av. Brasil, n.º 2, 3ª porta | na avenida Brasil, número dois, terceira porta
pt_BR | em 1 de maio, 16,50 € | em primeiro de maio, dezesseis euros e cinquenta centavos
pt_PT | em 1 de maio, 16,50 € | em um de maio, dezasseis euros e cinquenta cêntimos
pt_PT | são 1000000000 € | são mil milhões de euros
"""  # noqa: E501
ROWS = [line.split(" | ") for line in READINGS.strip().split("\n")]


def said(text, language):
    return rewrite(text, spoken_forms(text, language))


def given_to_espeak(text, language):
    return rewrite(text, read(text, style_of(language), for_espeak=True))


@pytest.mark.parametrize(("language", "written", "spoken"), ROWS)
def test_a_form_is_read_as_a_speaker_reads_it(language, written, spoken):
    assert said(written, language) == spoken


@pytest.mark.parametrize(("language", "written"), [row[:2] for row in ROWS])
def test_arriving_text_and_a_books_sentences_are_read_as_whole_text_is(language, written):
    voice = VOICE | {"language": language}
    expected = " ".join(heard(whole(written, **voice)))
    # A first piece may end at a comma, and a figure that opens the next gets a capital.
    assert " ".join(heard(arriving(written, **voice))).lower() == expected.lower()
    sentences = tagged_sentences(written, 300, language)
    assert " ".join(heard(whole(each.text, **voice))[0] for each in sentences) == expected


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("fr", ["Voici M. Dupont. ", "Il aime l'art. ", "Elle non."]),
        ("de", ["Er kam am 3. Mai an. ", "Siehe Abb. 5 dazu."]),
    ],
)
def test_a_book_is_cut_at_the_ends_of_its_sentences_alone(language, sentences):
    pieces = tagged_sentences("".join(sentences), 300, language)
    assert [piece.text.strip() for piece in pieces] == [each.strip() for each in sentences]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", "Vi el CD y le DI el MIX. Nunca VI la talla XL, los rayos X ni La Ira de Li Xi."),
        ("es", "Leyó a J. M. Coetzee, a A. C. Grayling y a Carlos V. Pérez."),
        (
            "fr",
            "Le CD de Ce matin. Me voilà ! Ire, Vie et Ver, de J. M. Barrie et George M. Cohan.",
        ),
        ("de", "Die CD im MIX: Vitamin C, Größe XL, Tag X, DI und MI, von Peter V. Müller."),
        ("it", "VI AMO. Vi dico che il CD DI MIA madre è un MIX. Li vidi ne I promessi sposi."),
        ("pt", "Vi o CD e li o MIX. Eu VI o raio X de Ira e Ivo."),
    ],
)
def test_a_word_that_looks_like_a_numeral_or_a_title_stays(language, text):
    assert spoken_forms(text, language) == []


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", "2-1"),
        ("es", "2 500 mg"),
        ("es", "5551234"),
        ("es_US", "03/04/2025"),
        ("de", "5-10"),
        ("de", "3.11.2"),
        ("de", "3:45 Minuten"),
        ("fr", "1.500"),
        ("fr", "32/13/2025"),
        ("it", "007"),
        ("pt", "1" * 16 + " €"),
    ],
)
def test_a_doubtful_figure_is_left_to_the_literal_reading(language, text):
    assert re.findall(r"\d", said(text, language)) == re.findall(r"\d", text)


def test_a_currency_between_two_numbers_is_given_to_neither():
    assert "cinquante euros" not in said("pour 12 € 50", "fr")


def test_a_text_that_puts_the_month_first_is_followed():
    assert said("el 03/15/2024 y el 03/04/2024", "es").count("de marzo") == 2


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("fr", "a 82 ou 80 ans", "a 82 ou quatre-vingts ans"),
        ("de", "mit 42 oder 21", "mit 42 oder ein und zwanzig"),
        ("it", "con 116 o 16", "con 116 o sedici"),
    ],
)
def test_espeak_keeps_the_digits_of_a_number_whose_words_it_says_wrongly(language, written, spoken):
    assert given_to_espeak(written, language) == spoken


def test_each_spoken_word_maps_to_what_was_written():
    text = "M. Roux paie 2,50 € le 3 mai."
    (piece,) = whole(text, **VOICE, language="fr")
    sources = [text[slice(*piece.source(*w.span()))] for w in re.finditer(r"\w+", piece.spoken)]
    assert sources == ["M.", "Roux", "paie", *["2,50 €"] * 5, "le", "3", "mai"]


def test_a_lone_numeral_is_a_number_only_in_a_heading():
    assert [form.words for form in spoken_forms("IV", "es", heading=True)] == ["Cuatro"]
    assert spoken_forms("IV", "es") == []


@pytest.mark.parametrize(
    ("text", "kind", "format", "language", "spoken"),
    [
        ("-1.500", "cardinal", None, "es", "menos mil quinientos"),
        ("21.", "ordinal", None, "de", "einundzwanzigster"),
        ("1re", "ordinal", None, "fr", "première"),
        ("20 14", "digits", None, "it", "due zero, uno quattro"),
        ("03/04/2025", "date", "mdy", "fr", "quatre mars deux mille vingt-cinq"),
        ("R$ 2", "currency", None, "pt", "dois reais"),
        ("dos", "cardinal", None, "es", None),
        ("13/13/2025", "date", "dmy", "es", None),
    ],
)
def test_say_as_reads_the_kind_that_is_named(text, kind, format, language, spoken):
    assert say_as(text, kind, format, language) == spoken


seeded = settings(derandomize=True, max_examples=400, deadline=None, database=None)
languages = st.sampled_from(["es", "es_MX", "fr", "fr_CH", "de", "de_CH", "it", "pt", "pt_PT"])
FRAGMENTS = [
    *" \n.,:/-–−+$€%°ºª'()½²",
    *[" ", " ", "\xa0", " €", "R$ ", " USD", " km", "h", " h", " min", " Uhr", " p. m.", "e", "er"],
    *[
        " mil",
        " M",
        " Mio.",
        " mai",
        " de mayo",
        ". Mai",
        " Okt.",
        "am ",
        "le ",
        "a las ",
        " casas",
    ],
    *["Louis ", "XIV", "I", "siglo ", "M. ", "Nr. ", "etc.", "[S1]", "000"],
]
figures = st.text("0123456789", min_size=1, max_size=4) | st.integers(1, 31).map(str)
jumbles = st.lists(st.sampled_from(FRAGMENTS) | figures, max_size=9).map("".join)


@seeded
@given(jumbles | st.text(max_size=30), languages, st.booleans())
def test_replacements_are_in_order_inside_the_text_and_outside_tags(text, language, heading):
    done, replacements = 0, spoken_forms(text, language, heading=heading)
    for start, end, words in replacements:
        assert done <= start < end <= len(text)
        assert words.strip()
        done = end
    assert rewrite(text, replacements).count("[S1]") == text.count("[S1]")


@seeded
@given(jumbles, st.permutations("0123456789"), jumbles, languages)
def test_changing_a_digit_among_any_signs_changes_what_is_said(left, digits, right, language):
    one, other = (given_to_espeak(left + digit + right, language) for digit in digits[:2])
    assert one != other


@seeded
@given(
    st.integers(1, 10**7),
    st.sampled_from(["1", "05", "50", "125"]),
    st.sampled_from(["{}", "{} €", "{} km", "{} %", "{} casas", "{} mil"]),
    languages,
)
def test_changing_a_sign_or_a_mark_changes_what_is_said(units, decimals, form, language):
    figures = [f"{units},{decimals}", f"-{units},{decimals}", f"{units}-{decimals}", str(units)]
    figures += [f"{units},{decimals}1"] + [f"{units}{decimals}"] * (len(decimals) < 3)
    assert len({given_to_espeak(form.format(each), language) for each in figures}) == len(figures)


@seeded
@given(jumbles, st.sampled_from(["cardinal", "ordinal", "date", "time", "digits"]), languages)
def test_say_as_gives_words_or_nothing(text, kind, language):
    assert re.fullmatch("[^0-9]+", say_as(text, kind, "dmy", language) or "none")


def test_only_the_language_in_use_is_loaded_and_cldr_only_for_a_figure():
    program = (
        "import sys; from voicehub_text.forms import spoken_forms as forms\n"
        "for text, language in [('He is 5.', 'en'), ('M. Roux.', 'fr'), ('Il a 5 €.', 'fr')]:\n"
        "    forms(text, language)\n"
        "    tables = [m[-2:] for m in sys.modules if '.european.tables.' in m]\n"
        "    print(*tables, 'babel' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["False", "fr False", "fr True"], done.stderr
