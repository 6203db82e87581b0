# The rows of the verdict page, by paper and section.
#   says     what the paper says
#   result   the function in paperlib/publish/results/ that gives our numbers and the verdict
#   got      in its place, where there is no number to compare
#   see      the sections with the evidence, as in the built page's address. The first shows the result
#   erratum  a slip in the paper; or erratum_from, a function that words one

one_objective:
  claims:
    - item: Both objectives recover the posterior
      says: Reconstruction and contrastive learning both recover posterior information, whatever the topic model.
      result: theory.both_objectives
      see:
        - ssl/contrastive.html#the-corrected-theorem
        - ssl/reconstruction.html#posterior-moments-are-linear-in-the-prediction
    - item: It matches the right prior
      says: The network finds a document's major topics about as well as inference under the true prior.
      result: synthetic.matches_right_prior
      see:
        - ssl/synthetic.html#major-topics-tables-c-2-and-c-3
        - ssl/synthetic.html#table-1
    - item: It beats a wrong prior
      says: The network is closer to the true posterior than inference under a misspecified model.
      result: synthetic.beats_wrong_prior
      see:
        - ssl/synthetic.html#wrong-family-or-wrong-pairs
        - ssl/synthetic.html#wrong-priors-tables-2-and-c-1
    - item: “Significantly better” major topics
      says: >-
        At α = 1, on CTM and PAM documents, the network recovers major topics significantly better than wrong priors.
      result: synthetic.significantly_better
      see: [ssl/synthetic.html#major-topics-tables-c-2-and-c-3]
      erratum: >-
        No test is given. On CTM documents the printed intervals of the network and the LDA prior overlap: 0.9175 ±
        0.0275 and 0.8850 ± 0.0344.
    - item: Overlap makes it harder
      says: The error grows with α, which makes the topics more alike.
      result: synthetic.overlap_is_harder
      see: [ssl/synthetic.html#table-1]
    - item: Correlated topics need attention
      says: Fully connected networks do poorly on CTM and PAM documents, where a transformer does best.
      result: ablations.needs_attention
      see: [ssl/ablations.html#tables-c-5-to-c-8]
  theory:
    - item: Definition 1
      says: A topic model draws proportions w from a prior, and then each word from the mixture Aw.
      got: '`TopicModel` implements it, for the paper''s four priors or your own.'
      see: [ssl/topic_models.html#one-recipe-for-every-topic-model]
    - item: Definition 2
      says: Topic inference finds the posterior of w, given a document, the topics and the prior.
      got: We compute it exactly on tiny models, and by sampling at the paper's size.
      see: [ssl/topic_models.html#the-posterior-exactly]
    - item: Equation 1
      says: >-
        The reconstruction loss is the cross-entropy of t hidden words. The experiments average single-word losses.
      result: theory.equation_1
      see: [ssl/reconstruction.html#the-minimiser-is-the-word-posterior]
    - item: Lemma A.2
      says: The best predictor of one hidden word is that word's posterior.
      result: theory.lemma_a2
      see: [ssl/reconstruction.html#the-minimiser-is-the-word-posterior]
    - item: Lemma A.3
      says: The same holds for t hidden words.
      result: theory.lemma_a3
      see: [ssl/reconstruction.html#the-minimiser-is-the-word-posterior]
    - item: Theorem 1
      says: Informally, in any topic model, posterior moments up to degree t are linear in the best predictor.
      result: theory.theorem_1
      see: [ssl/reconstruction.html#posterior-moments-are-linear-in-the-prediction]
      erratum: The informal statement omits that A must have rank K.
    - item: Theorem A.1
      says: If A has rank K, the posterior mean is linear in the best predictor of one word.
      result: theory.theorem_a1
      see: [ssl/reconstruction.html#posterior-moments-are-linear-in-the-prediction]
    - item: Theorem 3
      says: >-
        If A has rank K, the posterior mean of any polynomial of degree t is linear in the best predictor of t words.
      result: theory.theorem_3
      see: [ssl/reconstruction.html#posterior-moments-are-linear-in-the-prediction]
      erratum: The proof once indexes A by a word of x where it means the hidden word yᵢ.
    - item: Two words give the variance
      says: Predicting two words suffices for the posterior variance.
      result: theory.variance
      see: [ssl/reconstruction.html#posterior-moments-are-linear-in-the-prediction]
    - item: Definition 3
      says: The condition number κ(B) is the least ℓ₁ stretch of a vector, and equals the largest column norm.
      result: theory.definition_3
      see: [ssl/reconstruction.html#the-condition-number]
      erratum: Read max for min. As printed, κ(A†) is zero whenever there are more words than topics.
    - item: Lemma A.4
      says: An excess loss of ε moves Bp by at most κ(B)√(2ε).
      result: theory.lemma_a4
      see: [ssl/reconstruction.html#the-condition-number]
      erratum: The proof's first line has the arguments of the KL divergence the wrong way round.
    - item: Theorem 4
      says: A predictor within ε of the best has a mean squared read-out error of at most 2‖β‖²κ²ᵗε.
      result: theory.theorem_4
      see:
        - ssl/reconstruction.html#an-imperfect-predictor
        - ssl/reconstruction.html#how-loose-is-the-bound-at-the-paper-s-size
      erratum: >-
        The proof applies the average ε to every document, which is false; use each document's own. The “O(ε) error”
        is a squared one. The remark that ‖β‖²κ²ᵗ is ‖θ‖² is false too.
    - item: Equation 2
      says: A false pair takes its second document from other proportions, “so that w ≠ w′”.
      result: theory.equation_2
      see: [ssl/contrastive.html#the-optimal-odds]
      erratum: w′ must be independent of w, and under the pure prior it then often equals w.
    - item: Equation 3 and Lemma B.1
      says: At the contrastive minimum, g = f / (1 − f) is the odds of a true pair.
      result: theory.lemma_b1
      see: [ssl/contrastive.html#the-optimal-odds]
    - item: Theorem 2
      says: >-
        Informally, in any topic model, the contrastive minimiser and enough documents give the moments up to degree
        t.
      result: theory.theorem_2
      see: [ssl/contrastive.html#the-corrected-theorem]
      erratum: The informal statement omits that A must have rank K.
    - item: Theorem 5
      says: The odds against Kᵗ different random landmarks give every moment up to degree t.
      result: theory.theorem_5
      see:
        - ssl/contrastive.html#the-corrected-theorem
        - ssl/contrastive.html#theorem-5-is-false-as-printed
      erratum: >-
        False as stated: a square part of a full-rank matrix need not be invertible. The landmarks' likelihoods must
        span the homogeneous polynomials of degree t.
    - item: Corollary 6
      says: With the labelled documents as their own landmarks, the task is kernel regression.
      result: theory.corollary_6
      see: [ssl/contrastive.html#self-reference]
      erratum: G is a kernel only if f is trained on pairs of whole documents. Inside the sum, read xᵢ for x.
  synthetic:
    - item: Figure 1
      says: In a group of four CTM topics, pairs rise together and two topics share words.
      got: We draw our own, from our reconstruction of the generator.
      see: [ssl/topic_models.html#the-paper-s-models-at-full-size]
    - item: Table 1, error
      says: After 200 epochs, the networks' total variation from the posterior mean is 0.015 to 0.136.
      result: synthetic.table_1_error
      see: [ssl/synthetic.html#table-1]
      erratum: For Pure at α = 3, the same error has ± 0.0076 here and ± 0.0070 in Table C.1.
    - item: Table 1, major topics
      says: The network recovers 83% to 100% of the major topics.
      result: synthetic.table_1_major
      see: [ssl/synthetic.html#table-1]
    - item: Table 2, error
      says: The error of inference under each wrong prior, at α = 1.
      result: synthetic.table_2_error
      see: [ssl/synthetic.html#wrong-priors-tables-2-and-c-1]
    - item: Table 2, major topics
      says: The major topics that inference recovers under each prior, at α = 1.
      result: synthetic.table_2_major
      see: [ssl/synthetic.html#major-topics-tables-c-2-and-c-3]
    - item: Figure C.1
      says: Examples of PAM's topic proportions.
      got: We draw our own, from our reconstruction of the generator.
      see: [ssl/topic_models.html#the-paper-s-models-at-full-size]
    - item: Figure C.2
      says: >-
        On CTM and PAM documents, the top four topics overlap the true ones by over 66%, and the top six by over 62%.
      result: synthetic.figure_c2
      see: [ssl/synthetic.html#major-topics-tables-c-2-and-c-3]
    - item: Table C.1, Pure and LDA documents
      says: The error of inference under each wrong prior, at five values of α.
      result: synthetic.table_c1_uncorrelated
      see: [ssl/synthetic.html#wrong-priors-tables-2-and-c-1]
    - item: Table C.1, CTM and PAM documents
      says: The same, on documents with correlated topics.
      result: synthetic.table_c1_correlated
      see: [ssl/synthetic.html#wrong-priors-tables-2-and-c-1]
    - item: Table C.1, few documents
      says: The network's error from only 120,000 training documents.
      result: synthetic.table_c1_few_documents
      see: [ssl/synthetic.html#less-training-and-fewer-documents]
    - item: Table C.2
      says: The major topics that MCMC recovers under each prior, at five values of α.
      result: synthetic.table_c2
      see: [ssl/synthetic.html#major-topics-tables-c-2-and-c-3]
    - item: Table C.3
      says: The same under variational inference, on 200 documents.
      result: synthetic.table_c3
      see: [ssl/synthetic.html#major-topics-tables-c-2-and-c-3]
    - item: Table C.4
      says: The error after an eighth, a quarter, a half and all of the training.
      result: synthetic.table_c4
      see: [ssl/synthetic.html#less-training-and-fewer-documents]
      erratum_from: synthetic.table_c4_erratum
    - item: Figure C.3
      says: The attention network's architecture.
      got: We implement and draw it from its description.
      see: [ssl/ablations.html#the-paper-s-networks-and-recipe]
    - item: Table C.5
      says: On LDA documents, six fully connected layers fail without residual connections.
      result: ablations.table_c5
      see: [ssl/ablations.html#tables-c-5-to-c-8]
    - item: Table C.6
      says: On CTM documents, fully connected networks do poorly at any depth.
      result: ablations.table_c6
      see: [ssl/ablations.html#tables-c-5-to-c-8]
    - item: Table C.7
      says: The transformer's error on CTM documents, by depth and width.
      result: ablations.table_c7
      see: [ssl/ablations.html#tables-c-5-to-c-8]
    - item: Table C.8
      says: A width of 2,048 is worse than 768 or 1,024.
      result: ablations.table_c8
      see: [ssl/ablations.html#tables-c-5-to-c-8]
    - item: Figure C.4
      says: κ(A†) is small for every topic matrix used. Our copy lacks the values.
      result: theory.figure_c4
      see: [ssl/reconstruction.html#how-loose-is-the-bound-at-the-paper-s-size]
    - item: Figure C.5
      says: On PAM documents, the network's estimates are better than the LDA prior's.
      result: synthetic.figure_c5
      see: [ssl/synthetic.html#wrong-priors-tables-2-and-c-1]
  real:
    - item: It beats bags of words
      says: On AG News, reconstruction gives a better representation than word counts, above all with few labels.
      result: ag_news.beats_bags_of_words
      see: [ssl/ag_news.html#figure-2]
    - item: It beats word2vec
      says: It is also better than word2vec, by a small margin.
      result: ag_news.beats_word2vec
      see: [ssl/ag_news.html#figure-2]
    - item: Section 6, reconstruction
      says: With 4,000 labels it reaches 87.1%.
      result: ag_news.reconstruction
      see: [ssl/ag_news.html#figure-2]
      erratum: Appendix D.1 gives the test set 19,000 texts in each class. It has 1,900.
    - item: Section 6, contrastive
      says: Its rerun of Tosh et al.'s contrastive method reaches 86%, against their 87.5%.
      result: ag_news.contrastive
      see: [ssl/ag_news.html#figure-2]
    - item: Figure 2
      says: The paper's own recipe lies above both baselines. Our copy lacks the curves.
      result: ag_news.figure_2
      see: [ssl/ag_news.html#figure-2]
    - item: Table D.1
      says: >-
        A softmax of the second-to-last layer scores 86.2% to 87.1%, and the prediction times word2vec 84.5% to 85.1%.
      result: ag_news.table_d1
      see: [ssl/ag_news.html#table-d-1-and-figure-d-1]
    - item: Figure D.1
      says: Wider networks give better representations. Our copy lacks the values.
      result: ag_news.figure_d1
      see: [ssl/ag_news.html#table-d-1-and-figure-d-1]

kdstm:
  experiments:
    - item: Figure 2
      says: Five labels per class and nothing pretrained give a good classifier. Our copy lacks the values.
      result: kdstm_experiments.figure_2
      see: [kdstm/experiments.html#figure-2-the-comparison]
      erratum: Accuracy and micro F1, reported as two measures, are one number when each text has one class.
    - item: It beats Labeled LDA
      says: KDSTM is significantly better than supervised topic models in accuracy, F1 and AUC, on all three corpora.
      result: kdstm_experiments.beats_labeled_lda
      see: [kdstm/experiments.html#figure-2-the-comparison]
    - item: It beats TAM
      says: The same claim, for the other supervised topic model.
      result: kdstm_experiments.beats_tam
      see: [kdstm/experiments.html#figure-2-the-comparison]
    - item: It matches WeSTClass
      says: KDSTM is about as accurate as WeSTClass overall, and more accurate on AG News.
      result: kdstm_experiments.matches_westclass
      see: [kdstm/experiments.html#figure-2-the-comparison]
    - item: Distillation helps
      says: Distillation raises all three measures, though less on the small 20News.
      result: kdstm_experiments.distillation_helps
      see: [kdstm/experiments.html#figure-2-the-comparison]
    - item: It is more robust
      says: KDSTM is more robust than supervised topic models. The paper gives no measure of this.
      result: kdstm_experiments.more_robust
      see: [kdstm/experiments.html#seeds-and-topics]
    - item: It varies on DBLP
      says: KDSTM has high variance on DBLP's short titles.
      result: kdstm_experiments.varies_on_dblp
      see: [kdstm/experiments.html#seeds-and-topics]
    - item: Four times as fast
      says: KDSTM trains four times as fast as WeSTClass, on average.
      result: kdstm_experiments.four_times_as_fast
      see: [kdstm/experiments.html#table-2-training-time]
      erratum_from: kdstm_experiments.speed_erratum
    - item: Table 2
      says: KDSTM trains faster than TAM on each corpus, and stages 2 and 3 take under half of its time.
      result: kdstm_experiments.table_2
      see: [kdstm/experiments.html#table-2-training-time]
    - item: Table 3, DBLP
      says: The sizes of its four classes.
      result: kdstm_experiments.table_3_dblp
      see: [kdstm/experiments.html#table-3-the-corpora]
      erratum_from: kdstm_experiments.dblp_erratum
    - item: Table 3, the others
      says: AG News has 120,000 texts, and 20News 2,902.
      result: kdstm_experiments.table_3_others
      see: [kdstm/experiments.html#table-3-the-corpora]
    - item: Tuning τ helps
      says: KDSTM improves further if τ is tuned.
      result: kdstm_experiments.tuning_helps
      see: [kdstm/experiments.html#figure-3-the-scale]
      erratum: For this it cites Table 3, which lists the corpora.
    - item: Figure 3
      says: As the “scale” grows, accuracy and F1 rise and AUC falls. Our copy lacks the values.
      result: kdstm_experiments.figure_3
      see: [kdstm/experiments.html#figure-3-the-scale]
      erratum: The scale is never defined.
  method:
    - item: Equation 1
      says: The Sinkhorn distance is the least transport cost, less the entropy over λ, among positive plans.
      result: kdstm_method.equation_1
      see: [kdstm/building_blocks.html#optimal-transport]
      erratum: >-
        The value can be negative, so it is no distance. Without the entropy term, plans must be allowed zeros. The
        two vectors of ones should have lengths n and m.
    - item: Equation 2
      says: Distillation uses a softmax with a temperature.
      got: It is the standard definition.
      see: [kdstm/building_blocks.html#distillation]
      erratum: The indices are missing, and the text calls τ “t”.
    - item: Equation 3
      says: The student minimises its cross-entropy against the teacher.
      got: It is the standard definition.
      see: [kdstm/building_blocks.html#distillation]
    - item: Equation 4
      says: Optimal transport with a “high entropy λ” gives each class a topic of its own.
      result: kdstm_method.equation_4
      see: [kdstm/building_blocks.html#optimal-transport]
      erratum: >-
        A large λ means low entropy. U(|T|, |G|) passes counts where row and column sums belong. With spare topics, a
        class is spread over several.
    - item: Equation 5
      says: The teacher is a softmax over each class's most similar labelled text.
      got: Implemented as printed, and scored as a classifier of its own.
      see: [kdstm/building_blocks.html#distillation]
    - item: Equation 6
      says: The distillation loss pulls a text's topics towards the teacher, for classes above a threshold.
      result: kdstm_method.equation_6
      see: [kdstm/building_blocks.html#distillation]
      erratum: It takes the logarithm of the whole vector φ(x), where it needs the class's own topic.
    - item: Figure 1
      says: The architecture, with four losses added over three stages.
      got: '`KDSTM` implements it from the text.'
      see: [kdstm/method.html#stage-1-topics-without-labels]
      erratum: >-
        All three stages print the distillation loss where they mean the KL divergence. A sample from the sphere has
        negative entries, so it needs a softmax before it can be topic proportions.
    - item: Table 1
      says: The notation.
      got: Our [notation page](notation.md) sets it beside the other paper's.
      see: [kdstm/method.html#stage-1-topics-without-labels]
      erratum: It swaps α and β, which is harmless since both are 10.
    - item: Appendix C, density
      says: The von Mises-Fisher density.
      result: kdstm_method.appendix_c_density
      see: [kdstm/building_blocks.html#a-distribution-on-the-sphere]
      erratum: Delete “+ log 2” from the normaliser. The dimension M is once called D.
    - item: Appendix C, divergence
      says: Its KL divergence from the uniform distribution.
      result: kdstm_method.appendix_c_divergence
      see: [kdstm/building_blocks.html#a-distribution-on-the-sphere]
      erratum: The last term is −log Γ(M/2). The slip is a constant, and zero at the paper's four classes.
