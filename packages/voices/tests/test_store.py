"""The folder of voices."""

import subprocess
import sys
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub.plugin import AtomicFile
from voicehub_testing import tone_wav
from voicehub_voices import StoredVoice, VoiceStore

CLIP = tone_wav(1.5)
STALLED_UPLOAD = """
import os, sys
from voicehub.plugin import AtomicFile
from voicehub_voices import StoredVoice, VoiceStore
os.fsync = lambda _: (print(flush=True), input())
VoiceStore(sys.argv[1]).add(StoredVoice("Bo", "form 8", None, None, 0, lambda: b"recording"))
"""


def voice(name="Ada", clip=CLIP, text="Hum."):
    return StoredVoice.checked(name, clip, consent="form 7", reference_text=text)


def test_a_reader_never_gets_one_voices_clip_with_anothers_words(tmp_path):
    clips = {str(pitch): tone_wav(1, pitch=pitch) for pitch in (220, 330)}
    takes, store = (
        [voice(clip=clip, text=text) for text, clip in clips.items()],
        VoiceStore(tmp_path),
    )
    store.add(takes[0])
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [store.add(take, overwrite=True) for take in takes * 20])
        while not writing.done():
            found = store.find("Ada")
            assert found.clip() == clips[found.transcript]
    assert (writing.result(), len(list(tmp_path.iterdir()))) == ([True] * 40, 1)
    assert store.find("Ada").clip() == clips["330"]


def test_a_voice_that_was_found_outlives_its_file_and_a_listed_one_says_that_it_changed(tmp_path):
    (store := VoiceStore(tmp_path)).add(voice())
    found, (listed,) = store.find("Ada"), store
    assert listed.clip() == CLIP
    store.add(voice(clip=tone_wav(2), text="New."), overwrite=True)
    with pytest.raises(InvalidInputError, match="has changed"):
        listed.clip()
    store.delete("Ada")
    assert (found.clip(), found.transcript) == (CLIP, "Hum.")


def test_an_upload_that_another_overtakes_is_refused(tmp_path):
    store = VoiceStore(tmp_path)

    def overtaken():
        store.add(voice(text="First."))
        return CLIP

    with pytest.raises(InvalidInputError, match="stored already"):
        store.add(StoredVoice("ada", "form 8", "Second.", None, 0, overtaken))
    assert (store.find("Ada").transcript, len(list(tmp_path.iterdir()))) == ("First.", 1)


@pytest.mark.parametrize(
    "later",
    [lambda store: VoiceStore(store.folder), lambda s: s.add(voice()), lambda s: s.delete("Ada")],
    ids=["opening", "adding", "deleting"],
)
def test_the_recording_of_a_killed_upload_is_swept(tmp_path, later):
    store = VoiceStore(tmp_path)
    command = [sys.executable, "-c", STALLED_UPLOAD, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as upload:
        upload.stdout.readline()
        VoiceStore(tmp_path)
        (part,) = tmp_path.glob(".*.part")  # its writer is alive
        upload.kill()
    assert b"recording" in part.read_bytes()
    later(store)
    assert not part.exists()


def test_a_sweep_spares_the_unfinished_file_of_another_writer(tmp_path):
    with AtomicFile(tmp_path / "speech.wav").open() as file:
        file.write(CLIP)
        file.flush()
        VoiceStore(tmp_path)
    assert (tmp_path / "speech.wav").read_bytes() == CLIP


def test_a_write_that_fails_keeps_the_old_voice(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (store := VoiceStore(tmp_path)).add(voice())
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        store.add(voice(text="New."), overwrite=True)
    assert (store.find("Ada").transcript, len(list(tmp_path.iterdir()))) == ("Hum.", 1)


@pytest.mark.parametrize(
    ("record", "words"),
    [('{"version": 2}', "version 2"), ('{"version": 1}', "damaged"), ("[", "damaged")],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, record, words):
    (store := VoiceStore(tmp_path)).add(voice())
    with zipfile.ZipFile(*tmp_path.iterdir(), "w") as archive:
        archive.writestr("voice.json", record)
    with pytest.raises(InvalidInputError, match=f"ada-.*{words}"):
        store.find("Ada")
    with pytest.warns(VoiceHubWarning, match=words):
        assert list(store) == []
    assert store.delete("Ada")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_file_that_understates_its_size_is_not_unpacked(tmp_path, method):
    (store := VoiceStore(tmp_path)).add(voice())
    with zipfile.ZipFile(*tmp_path.iterdir(), "w", method) as archive:
        archive.writestr("voice.json", bytes(2**24))
        archive.getinfo("voice.json").file_size = 100
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInputError, match="damaged"):
            store.find("Ada")
        assert tracemalloc.get_traced_memory()[1] < 14 * 2**20
    finally:
        tracemalloc.stop()
