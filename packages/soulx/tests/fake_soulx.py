"""SoulX-Podcast's API with its quirks. It beeps each turn's speaker and words."""

import email
import io
import json
import re

import numpy as np
import soundfile

from voicehub_testing import Reply, speech_pcm


def voice(turns):
    """The samples for these (speaker, words). The word FAIL fails the model."""
    if any("FAIL" in words for _, words in turns):
        raise RuntimeError("显存不足")
    pcm = b"".join(speech_pcm(f"{speaker}{words}", 24000) for speaker, words in turns)
    return (np.frombuffer(pcm, "<i2") / 32768).astype(np.float32)


def fields_of(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    fields = {}
    for part in email.message_from_bytes(head + request.body).get_payload():
        value = part.get_payload(decode=True)
        name = part.get_param("name", header="content-disposition")
        fields.setdefault(name, []).append(value if part.get_filename() else value.decode())
    return fields


def _speak(text, speakers):
    if speakers == 1:
        segments = [text if text.startswith("[S1]") else f"[S1]{text}"]
    else:
        after_brackets = (
            f"[{rest.partition(']')[0]}]{rest.split(']')[1]}"
            for rest in text.split("[")[1:]
            if "]" in rest
        )
        segments = [s.strip() for s in after_brackets if re.match(r"\[S[1-4]\]", s)]
    turns = [(int(segment[2]), segment[4:].partition("\n")[0]) for segment in segments]
    if not all(words for _, words in turns):
        raise RuntimeError("无效的对话文本格式")
    soundfile.write(wav := io.BytesIO(), voice(turns), 24000, "FLOAT", format="WAV")
    return wav.getvalue()


class FakeSoulX:
    def __init__(self):
        self.requests, self._tasks, self._files = [], {}, {}

    def __call__(self, request):
        self.requests.append(request)
        name = request.path.rpartition("/")[2]
        if request.path == "/health":
            health = {"model_loaded": True, "llm_engine": "hf", "active_tasks": 0}
            return Reply.json({**health, "gpu_available": False, "version": "1.0.0"})
        if request.path in ("/generate", "/generate-async"):
            return self._generate(fields_of(request), task=name != "generate")
        if name in self._tasks:
            states = self._tasks[name]
            return Reply.json({"task_id": name, **(states.pop(0) if states[1:] else states[0])})
        if name in self._files:
            return Reply(self._files[name])
        return Reply.json({"detail": "任务不存在"}, 404)

    def _generate(self, fields, task):
        text, speakers = fields["dialogue_text"][0], len(fields["prompt_audio"])
        transcripts = json.loads(fields["prompt_texts"][0]) if task else fields["prompt_texts"]
        if len(transcripts) != speakers:
            return Reply.json({"detail": "数量不匹配"}, 400)
        tags = re.findall(r"\[S([1-4])\]", text)
        if speakers > 1 and not (tags and int(max(tags)) <= speakers):
            return Reply.json({"detail": "说话人标记"}, 400)
        name = f"task{len(self._tasks)}"
        try:
            self._files[f"{name}.wav"] = wav = _speak(text, speakers)
            reply, end = Reply(wav), {"status": "completed", "result_url": f"/download/{name}.wav"}
        except RuntimeError as error:
            reason = f"语音生成失败: 模型推理失败: {error}"
            reply, end = Reply.json({"detail": reason}, 500), {"status": "failed", "error": reason}
        self._tasks[name] = [{"status": "processing", "result_url": None}, end]
        return Reply.json({"task_id": name, "status": "pending"}) if task else reply
