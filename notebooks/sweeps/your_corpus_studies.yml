# The ablation, uneven classes, 1 to 100 labels and suggested rows, on samples of the larger corpora.
notebook: notebooks/beyond/your_corpus.py
parameters: {profile: cpu, most_texts: 5000, draws: 2}
grid:
  corpus: [20news4, yoruba_news, stackoverflow, chinese_titles, dblp, banking77, 20news, ag_news]
