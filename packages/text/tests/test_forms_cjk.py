"""Chinese and Japanese spoken forms."""

import pytest

from voicehub_text.forms import say_as, spoken_forms
from voicehub_text.forms.rules import rewrite


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("zh", "2024年3月05日，2024-03-05", "二零二四年三月五日，二零二四年三月五日"),
        ("zh", "有2000年的历史", "有二千年的历史"),
        ("zh-CN", "第2名有2个，共１１０个", "第二名有两个，共一百一十个"),
        ("cmn", "涨了50%，气温-5℃", "涨了百分之五十，气温负五摄氏度"),
        ("zh", "¥12.50或$3万", "十二点五元或三万美元"),
        ("zh", "2:05到3-5天，-1/3", "两点零五分到三到五天，负三分之一"),
        ("zh", "电话13800138000", "电话一三八零零一三八零零零"),
        ("zh", "100100000人", "一亿零一十万人"),
        ("zh", "[S1]v1.2.3，MP3，比分3:2", "[S1]v1.2.3，MP3，比分3:2"),
        ("ja", "2024年3月5日に¥1,200で2個", "二千二十四年三月五日に千二百円で二個"),
        ("ja-JP", "12:30、50%、1/2、3〜5日", "十二時三十分、五十パーセント、二分の一、三から五日"),
        ("ja", "03-1234-5678、①", "零三、一二三四、五六七八、一"),
    ],
)
def test_a_form_is_read_as_a_reader_would(language, written, spoken):
    assert rewrite(written, spoken_forms(written, language)) == spoken


@pytest.mark.parametrize(
    ("text", "kind", "spoken"),
    [
        ("110", "digits", "一一零"),
        ("110", "cardinal", "一百一十"),
        ("2", "ordinal", "第二"),
        ("2024/3/5", "date", "二零二四年三月五日"),
        ("8:00", "time", "八点"),
        ("8:00", "date", None),
    ],
)
def test_say_as_reads_the_named_kind_or_nothing(text, kind, spoken):
    assert say_as(text, kind, None, "zh") == spoken
