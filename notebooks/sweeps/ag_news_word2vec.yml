# word2vec with as many passes over the texts as our reconstruction makes.
notebook: notebooks/ssl/ag_news.py
parameters: {corpus: ag_news, profile: cpu, method: word2vec, epochs: 15}
