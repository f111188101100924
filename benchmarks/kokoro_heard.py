"""python -m benchmarks.kokoro_heard

What Whisper hears of Kokoro's languages besides English. The sentences are model-written. It needs
transformers, jiwer, and opencc, since Whisper writes Chinese in either script.
"""

import re

import jiwer
import soxr
from opencc import OpenCC
from packages.kokoro.tests.kokoro_folder import kokoro_folder
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from voicehub import AutoModelForTextToSpeech

WHISPER = "openai/whisper-small"
#: For each language, a voice and its sentences.
TEXTS = {
    ("es", "ef_dora"): """
        El tren sale de la estación al amanecer.
        ¿Dónde dejaste las llaves del coche?
        Mi abuela prepara una sopa deliciosa los domingos.
        Ella dijo: «Mañana lloverá en la sierra».
        Los niños juegan en el parque (cuando hace sol).
        Necesito comprar pan, queso y naranjas.
        ¡Qué película tan aburrida!
        El perro corre detrás de la bicicleta roja.
    """,
    ("fr", "ff_siwis"): """
        Le train quitte la gare avant le lever du soleil.
        Où as-tu laissé les clés de la voiture ?
        Ma grand-mère prépare une soupe délicieuse le dimanche.
        Elle a dit : « Demain, il pleuvra sur la montagne. »
        Les enfants jouent dans le jardin (quand il fait beau).
        Je dois acheter du pain, du fromage et des oranges.
        Quel film ennuyeux !
        Le chien court derrière un vélo rouge.
    """,
    ("it", "if_sara"): """
        Il treno lascia la stazione prima dell'alba.
        Dove hai messo le chiavi della macchina?
        Mia nonna prepara una zuppa buonissima ogni domenica.
        Lei disse: «Domani pioverà in montagna».
        I bambini giocano in giardino (quando c'è il sole).
        Devo comprare pane, formaggio e arance.
        Che film noioso!
        Il cane corre dietro a una bicicletta rossa.
    """,
    ("pt", "pf_dora"): """
        O trem sai da estação antes do amanhecer.
        Onde você deixou as chaves do carro?
        Minha avó prepara uma sopa deliciosa aos domingos.
        Ela disse: “Amanhã vai chover na serra”.
        As crianças brincam no jardim (quando faz sol).
        Preciso comprar pão, queijo e laranjas.
        Que filme chato!
        O cachorro corre atrás de uma bicicleta vermelha.
    """,
    ("ja", "jf_alpha"): """
        電車は朝早く駅を出発します。
        車の鍵をどこに置きましたか？
        祖母は日曜日に温かいスープを作ります。
        彼女は「明日は雨が降る」と言いました。
        天気がいい日は、公園で散歩をします。
        パンとチーズと牛乳を買ってください。
        この映画は本当に面白かった！
        白い犬が赤い自転車を追いかけています。
    """,
    ("zh", "zf_xiaoxiao"): """
        火车在天亮以前离开了车站。
        你把汽车的钥匙放在哪里了？
        奶奶每个星期天都做好喝的汤。
        老师说：“明天山上会下雨。”
        天气好的时候，孩子们在公园里玩。
        我需要买面包、牛奶和水果。
        这部电影真没意思！
        小狗跟在红色的自行车后面跑。
    """,
}


def main() -> None:
    kokoro = AutoModelForTextToSpeech.from_pretrained(kokoro_folder())
    processor = WhisperProcessor.from_pretrained(WHISPER)
    whisper, simplified = WhisperForConditionalGeneration.from_pretrained(WHISPER), OpenCC("t2s")

    def heard(text: str, language: str, voice: str) -> str:
        audio = soxr.resample(kokoro.generate(text, voice=voice).audio, 24000, 16000)
        features = processor(audio, sampling_rate=16000, return_tensors="pt")
        tokens = whisper.generate(**features, language=language)
        written = processor.batch_decode(tokens, skip_special_tokens=True)[0]
        return simplified.convert(written) if language == "zh" else written

    print("| Language | Voice | Errors | Rate | Heard differently |\n|---|---|---|---|---|")
    for (language, voice), lines in TEXTS.items():
        unit = re.compile(r"\w" if language in ("ja", "zh") else r"\w+")
        texts = [line.strip() for line in lines.strip().splitlines()]
        replies = [heard(text, language, voice) for text in texts]
        said, got = ([" ".join(unit.findall(t.lower())) for t in ts] for ts in (texts, replies))
        rate, units = jiwer.wer(said, got), len(" ".join(said).split())
        others = " ".join(reply for reply, a, b in zip(replies, said, got, strict=True) if a != b)
        errors = f"{round(rate * units)} of {units}"
        print(f"| {language} | {voice} | {errors} | {rate:.1%} | {others} |", flush=True)


if __name__ == "__main__":
    main()
