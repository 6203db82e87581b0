format: jb-book
root: book/index
parts:
  - caption: Overview
    chapters:
      - file: notebooks/start/first_look
      - file: book/course
      - file: book/verdicts
      - file: book/notation
      - file: book/status
  - caption: One Objective for All Models
    numbered: 1
    chapters:
      - file: notebooks/ssl/topic_models
      - file: notebooks/ssl/reconstruction
      - file: notebooks/ssl/robustness
      - file: notebooks/ssl/contrastive
      - file: notebooks/ssl/counterexamples
      - file: notebooks/ssl/posteriors
      - file: notebooks/ssl/synthetic
      - file: notebooks/ssl/table_1
      - file: notebooks/ssl/wrong_priors
      - file: notebooks/ssl/ablations
      - file: notebooks/ssl/ag_news
      - file: notebooks/ssl/ag_news_results
      - file: notebooks/ssl/own_prior
      - file: notebooks/ssl/representations
  - caption: KDSTM
    numbered: 1
    chapters:
      - file: notebooks/kdstm/building_blocks
      - file: notebooks/kdstm/transport
      - file: notebooks/kdstm/method
      - file: notebooks/kdstm/experiments
      - file: notebooks/kdstm/comparison
      - file: notebooks/kdstm/parts
  - caption: Beyond the papers
    numbered: 1
    chapters:
      - file: notebooks/beyond/your_corpus
      - file: notebooks/beyond/twelve_corpora
      - file: notebooks/beyond/trust
      - file: notebooks/beyond/no_labels
      - file: notebooks/beyond/real_text
      - file: notebooks/beyond/both_papers
  - caption: Three new results
    numbered: 1
    chapters:
      - file: notebooks/beyond/word_order
      - file: notebooks/beyond/fitted_priors
      - file: notebooks/beyond/contest
      - file: notebooks/beyond/random_landmarks
      - file: notebooks/beyond/landmark_results
  - caption: Guide
    chapters:
      - file: book/guide/install
      - file: book/guide/topics
      - file: book/guide/topics_command
      - file: book/guide/your_texts
      - file: book/guide/no_labels
      - file: book/guide/survey
      - file: book/guide/editing
      - file: book/guide/batch
      - file: book/guide/build_on_it
      - file: book/guide/posteriors
      - file: book/guide/data
      - file: book/guide/formats
      - file: book/guide/contributing
      - file: book/api
      - file: book/references
