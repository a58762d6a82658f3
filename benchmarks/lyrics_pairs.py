"""Seeded pairs of made-up lyrics, full of what tokenisers get wrong."""

import unicodedata
from collections.abc import Iterator
from itertools import cycle, islice
from random import Random

WORDS = {
    "en": "the night I you love Moon don't we're runnin' 'round 'n' rock'n'roll boys' o'clock "
    "Mr. Mrs. No. a.m. U.S.A. vs. '90s 5's oh-oh R&B",
    "de": "die Nacht ich Straße STRASSE schön für wie geht's GEHT'S wie'n für'n Für'N sowie'n "
    "hab' 'ne so'n gibt's'n z.B. usw. Dr. Nr. 3. Süd-West",
    "fr": "la nuit je cœur été À j'ai l'aube qu'est-ce aujourd’hui p't-êt' d’ 'tain M. Mme. etc. "
    "c.-à-d. dit-elle nº",
    "es": "la noche yo niño qué Vámonos pa' to'a 'tá ¿qué? ¡ay! Sr. Sra. EE.UU. pág. 1º ay-ay",
    "it": "la notte io così È l'amore po' 'sta dell'anima un’ora c'è Sig. ecc. dott. Art.",
    "ru": "ночь я Ты любовь поёт ДА кто-то д'Артаньян т.е. г. ул. й",
    "ja": "夜 夜の空 きみ ラーメン スター ｽﾀｰ 人々 が 3つ 「夢」 。 、 ・ 𠮷",
    "zh": "我 我爱你 月亮 天空 ， 。 《歌》 （啊） ！ 〇 三个",
    "th": "รัก คืนนี้ สวัสดี น้ำ ๆ ฯ ๑๒ ก.ค.",
    "ko": "밤 사랑해 오늘 너를 ㅋㅋ 愛 1절",
}

# Each of these goes between words, or is glued to one.
ODDITIES = {
    "apostrophes": ["'", "'", "’", "‘", "‚", "ʼ", "`", "´", "''", "'s", "'n", "'''"],
    "quotes": ['"', "“", "”", "„", "«", "»", "«\xa0", "\xa0»", "‹", '."', ',"', '",', "...”"],
    "dashes": ["-", "-", "--", "–", "—", "‐", "‑", "_", "@-@"],
    "digits": ["5", "42", "1,000.50", "1\xa0000", "3.", ",5", "5,", "50 %", "½", "²", "٣", "５"],
    "stops": [".", ".", ",", ",", ",,", "!", "?", "?!", ":", ";", "/", "&", "#", "\\", "§"],
    # DOTMULTI is the name that Moses gives an ellipsis. Its releases disagree if a dot follows.
    "ellipses": ["..", "...", "…", "....", ". . .", "DOTMULTI "],
    "asterisks": ["*", "**", "***", "f**k", "*a*", "s*'t"],
    "brackets": ["(", ")", "(", ")", "()", "[", "]", "{", "[MUSIC PLAYING]", "<L>", "（"],
    "marks": ["\u0301", "\u0308", "\u0323\u0302", "\u200d", "\u200c", "\u3099", "\u094d"],
    "symbols": ["♪", "$", "+", "°", "😀", "❤️", "👩‍🎤", "1️⃣", "\ufeff", "\u200b", "\xad", "\0"],
    "scripts": ["αγάπη", "ΟΔΟΣ", "حب", "שלום", "प्यार", "ສະບາຍ", "ខ្មែរ", "ဂီတ", "བོད་", "ㄅ", "սեր"],
    "letters": ["İ", "ı", "ẞ", "ſ", "ǅ", "µ", "ー", "Ⅳ", "ⓐ", "\u212a0", "\u21260", "ﬁ"],
    "spaces": ["\xa0", "\xa0", "  ", "\t", "\u202f", "\u3000", "\u2028", "\x0c", "\x85", "\x1c"],
}
LINE_ENDS = ["\n"] * 30 + ["\n\n"] * 8 + ["\r\n"] * 4
LINE_ENDS += ["\n\n\n", "\r\n\r\n", " \n", "\n ", "\n \n", "\n♪\n", "\n \n\xa0\n", "\r"]


def generate_pairs(count: int, seed: int) -> Iterator[tuple[str, str, str]]:
    """(reference, output, language), with the languages in turn."""
    random = Random(seed)
    for language in islice(cycle(WORDS), count):
        yield (*_Song(random, language).texts(), language)


class _Song:
    def __init__(self, random: Random, language: str) -> None:
        self._random = random
        self._words = WORDS[language].split()
        self._oddness = random.choice([0.0, 0.1, 0.3, 0.7])
        # A few kinds at a time meet each other more often than all at once would.
        self._oddities = random.sample(list(ODDITIES.values()), random.randint(1, 5))

    def texts(self) -> tuple[str, str]:
        reference = self._pieces()
        unrelated = self._random.random() < 0.1
        output = self._pieces() if unrelated else [self._mishear(piece) for piece in reference]
        return "".join(reference), "".join(output)

    def _pieces(self) -> list[str]:
        length = self._random.choice([0, 2, 5, 5, 10, 10, 20, 20, 40, 100])
        return [self._piece() for _ in range(length)]

    def _piece(self) -> str:
        random = self._random
        if random.random() < 0.15:
            return random.choice(LINE_ENDS)
        if random.random() < self._oddness:
            text = random.choice(random.choice(self._oddities))
        elif random.random() < 0.1:
            text = random.choice(random.choice(list(WORDS.values())).split())
        else:
            text = random.choice(self._words)
        return text if random.random() < self._oddness else f"{text} "

    def _mishear(self, piece: str) -> str:
        if self._random.random() < 0.7:
            return piece
        decomposed = unicodedata.normalize("NFD", piece)
        other = self._piece()
        return self._random.choice(
            ["", other, piece + other, piece * 2, piece.upper(), piece.lower(), decomposed]
        )
