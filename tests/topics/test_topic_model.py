import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from scipy.stats import dirichlet
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from paperlib import HiddenWordTopics, infer, load
from paperlib.synthetic import LDA, Pure, TopicModel
from paperlib.topics.settings import Settings
from paperlib.topics.training import fit_topics

K, V = 4, 120
WORDS = [f"w{number:03}" for number in range(V)]


def make(n_topics=K, **settings):
    usual = {"effort": 0.05, "random_state": 0, "verbose": False, "device": "cpu"}
    return HiddenWordTopics(n_topics, **usual | settings)


@pytest.fixture(scope="module")
def world():
    return TopicModel(np.random.default_rng(1).dirichlet(np.full(V, 0.1), K).T, LDA(np.full(K, 0.3)), 25)


@pytest.fixture(scope="module")
def fitted(world):
    return make(effort=0.6).fit(world.sample(5000, 0)[0], words=WORDS)


@pytest.fixture(scope="module")
def counts(world):
    return world.sample(200, 1)[0]


@pytest.fixture(scope="module")
def tokens(counts):
    return [np.repeat(WORDS, row).tolist() for row in counts.toarray()]


def matched(world, topics):
    apart = np.abs(world.topics.T[:, None] - topics).sum(axis=2) / 2
    rows, order = linear_sum_assignment(apart)
    return order, apart[rows, order].max()


def gensim_corpus(counts):
    return (list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in counts)


def test_it_finds_the_topics_and_both_moments_of_the_posterior(world, fitted, counts):
    order, error = matched(world, fitted.components_)
    exact = infer(counts, world.topics, world.prior, random_state=0)
    deviation = np.sqrt(np.einsum("dkk->dk", exact.second_moment) - exact.mean**2)
    assert error < 0.06
    assert np.abs(fitted.transform(counts)[:, order] - exact.mean).sum(axis=1).mean() / 2 < 0.04
    assert np.abs(fitted.uncertainty(counts)[:, order] - deviation).mean() < deviation.mean() / 4


def test_a_very_long_document_gets_its_own_proportions(world, fitted):
    long, truth = world.sample(20, 2, length=20_000)
    order, _ = matched(world, fitted.components_)
    assert np.abs(fitted.transform(long)[:, order] - truth).max() < 0.04
    assert fitted.uncertainty(long).max() < 0.01


def test_short_documents_of_one_topic_each_get_nearly_the_exact_posterior():
    topics = np.random.default_rng(2).dirichlet(np.full(V, 0.3), K).T
    world = TopicModel(topics, Pure(K), 5)
    model, new = make(effort=1).fit(world.sample(6000, 0)[0]), world.sample(500, 1)[0]
    found = model.transform(new)[:, matched(world, model.components_)[0]]
    assert np.abs(found - softmax(new @ np.log(topics), axis=1)).sum(axis=1).mean() / 2 < 0.025


@pytest.mark.parametrize("length", [300, 3000])
def test_a_long_document_is_as_uncertain_as_the_count_of_its_topics_words(length):
    topics = np.kron(np.eye(K), np.full((V // K, 1), K / V))  # with no word in common
    world = TopicModel(topics, LDA(np.ones(K)), length)
    model, new = make(effort=0.5).fit(world.sample(300, 0)[0]), world.sample(50, 1)[0]
    exact = np.sqrt([dirichlet(row).var() for row in 1 + new @ (topics > 0)])
    found = model.uncertainty(new)[:, matched(world, model.components_)[0]]
    assert np.abs(found - exact).mean() < exact.mean() / 4


def test_documents_beyond_the_memory_limit_are_counted_too(world):
    counts, settings = world.sample(3000, 3)[0], Settings(most_shares=8000).times(0.2)
    topics, reader = fit_topics(counts, K, settings, 0, torch.device("cpu"), verbose=False)
    alone, _ = fit_topics(counts[:200], K, settings, 0, torch.device("cpu"), verbose=False)
    assert matched(world, topics)[1] < matched(world, alone)[1] * 0.7
    words = reader.usual.numpy() @ topics
    np.testing.assert_allclose(words, counts.sum(axis=0).A1 / counts.sum(), atol=2e-4)


@pytest.mark.parametrize("late_shares", [K, 20_000], ids=["rounds with an empty shard", "full rounds"])
def test_the_documents_beyond_the_limit_are_counted_alike_on_one_thread_and_two(
    world, late_shares, monkeypatch
):
    monkeypatch.setattr("paperlib.topics.training.LATE_SHARES", late_shares * 10)
    counts, settings = world.sample(300, 3)[0], Settings(most_shares=8000).times(0.1)
    found, threads = [], torch.get_num_threads()
    for number in (1, 2):
        torch.set_num_threads(number)
        found.append(fit_topics(counts, K, settings, 0, torch.device("cpu"), verbose=False)[0])
    torch.set_num_threads(threads)
    np.testing.assert_array_equal(*found)


def test_words_that_say_nothing_of_each_other_get_nearly_the_plain_frequencies(rng):
    chances = rng.dirichlet(np.full(150, 3))
    train, new = rng.multinomial(5, chances, 500), rng.multinomial(5, chances, 3000)
    plain = np.exp(-(new @ np.log((train.sum(axis=0) + 1) / (train.sum() + 150))).sum() / new.sum())
    assert make(20, effort=1).fit(train).perplexity(new) < 1.03 * plain


def test_the_perplexity_of_two_equal_words_is_by_hand(fitted):
    once = np.eye(V, dtype=int)[np.argsort(-fitted.word_counts_)[:5]]
    chances = (fitted.transform(once) @ fitted.components_ * once).sum(axis=1)
    assert fitted.score(2 * once) == pytest.approx(np.log(chances).mean())
    assert fitted.perplexity(2 * once) == pytest.approx(np.exp(-np.log(chances).mean()))


def test_every_form_of_documents_is_read_alike(fitted, counts, tokens):
    texts = [" ".join(words).upper() + " unheard" for words in tokens]
    forms = [tokens, iter(tokens), pd.Series(tokens), texts, pd.Series(texts), np.array(texts)]
    forms += [counts.toarray(), counts.toarray().tolist(), sparse.coo_array(counts), gensim_corpus(counts)]
    for form in forms:
        np.testing.assert_array_equal(fitted.transform(form), fitted.transform(counts))


def test_every_form_of_counts_fits_alike_and_keeps_its_columns(counts):
    usual = make().fit(counts).components_
    frame = make().fit(pd.DataFrame(counts.toarray(), columns=WORDS))
    streamed = make().fit(gensim_corpus(counts), words=dict(enumerate(WORDS)))
    for model in (frame, streamed):
        np.testing.assert_array_equal(model.components_, usual)
        assert model.top_words(1) == [[WORDS[topic.argmax()]] for topic in usual]
    np.testing.assert_allclose(usual.sum(axis=1), 1)
    with pytest.raises(ValueError, match="same order"):
        frame.transform(pd.DataFrame(counts.toarray(), columns=WORDS[::-1]))


@pytest.mark.parametrize("seed", range(3))
def test_a_tables_columns_are_found_by_their_names(fitted, counts, seed):
    rng = np.random.default_rng(seed)
    present = rng.random(V) < 0.8
    frame = pd.DataFrame(counts.toarray(), columns=WORDS).loc[:, present].assign(unheard=3)
    frame = frame.sample(frac=1, axis=1, random_state=seed)
    np.testing.assert_array_equal(fitted.transform(frame), fitted.transform(counts.toarray() * present))
    with pytest.raises(ValueError, match="No column"):
        fitted.transform(frame.add_prefix("count of "))


def test_numbered_columns_are_names_unless_they_are_their_places(counts):
    unnamed = pd.DataFrame(counts.toarray())
    with pytest.raises(ValueError, match="by number only"):
        make().fit(unnamed).transform(["a text"])
    numbered = unnamed.set_axis(range(1000, 1000 + V), axis=1)
    model = make().fit(numbered)
    np.testing.assert_array_equal(model.transform(numbered.iloc[:, ::-1]), model.transform(counts))


@pytest.mark.parametrize("words", [set(WORDS), "x" * V], ids=["set", "string"])
def test_the_names_of_columns_need_an_order(counts, words):
    with pytest.raises(TypeError, match="columns' order"):
        make().fit(counts, words=words)


@pytest.mark.parametrize("kind", [list, set, np.array, pd.Series, pd.Index])
def test_stop_words_outlast_saving_and_another_fit(tokens, kind, tmp_path):
    commonest = make().fit(tokens).words_[:2]
    make(stop_words=kind(commonest)).fit(tokens).save(tmp_path / "model")
    again = load(tmp_path / "model", device="cpu")
    assert again.stop_words == sorted(commonest)
    assert not set(commonest) & set(again.fit(tokens).words_)


def test_a_stream_is_read_once_and_stop_words_are_left_out(tokens):
    commonest = make().fit(tokens).words_[0]
    model = make(stop_words=[commonest.upper()])
    np.testing.assert_array_equal(model.fit_transform(iter(tokens)), model.transform(tokens))
    assert commonest not in model.words_


def test_texts_lose_single_letters_but_tokens_keep_them(tokens):
    marked = [[*words, "q"] if row % 3 == 0 else words for row, words in enumerate(tokens)]
    assert "q" in make().fit(marked).words_
    assert "q" not in make().fit(map(" ".join, marked)).words_


def test_an_unspaced_script_is_split_by_theme():
    texts = ["今天足球比赛很精彩", "足球比赛明天开始", "股票市场大涨", "股票市场下跌了"] * 10
    main = make(2, effort=0.3).fit_transform(texts).argmax(axis=1)
    assert main[0] == main[1] != main[2] == main[3]


def test_a_document_with_no_known_word_gets_the_corpus_shares(fitted):
    empty = ["", None, "unheard"]
    np.testing.assert_allclose(fitted.transform(empty), [fitted.topic_shares_] * 3, atol=1e-6)
    assert fitted.uncertainty(empty).min() > 0.1
    assert fitted.transform([]).shape == (0, K)


def test_an_answer_does_not_depend_on_the_other_documents(fitted, counts):
    for method in (fitted.transform, fitted.uncertainty):
        np.testing.assert_allclose(method(counts[7]), method(counts)[7:8], atol=1e-5)


def test_threads_change_no_result_and_are_put_back(counts):
    before, found = torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            found.append(make(effort=0.2).fit(counts).components_)
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    np.testing.assert_array_equal(*found)


def test_it_works_in_a_pipeline_and_a_grid_search(world):
    counts, truth = world.sample(400, 4)
    texts = [" ".join(np.repeat(WORDS, row)) for row in counts.toarray()]
    pipeline = make_pipeline(CountVectorizer(), make(effort=0.2), LogisticRegression())
    assert pipeline.fit(texts, truth.argmax(axis=1)).score(texts, truth.argmax(axis=1)) > 0.8
    assert list(pipeline[:2].get_feature_names_out()) == [f"hiddenwordtopics{k}" for k in range(K)]
    assert GridSearchCV(make(), {"n_topics": [2, K]}, cv=2).fit(counts).best_params_ == {"n_topics": K}
    frame = make().set_output(transform="pandas").fit_transform(pd.Series(texts, index=range(5, 405)))
    assert frame.index[0] == 5 and frame.columns[0] == "hiddenwordtopics0"


def test_gensim_scores_its_top_words(tokens):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    dictionary = Dictionary(tokens)
    corpus = [dictionary.doc2bow(words) for words in tokens]
    top = make(effort=0.2).fit(corpus, words=dictionary).top_words(5)
    mixed = np.transpose(top)[1:].tolist()
    ours, chance = (
        CoherenceModel(
            topics=topics, corpus=corpus, dictionary=dictionary, coherence="u_mass"
        ).get_coherence()
        for topics in (top, mixed)
    )
    assert ours > chance


def test_a_saved_model_answers_alike(fitted, tokens, tmp_path):
    fitted.save(tmp_path / "model")
    again = load(tmp_path / "model", device="cpu")
    assert again.get_params() == fitted.get_params()
    for method in ("transform", "uncertainty"):
        np.testing.assert_array_equal(getattr(again, method)(tokens), getattr(fitted, method)(tokens))


@pytest.mark.parametrize(
    ("documents", "settings", "message"),
    [
        ("one text", {}, "not one str"),
        ([], {}, "No word is left"),
        (["the of"] * 9, {}, "No word is left"),
        (["a text"], {"stop_words": iter(["a"])}, "a list of words or None, not a list_iterator"),
        (["a text"], {"stop_words": pd.DataFrame({"word": ["a"]})}, "not a DataFrame"),
        (["a text"], {"stop_words": ["a", np.nan]}, "one is nan"),
        ([["a", "b"], "text"], {}, "row 1 is a str"),
        ([["a", 3]], {}, "Tokens must be strings"),
        (["text", 3], {}, "row 1"),
        ([[(0, 1)], [(1,)]], {}, "Row 1 must hold pairs"),
        ([[(0, 0.5)]], {}, "whole"),
        ([[(-1, 1)]], {}, "cannot be -1"),
        ([[(2_000_000_000, 1)]], {}, "too large"),
        ([[1, 2], [3]], {}, "equally long"),
        (pd.DataFrame({"text": ["a b"]}), {}, "'text'"),
        (np.eye(9), {}, "two words or more"),
        (np.ones((9, 3)), {}, "too few for 4 topics"),
        (np.ones((9, 9)), {"stop_words": ["a"]}, "for texts and tokens"),
        (np.ones((9, 9)), {"n_topics": 1}, "n_topics"),
        (np.ones((9, 9)), {"n_topics": 5000}, "at most 1,000"),
        (np.ones((9, 9)), {"effort": 0}, "effort"),
    ],
)
def test_bad_input_is_named_and_the_old_model_stays(fitted, documents, settings, message, monkeypatch):
    before = fitted.components_
    for name, value in settings.items():
        monkeypatch.setattr(fitted, name, value)
    with pytest.raises((ValueError, TypeError), match=message):
        fitted.fit(documents)
    assert fitted.components_ is before


@pytest.mark.parametrize("seed", range(6))
def test_tiny_and_uneven_corpora_give_distributions(seed):
    rng = np.random.default_rng(seed)
    counts = (
        rng.poisson(rng.lognormal(0, 2, (rng.integers(2, 30), 1)) * rng.random(12))
        + np.eye(12, dtype=int)[3] * 2
    )
    counts[:, 0], counts[0, 1:] = 0, 1
    model = make(int(rng.integers(2, 9))).fit(counts)
    for values in (model.components_, model.transform(counts)):
        assert values.min() > 0
        np.testing.assert_allclose(values.sum(axis=1), 1)
    assert 0 <= model.uncertainty(counts).min() <= model.uncertainty(counts).max() <= 0.5


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_topic_model_trained_on_cuda_loads_on_the_cpu(counts, tmp_path):
    model = make(device="cuda").fit(counts)
    model.save(tmp_path / "model")
    again = load(tmp_path / "model", device="cpu")
    np.testing.assert_allclose(again.transform(counts), model.transform(counts), atol=1e-4)
    np.testing.assert_allclose(again.uncertainty(counts), model.uncertainty(counts), atol=1e-4)
