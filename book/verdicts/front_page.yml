# What the front page and the README's picture need besides the papers' names.
names:
  sorted_corpora: >-
    runs('beyond/your_corpus', profile='cpu', seed=0, file='', labels_per_class=5, most_texts=0, studies=false)
  classifier: cells(sorted_corpora, 'all/accuracy/TopicClassifier', ['corpus'])
  naive_bayes: cells(sorted_corpora, 'all/accuracy/EM naive Bayes', ['corpus'])
  minilm: benchmark('minilm').groupby('corpus').accuracy.mean().rename('value').reset_index().assign(half_width=0)
  against_minilm: versus(classifier, minilm)
