# About two hours of one core, nearly all of it the peers'. They need tomotopy, gensim, and mallet on PATH.
notebook: notebooks/beyond/real_text.py
parameters: {profile: cpu}
grid:
  - {studies: [[priors]]}
  - {studies: [[generated]], peers: [[MALLET]], corpus: [patient_feedback, stackoverflow, banking77]}
  - {studies: [[time]], peers: [[MALLET, tomotopy LDA]], corpus: [stackoverflow, reuters_r8, ag_news]}
  - studies: [[stability]]
    peers: [[MALLET]]
    corpus: &corpora
      [yoruba_news, patient_feedback, korean_sentences, reuters_r8, stackoverflow, banking77, dblp, 20news4,
       chinese_titles, clinc150, ag_news, 20news]
  - peers: [[MALLET, tomotopy LDA, tomotopy PAM, tomotopy CTM, gensim LDA, scikit-learn LDA]]
    n_topics: [20, 100]
    corpus: *corpora
