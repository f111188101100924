"""Chinese and Japanese figures. The two write the same forms, and differ in their words."""

import re
import unicodedata
from dataclasses import dataclass

from voicehub_text.forms.cldr import spell
from voicehub_text.forms.names import table
from voicehub_text.forms.rules import Match, Reading, Rule, Style, after, any_of, before

#: Not inside a Latin word, or a longer figure such as `1.2.3`.
_START = r"(?<![A-Za-z\d_.])(?<!\d[,:/])"
_END = r"(?![A-Za-z\d_]|[.,:/]\d)"
_DECIMAL = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,9}(?!\d)|\d++)(?:\.\d++)?"
_MINUS = r"(?<![A-Za-z\d%℃°年月日号時点分])[-−]"
_MOBILE = r"1[3-9]\d{9}"
_CODE_CUE = r"(?:电话|号码|编号|[证密]码|邮编|拨打|番号)\D{0,2}"
#: Before these, Chinese says 两 for two.
_COUNTED = "[个個只位本件条张台辆次天种份名岁倍杯瓶块元人家周万亿千]|小时|分钟|公[里斤]|年(?!级)|点"


@dataclass(frozen=True)
class _Language:
    """A language's words, and the rules that use them."""

    code: str
    digits: str
    minus: str
    point: str
    to: str
    #: Templates, with `{}` for each number.
    fraction: str
    hour: str
    units: dict[str, str]
    currencies: dict[str, str]

    def rules(self) -> list[Rule]:
        """In the order in which they are tried."""
        amount = rf"(?P<number>(?:{_MINUS}|{_START}){_DECIMAL})"
        return [
            Rule(rf"{_START}(\d{{4}})([-/.])(\d\d?)\2(\d\d?){_END}", self.date),
            Rule(rf"{_START}\+?\d{{1,4}}(?:-\d{{2,8}}){{2,4}}{_END}", self.telephone),
            Rule(rf"{_START}(?:0\d{{2,3}}-\d{{7,8}}|\d{{3}}-\d{{4}}(?<!00)){_END}", self.telephone),
            Rule(r"(?<=[\d%℃年月日])[-–~～〜](?=\d)", self.range_dash),
            Rule(rf"{_START}([01]?\d|2[0-4])[:：]([0-5]\d)(?:[:：]([0-5]\d))?{_END}", self.time),
            Rule(rf"(?:{_MINUS}|{_START})([1-9]\d{{0,3}})/([1-9]\d{{0,3}}){_END}", self.parts),
            Rule(
                rf"({any_of(self.currencies)})({_DECIMAL}){_END}([千万萬亿億兆]*+)[元円]?",
                self.money,
            ),
            Rule(rf"{amount} ?(?P<unit>{any_of(self.units)})(?![A-Za-z/\d²³])", self.measure),
            Rule(rf"{amount}{_END}", self.number),
            Rule("[①-⒛⓪-⓿❶-➓㉑-㉟㊱-㊿]", self.circled),
        ]

    def each_digit(self, written: str) -> str:
        """Digit by digit."""
        return "".join(self.digits[int(digit)] for digit in re.findall("[0-9]", written))

    def cardinal(self, written: str) -> str:
        """A decimal number. From a trillion up, whose name varies by region, digit by digit."""
        whole, point, decimals = re.sub(r"[^\d.]", "", written).partition(".")
        if whole[0] == "0" or len(whole) > 12:
            said = self.each_digit(whole)
        else:
            said = spell(int(whole), self.code, "cardinal")
            if self.code == "zh" and 0 < int(whole) // 10**4 % 10**4 < 1000:
                # CLDR leaves out the 零 of 一亿零一十万.
                said = re.sub("亿(?!零)", "亿零", said).replace("零十", "零一十")
        sign = self.minus if written[0] in "-−" else ""
        return sign + said + (self.point + self.each_digit(decimals) if point else "")

    def number(self, found: Match, style: Style) -> Reading:
        """A number by itself, which the character after it makes a year or a count."""
        written = found[0]
        if written.isdigit() and after(found, "[月日号時点分秒]"):
            written = written.lstrip("0") or "0"
        is_counted = after(found, rf" ?(?:{_COUNTED}|円)")
        is_code = re.fullmatch(_MOBILE, written) or before(found, _CODE_CUE)
        if written.isdigit() and is_code and not is_counted:
            return self.each_digit(written)
        if self.code == "zh":
            is_year = after(found, r"(?:[-–~～至到]\d{4})? ?年(?![前多来]|的?历史)")
            if is_year and re.fullmatch(r"[12]\d{3}", written):
                return self.each_digit(written)
            if written == "2" and is_counted and not before(found, r"第 ?|\d[-–~～]"):
                return "两"
        return self.cardinal(written)

    def date(self, found: Match, style: Style) -> Reading:
        """`2024-03-05`."""
        if not (1 <= int(found[3]) <= 12 and 1 <= int(found[4]) <= 31):
            return None
        year = self.each_digit(found[1]) if self.code == "zh" else self.cardinal(found[1])
        month, day = (self.cardinal(found[group].lstrip("0")) for group in (3, 4))
        return f"{year}年{month}月{day}日"

    def time(self, found: Match, style: Style) -> Reading:
        """`12:30`, unless it is a score."""
        if before(found, r"(?:比分|比例|比率|スコア)\D{0,2}"):
            return None
        hour, minute, second = (self.cardinal(str(int(part or 0))) for part in found.groups())
        if self.code == "zh":
            hour = "两" if hour == "二" else hour
            minute = "零" + minute if "00" < found[2] < "10" else minute
        said = self.hour.format(hour)
        if found[2] != "00" or found[3]:
            said += f"{minute}分"
        return f"{said}{second}秒" if found[3] else said

    def telephone(self, found: Match, style: Style) -> Reading:
        """`03-1234-5678`."""
        groups = "、".join(map(self.each_digit, found[0].split("-")))
        return f"+{groups}" if found[0][0] == "+" else groups

    def range_dash(self, found: Match, style: Style) -> Reading:
        """The dash of `3-5天`. With no word after it, `3-5` may be a score or a sum."""
        is_counted = after(found, r"[\d.:]+(?:[%℃]|[^\W\d])") or before(found, r":\d\d")
        return self.to if found[0] != "-" or is_counted else None

    def parts(self, found: Match, style: Style) -> Reading:
        """`1/2`, unless a weekday after it makes it a date."""
        if int(found[1]) >= int(found[2]) or after(found, r" ?[(（]|から|まで|に"):
            return None
        sign = "" if found[0][0].isdigit() else self.minus
        return sign + self.fraction.format(self.cardinal(found[2]), self.cardinal(found[1]))

    def money(self, found: Match, style: Style) -> Reading:
        """`¥12.50`, `$3万`."""
        amount = re.sub(r"\.0+$|(\.\d*[1-9])0+$", r"\1", found[2])
        return self.cardinal(amount) + found[3] + self.currencies[found[1]]

    def measure(self, found: Match, style: Style) -> Reading:
        """`50%`, `-5℃`. The sign goes before a unit that is said first."""
        size = found["number"].lstrip("-−")
        said = self.units[found["unit"]].format(self.cardinal(size))
        return said if size == found["number"] else self.minus + said

    def circled(self, found: Match, style: Style) -> Reading:
        """`①`."""
        return self.cardinal(str(int(unicodedata.numeric(found[0]))))


_LANGUAGES = {
    "zh": _Language(
        code="zh",
        digits="零一二三四五六七八九",
        minus="负",
        point="点",
        to="到",
        fraction="{}分之{}",
        hour="{}点",
        units=table("""
            %=百分之{}; ‰=千分之{}; ℃ °C={}摄氏度; ℉ °F={}华氏度; °={}度; km={}公里; m={}米
            cm={}厘米; mm={}毫米; kg={}千克; g={}克; mg={}毫克; L={}升; ml mL={}毫升
            km/h=每小时{}公里; m² ㎡={}平方米; km²={}平方公里; m³={}立方米; ms={}毫秒; kW={}千瓦
        """),
        currencies=table("¥=元; $ US$=美元; HK$=港元; €=欧元; £=英镑; ₩=韩元"),
    ),
    "ja": _Language(
        code="ja",
        digits="零一二三四五六七八九",
        minus="マイナス",
        point="点",
        to="から",
        fraction="{}分の{}",
        hour="{}時",
        units=table("""
            %={}パーセント; ℃ °C °={}度; km={}キロメートル; m={}メートル; cm={}センチメートル
            mm={}ミリメートル; kg={}キログラム; g={}グラム; mg={}ミリグラム; L={}リットル
            ml mL={}ミリリットル; km/h=時速{}キロメートル; m² ㎡={}平方メートル
        """),
        currencies=table("¥=円; $ US$=ドル; €=ユーロ; £=ポンド; ₩=ウォン"),
    ),
}
RULES = {code: language.rules() for code, language in _LANGUAGES.items()}


def say_as(text: str, kind: str, code: str) -> str | None:
    """The words for SSML's `say-as`, or None if `text` is not of that kind."""
    language = _LANGUAGES[code]
    if kind in ("digits", "telephone", "characters") and re.fullmatch(r"[\d\s()-]+", text):
        return "、".join(map(language.each_digit, re.findall(r"\d+", text)))
    if kind in ("cardinal", "number") and re.fullmatch(f"[-−]?{_DECIMAL}", text):
        return language.cardinal(text)
    if kind == "ordinal" and text.isascii() and text.isdigit():
        return "第" + language.cardinal(text)
    read = {"date": language.date, "time": language.time, "fraction": language.parts}.get(kind)
    for each in RULES[code]:
        if each.read == read and (found := each.pattern.fullmatch(text)):
            said = each.read(found, Style(code))
            return said if isinstance(said, str) else None
    return None
