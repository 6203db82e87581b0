# TopicClassifier and two baselines under the five-label protocol. Each run holds draws 0 to 9.
notebook: notebooks/beyond/your_corpus.py
parameters: {profile: cpu, studies: false}
grid:
  corpus: [20news4, yoruba_news, stackoverflow, chinese_titles, dblp, banking77, 20news, ag_news]
