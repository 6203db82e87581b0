# The chapter as the book runs it. The slow tests rerun it to catch drift.
notebook: notebooks/ssl/ag_news.py
parameters: {profile: quick}
