# The paper's recipe at 1/32 of each width: its curve in Figure 2, and the corners of Table D.1 and Figure D.1.
notebook: notebooks/ssl/ag_news.py
parameters: {corpus: ag_news, profile: cpu, method: paper recipe}
grid:
  width: [4096, 2048]
  depth: [3, 5]
