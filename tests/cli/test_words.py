"""Finding words in a text as it was typed."""

import pytest

from paperlib.cli.words import read_stop_words, without_words, word_finder
from paperlib.text.tokens import tokenize
from paperlib.text.vocabulary import Vocabulary


@pytest.mark.parametrize(
    ("text", "known", "found"),
    [
        ("😀 Soup, SOUPS and ﬁsh’s", "soup fish", ["Soup", "ﬁsh"]),
        ("mail [e-mail] www.mail.org/mail", "mail", ["mail"]),
        ("Cafe\u0301 ХЛЕБ रोटी", "café хлеб रोटी", ["Cafe\u0301", "ХЛЕБ", "रोटी"]),
        ("新iPhone手机的价格", "iphone 手 手机 机的 价", ["iPhone", "手机", "价"]),
        ("อาหารดี", "อาห อา รดี", ["อาห", "รดี"]),
    ],
)
def test_known_words_are_found_where_they_stand(text, known, found):
    places = word_finder(Vocabulary(known.split()))(text)
    assert [text[start:end] for start, end, _ in places] == found
    assert all(known.split()[number] in tokenize(text[start:end]) for start, end, number in places)


@pytest.mark.parametrize(
    ("listed", "text", "left"),
    [
        ("acme, Don't; 404", "ACME’s acmes don’t 404 4040", "s acmes 4040"),
        ("a\nbr", '<a href="x">a link</a><br>', "link"),
        ("我们\n的", "我们的手机 我", "手机 我"),
        ("для", "ДЛЯ вас", "вас"),
    ],
)
def test_stop_words_are_taken_out(tmp_path, listed, text, left):
    (tmp_path / "stop.txt").write_text(listed, "utf-8")
    (kept,) = without_words([text], read_stop_words(tmp_path / "stop.txt"))
    assert kept.replace("’", " ").split() == left.split()
