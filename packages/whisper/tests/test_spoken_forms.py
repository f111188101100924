"""A recogniser writes figures, whereas a voice that reads through espeak was given words."""

import pytest

from voicehub_whisper.compare import differences


@pytest.mark.parametrize(
    ("language", "text", "right", "wrong"),
    [
        ("es", "Son doce euros con cincuenta céntimos.", "Son 12,50 €.", "Son 12,15 €."),
        ("de", "Am dritten Mai, zum Beispiel.", "Am 3. Mai, z. B.", "Am 4. Mai, z. B."),
        ("pt", "Fica a dois quilômetros.", "Fica a 2 km.", "Fica a 2 m."),
    ],
)
def test_a_written_figure_agrees_with_its_spoken_form_alone(language, text, right, wrong):
    assert differences(text, right, language) == []
    assert differences(text, wrong, language)
