# ---
# jupyter:
#   jupytext:
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A first look
#
# *Fifteen minutes. You need Bayes' rule and a little NumPy, and neither paper.*
#
# **How can a program tell what a text is about, when nobody has told it?** It can notice
# which words keep company. "Goal" turns up with "cup", and "soup" with "hot". A topic model
# makes that into a probability model, in which every text is a mixture of a few topics.
#
# This book teaches and tests two papers on such models. The first says that a network can
# learn a text's mixture by guessing hidden words. The second says that a topic model can sort
# texts into classes after five examples of each. Here we try both ideas on sentences few
# enough to read, and then see what happened at a larger scale.

# %% tags=["parameters"]
seed = 0
profile = "quick"  # "quick", "cpu" or "paper": how many documents are simulated
device = "auto"  # this chapter computes on the CPU

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import NMF

from paperlib.posterior.exact import moment_tensor
from paperlib.publish.chapter import Chapter, fails, holds
from paperlib.publish.display import PALETTE, Diagram, figure, say, table
from paperlib.publish.verdicts import show_headlines
from paperlib.synthetic import LDA, TopicModel
from paperlib.theory.pocket import MIXED, SENTENCES, TOPIC_NAMES, WORDS, count_words

chapter = Chapter(profile, device)
rng = np.random.default_rng(seed)
n_draws = chapter.size(quick=200_000, cpu=2_000_000)


def show_proportions(proportions, caption):
    table(pd.DataFrame(proportions, index=TOPIC_NAMES).T, caption, ".2f")


def show_word_probabilities(probabilities, caption):
    table(pd.DataFrame(probabilities, index=WORDS).T, caption, ".2f")


# %% [markdown]
# ## From sentences to counts
#
# A **document** is one text, and a **corpus** is a collection of them. Our corpus was written
# for this book, and its documents are single sentences: five on sport, five on cooking and
# five on the weather. We keep track of six words, the **vocabulary**, and ignore all others.
#
# A topic model also ignores the order of the words. What is left of a document is how often it
# has each word, which is called its **bag of words**.

# %%
sentences = [sentence for name in TOPIC_NAMES for sentence in SENTENCES[name]]
counts = count_words(sentences)  # a row for each sentence, a column for each word

# %% tags=["hide-input"]
frame = pd.DataFrame(counts, index=sentences, columns=WORDS)
table(
    frame.mask(frame == 0),
    "Each sentence, and how often it has each word. A blank is zero.",
    ".0f",
)

# %% [markdown]
# ## What a topic is
#
# A **topic** is a probability distribution over the vocabulary. To get the topic "sport", pool
# the words of the five sentences on sport, and divide each count by the total. Side by side,
# the three topics are the columns of the **topic matrix**.

# %%
totals = np.column_stack([count_words(SENTENCES[name]).sum(axis=0) for name in TOPIC_NAMES])
topics = totals / totals.sum(axis=0)  # a row for each word, a column for each topic

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 3, figsize=(4.7, 2), sharex=True, sharey=True)
for axis, name, row, colour in zip(axes, TOPIC_NAMES, topics.T, PALETTE, strict=False):
    axis.barh(WORDS, row, color=colour)
    axis.set(title=name, xlabel="probability")
axes[0].set_ylabel("word")
axes[0].invert_yaxis()
figure(
    "Three topics. Each has one word to itself, and shares a word with each of the others.",
    alt="Three bar charts. Sport has goal, cup and field; cooking has soup, cup and hot; "
    "weather has rain, hot and field.",
)

# %% [markdown]
# "Goal" gives its topic away. "Cup" does not, since it may be a trophy or hold soup.
#
# ## How a topic model writes
#
# Real texts mix their subjects: *Rain soaked the field, but one goal settled the cup.* So a
# **topic model** gives each document its own **topic proportions**, such as 70% sport and 30%
# weather, and pretends that the document was written in two steps.
#
# 1. Draw the proportions from a distribution called the **prior**. It says which mixtures are
#    common in the corpus.
# 2. For each word, pick a topic with those proportions, and draw the word from that topic.

# %% tags=["hide-input"]
diagram = Diagram(4.7, 1.6)
prior = diagram.box(0.3, 0.5, "prior")
proportions = diagram.box(2.1, 0.5, "proportions\n70% sport\n30% weather", PALETTE[0])
words = diagram.box(4.15, 0.5, "document\ngoal rain\ncup goal", PALETTE[1])
diagram.arrow(prior, proportions, label="draw\nonce")
diagram.arrow(proportions, words, label="draw each\nword")
diagram.arrow(words, proportions, bend=0.75, dashed=True)
diagram.axis.text(3.15, 1.36, "inference", ha="center", size="small")
figure(
    "A topic model writes a document from left to right. Inference goes back from the words.",
    alt="A prior leads to topic proportions, which lead to the words of a document. "
    "A dashed arrow leads from the words back to the proportions.",
)

# %% [markdown]
# Here is the second step, for a document of eight words.


# %%
def write(proportions, length):
    chosen_topics = rng.choice(len(TOPIC_NAMES), size=length, p=proportions)
    return [rng.choice(WORDS, p=topics[:, topic]) for topic in chosen_topics]


print(*write([0.7, 0.0, 0.3], length=8))  # sport, cooking, weather

# %% [markdown]
# Nobody writes like that, but the pretence gives every bag of words a probability, and that
# is all that Bayes' rule needs.
#
# For the first step we will compare two priors. Under the first, every document has a single
# topic. Under the second, all mixtures are equally likely, which is a case of the best-known
# topic model, latent Dirichlet allocation or LDA {cite:p}`blei2003`. We hold each prior as a
# long list of draws from it.

# %%
priors = {
    "one topic": np.eye(3)[rng.integers(3, size=n_draws)],  # rows such as (0, 1, 0)
    "any mixture": rng.dirichlet(np.ones(3), size=n_draws),  # rows such as (0.2, 0.5, 0.3)
}

# %% [markdown]
# ## Reading a document backwards
#
# We see the words and want the proportions. Finding them is called **inference**. A few words
# cannot settle them, so the answer is a distribution, the **posterior**. Its average, the
# **posterior mean**, is our best guess.
#
# Bayes' rule says how to get it. Take each draw from the prior, and weight it by its
# **likelihood**: the probability that these proportions would produce the words that we saw.
# Then average the draws with those weights.


# %%
def posterior_mean(bag, draws):
    word_probabilities = draws @ topics.T  # mixes the topics, once for each draw
    likelihoods = (word_probabilities**bag).prod(axis=1)
    return np.average(draws, axis=0, weights=likelihoods)


sentence = "The captain carried the cup around the field."
bag = count_words([sentence])[0]
by_bayes = {name: posterior_mean(bag, draws) for name, draws in priors.items()}
show_proportions(by_bayes, f"The posterior mean for “{sentence}”")

# %% [markdown]
# The two priors read the same sentence differently. If it has only one topic, that must be
# sport, the only topic with both "cup" and "field". If it may be a mixture, the cup could come
# from cooking and the field from the weather. **The answer depends on the prior**, and for a
# real corpus nobody knows the prior.
#
# The book checks its calculations as it goes. A ✓ marks a claim that must hold. A ✗ marks a
# control: something wrong on purpose, which shows that the check can fail. Here we compare our
# average with the exact formula that [a later chapter](../ssl/topic_models.py) derives.

# %%
exact = moment_tensor(bag[None], TopicModel(topics, LDA(np.ones(3))))[0]
holds("Weighted draws give the exact mean", by_bayes["any mixture"] - exact, within=0.01)
fails("Control: draws from the other prior", by_bayes["one topic"] - exact, beyond=0.01)

# %% [markdown]
# ## The first paper: guess a hidden word
#
# *One Objective for All Models* {cite:p}`oneobjective` offers a way round the unknown prior.
# Hide one word of a document, and learn to predict it from the others. This is called
# **self-supervised learning**, because the texts supply their own right answers and nobody has
# to label them.
#
# Why should that help? To predict a word well, you must judge what the document is about. The
# paper proves that the best possible prediction is the topics mixed in the proportions of the
# posterior mean, *whichever prior made the documents*.
#
# The paper trains a neural network to predict. With six words we can simply count. We write
# many documents of three words, keep those that begin "cup field", and see which word comes
# third. The function that predicts sees only words, and never a prior.


# %%
def write_many(draws, length):
    """Return a document for each draw, as a row of word numbers."""
    one_hot_words = rng.multinomial(1, draws @ topics.T, size=(length, len(draws)))
    return one_hot_words.argmax(axis=2).T


def predict_third_word(documents, first, second):
    matches = (documents[:, :2] == [WORDS.index(first), WORDS.index(second)]).all(axis=1)
    return np.bincount(documents[matches, 2], minlength=len(WORDS)) / matches.sum()


corpora = {name: write_many(draws, length=3) for name, draws in priors.items()}
predictions = {name: predict_third_word(corpora[name], "cup", "field") for name in priors}
show_word_probabilities(predictions, "The word after “cup field”, in each corpus.")

# %% [markdown]
# If the paper is right, each row is a mixture of our three topics. So we ask which proportions
# give that mixture. That is a linear equation, and least squares solves it.

# %%
by_guessing = {name: np.linalg.lstsq(topics, predictions[name])[0] for name in priors}
show_proportions(by_guessing, "The proportions read from the predictions.")

gaps = [by_guessing[name] - by_bayes[name] for name in priors]
holds("Predicting a word gives the posterior mean, under both priors", gaps, within=0.06)
swapped = by_guessing["one topic"] - by_bayes["any mixture"]
fails("Control: predictions from the other corpus", swapped, beyond=0.06)

# %% [markdown]
# Up to the noise of counting, this is the table that Bayes' rule gave. One procedure found the
# right answer for each corpus without being told its prior, although it did need the topic
# matrix for the last step. That is the paper's main theorem, in its simplest case.
#
# The paper has a second, *contrastive* theorem. It makes a similar promise for a network that
# learns to tell whether two pieces of text come from the same document.
#
# ### What we found
#
# The paper also runs two experiments. In the first, it simulates documents as we just did, so
# that the true posterior mean is known. Its Table 1 gives the networks' **error**, their
# distance from that truth on a scale from 0 to 1. The table has one cell for each pairing of a
# prior with a degree of overlap between topics. The networks' rival is Bayes' rule with a
# wrong prior. In the second experiment, the network reads real news items, the corpus AG News
# {cite:p}`zhang2015`, and what it has learned is used to sort them by subject.
#
# We repeated both, mostly with smaller networks or shorter training than the paper's. The sentences below are
# computed from the stored results of those runs. *Plain* layers lack the shortcuts that the paper
# finds necessary, and the last sentence gives the accuracy on AG News.

# %% tags=["recorded", "hide-input"]
show_headlines("ssl/reconstruction", "ssl/contrastive")
show_headlines("ssl/table_1", "ssl/wrong_priors")
show_headlines("ssl/ablations")
show_headlines("ssl/ag_news_results")

# %% [markdown]
# ## The second paper: name the topics with a few labels
#
# Suppose that you must sort thousands of texts into **classes**, such as sport, cooking and
# weather, and have time to **label** only a few with their class. KDSTM {cite:p}`xu2023` does
# this in three stages.
#
# 1. Find topics in all the texts, without the labels.
# 2. Use the labelled texts to decide which topic is which class. The tool for this matching is
#    called *optimal transport*.
# 3. Nudge each text towards the class of the labelled texts that it most resembles. The paper
#    calls this *knowledge distillation*, the KD of its name.
#
# KDSTM is a neural network, which [a later chapter](../kdstm/method.py) builds. We can imitate
# its first two stages with simpler tools. Forget our topic matrix, which we made by knowing
# every sentence's subject. Non-negative matrix factorisation {cite:p}`lee1999` finds topics
# from the counts alone, by looking for three columns whose mixtures come close to every bag.

# %%
factorisation = NMF(n_components=3, init="nndsvd", max_iter=1000, random_state=seed)
weights = factorisation.fit_transform(counts)
found_proportions = weights * factorisation.components_.sum(axis=1)
found_proportions /= found_proportions.sum(axis=1, keepdims=True)

found_topics = {
    f"topic {k}": row / row.sum() for k, row in enumerate(factorisation.components_)
}
show_word_probabilities(found_topics, "Three topics found without labels.")

# %% [markdown]
# These topics have numbers and no names. So we label one sentence of each class, and give each
# class a different topic, in the way that best suits those three sentences. Every other
# sentence then takes the class of its largest topic.

# %%
labelled = [0, 5, 10]  # the first sentence on sport, on cooking and on the weather
_, topic_of_class = linear_sum_assignment(found_proportions[labelled], maximize=True)
predicted = found_proportions[:, topic_of_class].argmax(axis=1)

true_classes = np.repeat([0, 1, 2], 5)  # used only to score
unlabelled = [row for row in range(len(sentences)) if row not in labelled]
wrong = [row for row in unlabelled if predicted[row] != true_classes[row]]
say(f"Of {len(unlabelled)} unlabelled sentences, {len(wrong)} went to the wrong class.")
for row in wrong:
    say(f"“{sentences[row]}” was taken for {TOPIC_NAMES[predicted[row]]}.")

# %% [markdown]
# The labels did little here: they only named groups that the words had already formed. A
# sentence whose words are all shared between topics can still go astray. And our sentences
# were written to be easy. On real texts, the topics that stand out need not be the classes
# that you want.
#
# ### What we found
#
# The paper reports that, with five labels for each class, KDSTM beats other topic models that
# use labels. We measured its *accuracy*, the share of unlabelled texts that get the right
# class. We also added a much older and simpler rival, *EM
# naive Bayes* {cite:p}`nigam2000`, which gives each text a single topic.

# %% tags=["recorded", "hide-input"]
show_headlines("kdstm/comparison")

# %% [markdown]
# For sorting real texts, the book also builds [a classifier](../beyond/your_corpus.py) that
# belongs to neither paper. Below, *tf-idf* is the best standard classifier on weighted word counts,
# and an *encoder* is a network that was trained beforehand on a great deal of other text.

# %% tags=["recorded", "hide-input"]
show_headlines("beyond/twelve_corpora", "beyond/no_labels")

# %% [markdown]
# ## Where to go next
#
# | If you want | Read |
# |---|---|
# | The first paper, with its proofs and networks | [Topic models](../ssl/topic_models.py), and on from there |
# | KDSTM, derived and built | [Its building blocks](../kdstm/building_blocks.py), and on from there |
# | A course of six lessons | [The reading path](../../book/course.md) |
# | Our verdict on each claim of either paper | [The verdicts](../../book/verdicts.md) |
# | The topics of your own texts | [The guide](../../book/guide/topics.md) |
# | To sort texts of your own | [The guide](../../book/guide/your_texts.md) |
# | To run this page and change it | [Edit and run a chapter](../../book/guide/editing.md) |
#
# ## Exercises
#
# **Exercise 1.** Under the prior "one topic", what is the posterior mean for a document whose
# only word is "cup"? Work it out from the bar charts, then check it with `posterior_mean`.

# %% tags=["solution", "hide-cell"]
cup = topics[WORDS.index("cup")]
by_hand = cup / cup.sum()
computed = posterior_mean(count_words(["cup"])[0], np.eye(3))
chapter.claim(
    f"Sport, cooking and weather give “cup” the probabilities {cup.tolist()}. The three are equally "
    f"likely beforehand, so Bayes' rule only rescales these to sum to 1: {by_hand.round(2).tolist()}.",
    np.isclose(by_hand, computed),
)

# %% [markdown]
# **Exercise 2.** Find the posterior mean for *Rain soaked the field, but one goal settled the
# cup* under "any mixture". Why does "one topic" have no answer at all?

# %% tags=["solution", "hide-cell"]
mixed_bag = count_words(MIXED)[0]
mixed_mean = posterior_mean(mixed_bag, priors["any mixture"])
show_proportions({"any mixture": mixed_mean}, f"The posterior mean for “{MIXED[0]}”")
chapter.claim(
    "No single topic has both “rain” and “goal”, so under “one topic” every likelihood is zero. "
    "That prior says that the sentence cannot exist, and Bayes' rule divides by zero.",
    (topics.T**mixed_bag).prod(axis=1) == 0,
)

# %% [markdown]
# **Exercise 3.** Under "any mixture", can "soup" follow "goal goal"? Can it under "one topic"?
# Decide first, then ask `predict_third_word`.

# %% tags=["solution", "hide-cell"]
after_goals = {name: predict_third_word(corpora[name], "goal", "goal") for name in priors}
show_word_probabilities(after_goals, "The word after “goal goal”, in each corpus.")
soup = {name: row[WORDS.index("soup")] for name, row in after_goals.items()}
chapter.claim(
    "Only under “any mixture”: two words about sport leave room for some cooking. The counts have "
    "picked up this difference between the priors, without being told of either.",
    [soup["any mixture"] > 0, soup["one topic"] == 0],
)

# %% [markdown]
# ## What we learned
#
# - A topic is a distribution over words. A topic model treats each document as a mixture of
#   topics, in proportions that are drawn from a prior.
# - Inference goes from the words back to the proportions, and its answer depends on the prior.
# - The best prediction of a hidden word contains the posterior mean, whatever the prior. This
#   is the first paper's idea. How near a trained network comes to that best prediction is a
#   matter for experiment.
# - Topics can be found without labels, and a few labels can then name them. This is KDSTM's
#   idea, and it has to be measured against simple rivals.
