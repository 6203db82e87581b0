# The rows of the verdict page, by paper and section.
#   says     what the paper says
#   chapter  the chapter that judges it, under the same `item`, in a cell tagged `shared`
#   got      in its place, where there is no number to compare
#   see      with `got`, the section that shows it, as in the built page's address
#   erratum  a slip in the paper. One that takes computing is with the chapter's verdict

one_objective:
  claims:
    - item: Both objectives recover the posterior
      says: Reconstruction and contrastive learning both recover posterior information, whatever the topic model.
      chapter: ssl/contrastive
    - item: It matches the right prior
      says: The network finds a document's major topics about as well as inference under the true prior.
      chapter: ssl/wrong_priors
    - item: It beats a wrong prior
      says: The network is closer to the true posterior than inference under a misspecified model.
      chapter: ssl/wrong_priors
    - item: “Significantly better” major topics
      says: >-
        At α = 1, on CTM and PAM documents, the network recovers major topics significantly better than wrong priors.
      chapter: ssl/wrong_priors
      erratum: >-
        No test is given. On CTM documents the printed intervals of the network and the LDA prior overlap: 0.9175 ±
        0.0275 and 0.8850 ± 0.0344.
    - item: Overlap makes it harder
      says: The error grows with α, which makes the topics more alike.
      chapter: ssl/table_1
    - item: Correlated topics need attention
      says: Fully connected networks do poorly on CTM and PAM documents, where a transformer does best.
      chapter: ssl/ablations
  theory:
    - item: Definition 1
      says: A topic model draws proportions w from a prior, and then each word from the mixture Aw.
      got: '`TopicModel` implements it, for the paper''s four priors or your own.'
      see: ssl/topic_models.html#one-recipe-for-every-topic-model
    - item: Definition 2
      says: Topic inference finds the posterior of w, given a document, the topics and the prior.
      got: We compute it exactly on tiny models, and by sampling at the paper's size.
      see: ssl/topic_models.html#the-posterior-exactly
    - item: Equation 1
      says: >-
        The reconstruction loss is the cross-entropy of t hidden words. The experiments average single-word losses.
      chapter: ssl/reconstruction
    - item: Lemma A.2
      says: The best predictor of one hidden word is that word's posterior.
      chapter: ssl/reconstruction
    - item: Lemma A.3
      says: The same holds for t hidden words.
      chapter: ssl/reconstruction
    - item: Theorem 1
      says: Informally, in any topic model, posterior moments up to degree t are linear in the best predictor.
      chapter: ssl/reconstruction
      erratum: The informal statement omits that A must have rank K.
    - item: Theorem A.1
      says: If A has rank K, the posterior mean is linear in the best predictor of one word.
      chapter: ssl/reconstruction
    - item: Theorem 3
      says: >-
        If A has rank K, the posterior mean of any polynomial of degree t is linear in the best predictor of t words.
      chapter: ssl/reconstruction
      erratum: The proof once indexes A by a word of x where it means the hidden word yᵢ.
    - item: Two words give the variance
      says: Predicting two words suffices for the posterior variance.
      chapter: ssl/reconstruction
    - item: Definition 3
      says: The condition number κ(B) is the least ℓ₁ stretch of a vector, and equals the largest column norm.
      chapter: ssl/robustness
      erratum: Read max for min. As printed, κ(A†) is zero whenever there are more words than topics.
    - item: Lemma A.4
      says: An excess loss of ε moves Bp by at most κ(B)√(2ε).
      chapter: ssl/robustness
      erratum: The proof's first line has the arguments of the KL divergence the wrong way round.
    - item: Theorem 4
      says: A predictor within ε of the best has a mean squared read-out error of at most 2‖β‖²κ²ᵗε.
      chapter: ssl/robustness
      erratum: >-
        The proof applies the average ε to every document, which is false; use each document's own. The “O(ε) error”
        is a squared one. The remark that ‖β‖²κ²ᵗ is ‖θ‖² is false too.
    - item: Equation 2
      says: A false pair takes its second document from other proportions, “so that w ≠ w′”.
      chapter: ssl/counterexamples
      erratum: w′ must be independent of w, and under the pure prior it then often equals w.
    - item: Equation 3 and Lemma B.1
      says: At the contrastive minimum, g = f / (1 − f) is the odds of a true pair.
      chapter: ssl/counterexamples
    - item: Theorem 2
      says: >-
        Informally, in any topic model, the contrastive minimiser and enough documents give the moments up to degree
        t.
      chapter: ssl/counterexamples
      erratum: The informal statement omits that A must have rank K.
    - item: Theorem 5
      says: The odds against Kᵗ different random landmarks give every moment up to degree t.
      chapter: ssl/contrastive
      erratum: >-
        False as stated: a square part of a full-rank matrix need not be invertible. The landmarks' likelihoods must
        span the homogeneous polynomials of degree t. At t = 1 they do so almost surely for the paper's Dirichlet topics.
    - item: Corollary 6
      says: With the labelled documents as their own landmarks, the task is kernel regression.
      chapter: ssl/counterexamples
      erratum: G is a kernel only if f is trained on pairs of whole documents. Inside the sum, read xᵢ for x.
  synthetic:
    - item: Figure 1
      says: In a group of four CTM topics, pairs rise together and two topics share words.
      got: We draw our own, from our reconstruction of the generator.
      see: ssl/topic_models.html#the-paper-s-models-at-full-size
    - item: Table 1, error
      says: After 200 epochs, the networks' total variation from the posterior mean is 0.015 to 0.136.
      chapter: ssl/table_1
      erratum: For Pure at α = 3, the same error has ± 0.0076 here and ± 0.0070 in Table C.1.
    - item: Table 1, major topics
      says: The network recovers 83% to 100% of the major topics.
      chapter: ssl/table_1
    - item: Table 2, error
      says: The error of inference under each wrong prior, at α = 1.
      chapter: ssl/wrong_priors
    - item: Table 2, major topics
      says: The major topics that inference recovers under each prior, at α = 1.
      chapter: ssl/wrong_priors
    - item: Figure C.1
      says: Examples of PAM's topic proportions.
      got: We draw our own, from our reconstruction of the generator.
      see: ssl/topic_models.html#the-paper-s-models-at-full-size
    - item: Figure C.2
      says: >-
        On CTM and PAM documents, the top four topics overlap the true ones by over 66%, and the top six by over 62%.
      chapter: ssl/wrong_priors
    - item: Table C.1, Pure and LDA documents
      says: The error of inference under each wrong prior, at five values of α.
      chapter: ssl/wrong_priors
    - item: Table C.1, CTM and PAM documents
      says: The same, on documents with correlated topics.
      chapter: ssl/wrong_priors
    - item: Table C.1, few documents
      says: The network's error from only 120,000 training documents.
      chapter: ssl/table_1
    - item: Table C.2
      says: The major topics that MCMC recovers under each prior, at five values of α.
      chapter: ssl/wrong_priors
    - item: Table C.3
      says: The same under variational inference, on 200 documents.
      chapter: ssl/wrong_priors
    - item: Table C.4
      says: The error after an eighth, a quarter, a half and all of the training.
      chapter: ssl/table_1
    - item: Figure C.3
      says: The attention network's architecture.
      got: We implement and draw it from its description.
      see: ssl/ablations.html#the-paper-s-networks-and-recipe
    - item: Table C.5
      says: On LDA documents, six fully connected layers fail without residual connections.
      chapter: ssl/ablations
    - item: Table C.6
      says: On CTM documents, fully connected networks do poorly at any depth.
      chapter: ssl/ablations
    - item: Table C.7
      says: The transformer's error on CTM documents, by depth and width.
      chapter: ssl/ablations
    - item: Table C.8
      says: A width of 2,048 is worse than 768 or 1,024.
      chapter: ssl/ablations
    - item: Figure C.4
      says: κ(A†) is small for every topic matrix used. Our copy lacks the values.
      chapter: ssl/robustness
    - item: Figure C.5
      says: On PAM documents, the network's estimates are better than the LDA prior's.
      chapter: ssl/wrong_priors
  real:
    - item: It beats bags of words
      says: On AG News, reconstruction gives a better representation than word counts, above all with few labels.
      chapter: ssl/ag_news_results
    - item: It beats word2vec
      says: It is also better than word2vec, by a small margin.
      chapter: ssl/ag_news_results
    - item: Section 6, reconstruction
      says: With 4,000 labels it reaches 87.1%.
      chapter: ssl/ag_news_results
      erratum: Appendix D.1 gives the test set 19,000 texts in each class. It has 1,900.
    - item: Section 6, contrastive
      says: Its rerun of Tosh et al.'s contrastive method reaches 86%, against their 87.5%.
      chapter: ssl/ag_news_results
    - item: Figure 2
      says: The paper's own recipe lies above both baselines. Our copy lacks the curves.
      chapter: ssl/ag_news_results
    - item: Table D.1
      says: >-
        A softmax of the second-to-last layer scores 86.2% to 87.1%, and the prediction times word2vec 84.5% to 85.1%.
      chapter: ssl/ag_news_results
    - item: Figure D.1
      says: Wider networks give better representations. Our copy lacks the values.
      chapter: ssl/ag_news_results

kdstm:
  experiments:
    - item: Figure 2
      says: Five labels per class and nothing pretrained give a good classifier. Our copy lacks the values.
      chapter: kdstm/comparison
      erratum: Accuracy and micro F1, reported as two measures, are one number when each text has one class.
    - item: It beats Labeled LDA
      says: KDSTM is significantly better than supervised topic models in accuracy, F1 and AUC, on all three corpora.
      chapter: kdstm/comparison
    - item: It beats TAM
      says: The same claim, for the other supervised topic model.
      chapter: kdstm/comparison
    - item: It matches WeSTClass
      says: KDSTM is about as accurate as WeSTClass overall, and more accurate on AG News.
      chapter: kdstm/comparison
    - item: Distillation helps
      says: Distillation raises all three measures, though less on the small 20News.
      chapter: kdstm/comparison
    - item: It is more robust
      says: KDSTM is more robust than supervised topic models. The paper gives no measure of this.
      chapter: kdstm/comparison
    - item: It varies on DBLP
      says: KDSTM has high variance on DBLP's short titles.
      chapter: kdstm/comparison
    - item: Four times as fast
      says: KDSTM trains four times as fast as WeSTClass, on average.
      chapter: kdstm/comparison
    - item: Table 2
      says: KDSTM trains faster than TAM on each corpus, and stages 2 and 3 take under half of its time.
      chapter: kdstm/comparison
    - item: Table 3, DBLP
      says: The sizes of its four classes.
      chapter: kdstm/comparison
    - item: Table 3, the others
      says: AG News has 120,000 texts, and 20News 2,902.
      chapter: kdstm/comparison
    - item: Tuning τ helps
      says: KDSTM improves further if τ is tuned.
      chapter: kdstm/parts
      erratum: For this it cites Table 3, which lists the corpora.
    - item: Figure 3
      says: As the “scale” grows, accuracy and F1 rise and AUC falls. Our copy lacks the values.
      chapter: kdstm/parts
      erratum: The scale is never defined.
  method:
    - item: Equation 1
      says: The Sinkhorn distance is the least transport cost, less the entropy over λ, among positive plans.
      chapter: kdstm/transport
      erratum: >-
        The value can be negative, so it is no distance. Without the entropy term, plans must be allowed zeros. The
        two vectors of ones should have lengths n and m.
    - item: Equation 2
      says: Distillation uses a softmax with a temperature.
      got: It is the standard definition.
      see: kdstm/transport.html#distillation
      erratum: The indices are missing, and the text calls τ “t”.
    - item: Equation 3
      says: The student minimises its cross-entropy against the teacher.
      got: It is the standard definition.
      see: kdstm/transport.html#distillation
    - item: Equation 4
      says: Optimal transport with a “high entropy λ” gives each class a topic of its own.
      chapter: kdstm/transport
      erratum: >-
        A large λ means low entropy. U(|T|, |G|) passes counts where row and column sums belong. With spare topics, a
        class is spread over several.
    - item: Equation 5
      says: The teacher is a softmax over each class's most similar labelled text.
      got: Implemented as printed, and scored as a classifier of its own.
      see: kdstm/transport.html#distillation
    - item: Equation 6
      says: The distillation loss pulls a text's topics towards the teacher, for classes above a threshold.
      chapter: kdstm/transport
      erratum: It takes the logarithm of the whole vector φ(x), where it needs the class's own topic.
    - item: Figure 1
      says: The architecture, with four losses added over three stages.
      got: '`KDSTM` implements it from the text.'
      see: kdstm/method.html#stage-1-topics-without-labels
      erratum: >-
        All three stages print the distillation loss where they mean the KL divergence. A sample from the sphere has
        negative entries, so it needs a softmax before it can be topic proportions.
    - item: Table 1
      says: The notation.
      got: Our [notation page](notation.md) sets it beside the other paper's.
      see: kdstm/method.html#stage-1-topics-without-labels
      erratum: It swaps α and β, which is harmless since both are 10.
    - item: Appendix C, density
      says: The von Mises-Fisher density.
      chapter: kdstm/building_blocks
      erratum: Delete “+ log 2” from the normaliser. The dimension M is once called D.
    - item: Appendix C, divergence
      says: Its KL divergence from the uniform distribution.
      chapter: kdstm/building_blocks
      erratum: The last term is −log Γ(M/2). The slip is a constant, and zero at the paper's four classes.
