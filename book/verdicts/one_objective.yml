# One Objective for All Models. paperlib/publish/verdicts.py has the fields and rules, and evidence.py the
# functions. A sentence under `got` gives numbers and leaves the judging to the rule.
names:
  grid: "['prior', 'alpha']"
  by_method: grid + ['method']
  priors: "['lda', 'ctm', 'pam']"
  mixture: runs('ssl/synthetic', profile='cpu', architecture='mixture', documents=0)
  error: cells(mixture, 'network error', grid)
  major: cells(mixture, 'network major', grid)
  their_error: printed('one_objective', grid, table='1', measure='error')
  their_major: printed('one_objective', grid, table='1', measure='major')
  table_1: versus(error, their_error)
  table_1_major: versus(major, their_major)
  unclipped: versus(cells(mixture, 'unclipped error', grid), their_error)
  training_seconds: cells(mixture, 'training CPU seconds', grid).value
  their_networks: runs('ssl/synthetic', profile=size, architecture=['residual', 'attention'], documents=0)
  rerun: versus(cells(their_networks, 'network error', grid), their_error)
  fixed: runs('ssl/synthetic', profile='cpu', architecture='mixture', documents=120000)
  fixed_error: >-
    versus(cells(fixed, 'network error', grid), printed('one_objective', grid, table='C.1', method='network 120K'))
  shares: "{25: 'error at 1/8', 50: 'error at 1/4', 100: 'error at 1/2', 200: 'network error'}"
  table_c4: >-
    versus(cells(mixture, '%s', grid, epochs=shares), printed('one_objective', grid + ['epochs'], table='C.4'))
  printed_twice: versus(printed('one_objective', grid, table='C.4', epochs=200), their_error)
  trend: versus(error.query('alpha == 9').drop(columns='alpha'), error.query('alpha == 1'))

  wrong_error: cells(mixture, '%s error', grid, method=priors).query('prior != method')
  against_wrong: versus(error, wrong_error)
  against_aligned: versus(error, cells(mixture, 'aligned error', grid))
  their_wrong: printed('one_objective', by_method, table='C.1', method=priors)
  c1_given: versus(wrong_error, their_wrong.query('prior in ["pure", "lda"]'))
  c1_guessed: versus(wrong_error, their_wrong.query('prior in ["ctm", "pam"]'))
  table_2: versus(wrong_error, their_wrong.query('alpha == 1'))
  assumed_major: cells(mixture, '%s major', grid, method=priors)
  their_assumed: printed('one_objective', by_method, table='C.2', method=priors)
  table_c2: versus(assumed_major, their_assumed)
  t2_major: versus(assumed_major, their_assumed.query('alpha == 1'))
  table_c3: >-
    versus(cells(mixture, '%s vi major', grid, method=priors),
           printed('one_objective', by_method, table='C.3', method=priors))
  against_right: versus(major, assumed_major.query('prior == method'))
  their_lag: -versus(their_major, their_assumed.query('prior == method')).gap.min()
  over_lda: gain(mixture, 'network major by document', 'lda major by document', grid).query('prior in ["ctm", "pam"]')
  over_pam: gain(mixture, 'network major by document', 'pam major by document', grid).query('prior == "ctm" and alpha == 1')
  over_ctm: gain(mixture, 'network major by document', 'ctm major by document', grid).query('prior == "pam" and alpha == 1')
  top_4: versus(cells(mixture, 'top 4', grid).query('prior in ["ctm", "pam"]'), 0.66)
  top_6: versus(cells(mixture, 'top 6', grid).query('prior in ["ctm", "pam"]'), 0.62)
  figure_c5: against_wrong.query('prior == "pam" and method == "lda"')
  kappas: runs('ssl/reconstruction', metric=['kappa, Pure and LDA', 'kappa, CTM and PAM']).value

  design: grid + ['method', 'depth', 'width']
  ablated: cells(runs('ssl/ablations', profile=size).eval('method = layers'), 'error', design)
  c5: versus(ablated, printed('one_objective', design, table='C.5'))
  c6: versus(ablated, printed('one_objective', design, table='C.6'))
  c7: versus(ablated, printed('one_objective', design, table='C.7'))
  c8: versus(ablated, printed('one_objective', design, table='C.8'))
  skips: >-
    versus(ablated.query('prior == "lda" and depth == 6 and method == "residual"').drop(columns='method'),
           ablated.query('method == "plain"'))
  connected: "'prior == \"ctm\" and alpha == 1 and method != \"attention\"'"
  attending: "'prior == \"ctm\" and alpha == 1 and method == \"attention\"'"

  news: runs('ssl/ag_news', corpus='ag_news', profile='cpu', seed=0, epochs=0, width=4096, depth=3)
  test_rows: cells(runs('ssl/ag_news', corpus='ag_news'), 'test rows').value.max()
  curves: split(news, '(?P<metric>.+) at (?P<labels>40|120|400|1200)')
  over_counts: gain(curves, 'reconstruction', 'bag of words', ['labels'])
  over_vectors: gain(curves, 'reconstruction', 'word2vec', ['labels'])
  over_counts_4000: gain_by_row(news, 'reconstruction', 'bag of words', test_rows)
  over_vectors_4000: gain_by_row(news, 'reconstruction', 'word2vec', test_rows)
  longer_news: >-
    runs('ssl/ag_news', corpus='ag_news', profile='cpu', seed=0).query('method == "reconstruction" and epochs == 0
    or method == "word2vec" and epochs == 15')
  over_longer_vectors: gain_by_row(longer_news, 'reconstruction', 'word2vec', test_rows)
  reconstructed: >-
    versus(binomial(cells(news, 'reconstruction at 4000'), test_rows),
           printed('one_objective', table='6', method='reconstruction'))
  contrasted: >-
    versus(binomial(cells(news, 'contrastive %s at 4000', kind=['direct', 'landmark']), test_rows),
           printed('one_objective', table='6', method='contrastive'))
  sized_news: runs('ssl/ag_news', corpus='ag_news', profile=size, seed=0, epochs=0)
  recipe: sized_news.query('width == 4096 and depth == 3')
  recipe_over_counts: gain_by_row(recipe, 'paper recipe', 'bag of words', test_rows)
  recipe_over_vectors: gain_by_row(recipe, 'paper recipe', 'word2vec', test_rows)
  ways: "{'softmax+second2last layer': 'paper recipe', 'word2vec+last layer': 'paper recipe, word2vec'}"
  extracted: binomial(cells(sized_news.query('width == 4096'), '%s at 4000', ['depth'], method=ways), test_rows)
  d1: versus(extracted, printed('one_objective', ['depth', 'method'], table='D.1'))
  by_width: cells(sized_news, 'paper recipe at 4000', ['width', 'depth'])
  widening: versus(by_width.query('width == 4096').drop(columns='width'), by_width.query('width == 2048'))

claims:
  - item: Both objectives recover the posterior
    says: Reconstruction and contrastive learning both recover posterior information, whatever the topic model.
    got: >-
      On tiny models with exact posteriors, the largest error is {check('Theorem 3').error.max():.0e} for
      reconstruction and {check('Theorem 5, corrected').error.max():.0e} for contrastive learning, given landmarks
      that span. Theorems 3 and 5 below have the conditions.
    see: ssl/contrastive.py#the-corrected-theorem
    holds: [Theorem 3, "Theorem 5, corrected"]
    as_printed: ["Theorem 5 as printed, t = 1"]
  - item: It matches the right prior
    says: The network finds a document's major topics about as well as inference under the true prior.
    got: >-
      Our network trails the true prior by at most {-100 * against_right.gap.min():.2f} points in
      {against_right | length} cells. We allow what the paper's own network trails by, {100 * their_lag:.2f} points.
    see: ssl/synthetic.py#major-topics-tables-c2-and-c3
    claim: against_right.gap >= -their_lag
    cases: 15
  - item: It beats a wrong prior
    says: The network is closer to the true posterior than inference under a misspecified model.
    got: >-
      Against the paper's wrong priors, our network's error is lower in {against_wrong.lower} cells. Against a
      wrong family that is given the true pairs of topics, which the paper does not try, it is lower in
      {against_aligned.lower} and higher in {against_aligned.higher}. The corrected claim covers only the former.
    see: ssl/synthetic.py#wrong-priors-tables-2-and-c1
    claim: against_wrong.lower, against_aligned.lower
    weaker: against_wrong.lower
    cases: 55
  - item: “Significantly better” major topics
    says: At α = 1, on CTM and PAM documents, the network recovers major topics significantly better than wrong priors.
    got: >-
      By paired intervals, our network's gain over the LDA prior is significant in
      {over_lda.query('alpha == 1').higher} cells, and in {over_lda.query('alpha > 1').higher} at larger α. Its gain
      over the prior with crossed pairs is {100 * over_pam.value.max():.0f} points on CTM documents and
      {100 * over_ctm.value.max():.0f} on PAM's. How these documents' topics share words is our guess.
    see: ssl/synthetic.py#major-topics-tables-c2-and-c3
    claim: over_lda.query('alpha == 1').higher, over_pam.higher, over_ctm.higher
    cases: 4
    erratum: >-
      No test is given. On CTM documents the printed intervals of the network and the LDA prior overlap:
      0.9175 ± 0.0275 and 0.8850 ± 0.0344.
  - item: Overlap makes it harder
    says: The error grows with α, which makes the topics more alike.
    got: Our network's error is higher at α = 9 than at α = 1 for {trend.higher} priors.
    see: ssl/synthetic.py#table-1
    claim: trend.higher
    cases: 4
  - item: Correlated topics need attention
    says: Fully connected networks do poorly on CTM and PAM documents, where a transformer does best.
    got: >-
      On CTM documents at α = 1, the best error is {ablated.query(attending).value.min():.3f} with attention and
      {ablated.query(connected).value.min():.3f} without.
    reduced: At 1/32 of the width and a few epochs, our transformers see too few documents to settle this.
    see: ssl/ablations.py#tables-c5-to-c8
    claim: ablated.query(attending).value.min() < ablated.query(connected).value.min()

theory:
  - item: Definition 1
    says: A topic model draws proportions w from a prior, and then each word from the mixture Aw.
    got: "`TopicModel` implements it, for the paper's four priors or your own."
    see: ssl/topic_models.py#one-recipe-for-every-topic-model
  - item: Definition 2
    says: Topic inference finds the posterior of w, given a document, the topics and the prior.
    got: We compute it exactly on tiny models, and by sampling at the paper's size.
    see: ssl/topic_models.py#the-posterior-exactly
  - item: Equation 1
    says: The reconstruction loss is the cross-entropy of t hidden words. The experiments average single-word losses.
    got: Averaging moves the minimiser by {check('Averaging three single-word losses keeps the minimiser').error.max():.0e}.
    see: ssl/reconstruction.py#the-minimiser-is-the-word-posterior
    holds: [Averaging three single-word losses keeps the minimiser]
  - item: Lemma A.2
    says: The best predictor of one hidden word is that word's posterior.
    got: Numerical minimisation finds it to within {check('Lemma A.2').error.max():.0e}.
    see: ssl/reconstruction.py#the-minimiser-is-the-word-posterior
    holds: [Lemma A.2]
    controls: ["Control: absolute loss in place of cross-entropy"]
  - item: Lemma A.3
    says: The same holds for t hidden words.
    got: For t = 2 and 3, numerical minimisation finds it to within {check('Lemma A.3').error.max():.0e}.
    see: ssl/reconstruction.py#the-minimiser-is-the-word-posterior
    holds: [Lemma A.3]
  - item: Theorem 1
    says: Informally, in any topic model, posterior moments up to degree t are linear in the best predictor.
    got: >-
      With linearly dependent topics the best linear fit is off by
      {check('Theorem 1 as printed, with rank below K').error.max():.2f}. With independent ones this is Theorem 3.
    see: ssl/reconstruction.py#posterior-moments-are-linear-in-the-prediction
    holds: [Theorem 3]
    as_printed: ["Theorem 1 as printed, with rank below K"]
    erratum: The informal statement omits that A must have rank K.
  - item: Theorem A.1
    says: If A has rank K, the posterior mean is linear in the best predictor of one word.
    got: The read-out's largest error is {check('Theorem A.1').error.max():.0e}.
    see: ssl/reconstruction.py#posterior-moments-are-linear-in-the-prediction
    holds: [Theorem A.1]
    controls: ["Control: degree 2 from t = 1, under LDA"]
  - item: Theorem 3
    says: If A has rank K, the posterior mean of any polynomial of degree t is linear in the best predictor of t words.
    got: One read-out serves four priors, with a largest error of {check('Theorem 3').error.max():.0e} for t = 1 to 3.
    see: ssl/reconstruction.py#posterior-moments-are-linear-in-the-prediction
    holds: [Theorem 3, Theorem 3 with the numerically minimised f]
    controls: ["Control: degree 3 from t = 2, under LDA"]
    erratum: The proof once indexes A by a word of x where it means the hidden word yᵢ.
  - item: Two words give the variance
    says: Predicting two words suffices for the posterior variance.
    got: >-
      Two linear read-outs give it to within {check('The variance from two read-outs').error.max():.0e}, once one of
      them is squared. It is not itself linear in the prediction.
    see: ssl/reconstruction.py#posterior-moments-are-linear-in-the-prediction
    holds: [The variance from two read-outs]
  - item: Definition 3
    says: The condition number κ(B) is the least ℓ₁ stretch of a vector, and equals the largest column norm.
    got: >-
      On our examples, the column norm differs from the least stretch by up to
      {check('Definition 3 as printed, with min').error.max():.1f}. Its difference from the greatest stretch is
      {check('Definition 3 with max').error.max():.0g}.
    see: ssl/reconstruction.py#the-condition-number
    holds: [Definition 3 with max, κ(B ⊗ B) = κ(B)²]
    as_printed: ["Definition 3 as printed, with min"]
    erratum: Read max for min. As printed, κ(A†) is zero whenever there are more words than topics.
  - item: Lemma A.4
    says: An excess loss of ε moves Bp by at most κ(B)√(2ε).
    got: With Definition 3 corrected, random cases reach {check('Lemma A.4').error.max():.2f} of the bound.
    see: ssl/reconstruction.py#the-condition-number
    holds: [Lemma A.4, The excess loss is KL(p* ‖ p)]
    controls: ["Control: Lemma A.4 without its factor κ"]
    as_printed: ["The excess loss as KL(p ‖ p*), as printed", "Definition 3 as printed, with min"]
    erratum: The proof's first line has the arguments of the KL divergence the wrong way round.
  - item: Theorem 4
    says: A predictor within ε of the best has a mean squared read-out error of at most 2‖β‖²κ²ᵗε.
    got: >-
      Random cases reach {check('Theorem 4').error.max():.2f} of the bound, and
      {check('Theorem 4, sharpened').error.max():.3f} of a sharper one. At the paper's size the printed bound is at least
      {check('The printed bound within a factor of 1,000').error.min():,.0f} times the error of our noisy predictors.
    see: ssl/reconstruction.py#an-imperfect-predictor
    holds: [Theorem 4, "Theorem 4, sharpened"]
    controls: ["Control: Theorem 4 with rank below K", "Control: Theorem 4 with degree above t"]
    as_printed: [Theorem 4's per-document step, "Definition 3 as printed, with min"]
    erratum: >-
      The proof applies the average ε to every document, which is false; use each document's own. The “O(ε) error”
      is a squared one. The remark that ‖β‖²κ²ᵗ is ‖θ‖² is false too.
  - item: Equation 2
    says: A false pair takes its second document from other proportions, “so that w ≠ w′”.
    got: >-
      Enforcing that leaves a residual of {check('Equation 2 with w′ ≠ w').error.max():.2f}. An independent w′ leaves
      {check('Equation 2 with an independent w′').error.max():.0e}.
    see: ssl/contrastive.py#the-optimal-odds
    holds: [Equation 2 with an independent w′]
    as_printed: [Equation 2 with w′ ≠ w]
    erratum: w′ must be independent of w, and under the pure prior it then often equals w.
  - item: Equation 3 and Lemma B.1
    says: At the contrastive minimum, g = f / (1 − f) is the odds of a true pair.
    got: Numerical minimisation finds them to within {check('Lemma B.1').error.max():.0e}.
    see: ssl/contrastive.py#the-optimal-odds
    holds: [Lemma B.1, Lemma B.1 with the logistic loss]
    controls: ["Control: absolute loss"]
  - item: Theorem 2
    says: Informally, in any topic model, the contrastive minimiser and enough documents give the moments up to degree t.
    got: >-
      With linearly dependent topics, even every possible landmark leaves a residual of
      {check('Control: rank below K, with every landmark').error.max():.2f}. With independent ones, see Theorem 5.
    see: ssl/contrastive.py#the-corrected-theorem
    holds: ["Theorem 5, corrected"]
    as_printed: ["Control: rank below K, with every landmark"]
    erratum: The informal statement omits that A must have rank K.
  - item: Theorem 5
    says: The odds against Kᵗ different random landmarks give every moment up to degree t.
    got: >-
      Counterexamples leave residuals of {check('Theorem 5 as printed, t = 1').error.max():.2f} (t = 1) and
      {check('Theorem 5 as printed, t = 2').error.max():.2f} (t = 2). With landmarks that span, the largest error is
      {check('Theorem 5, corrected').error.max():.0e}.
    see: ssl/contrastive.py#theorem-5-is-false-as-printed
    holds: ["Theorem 5, corrected", Spanning predicts which sets of four landmarks work]
    controls: ["Control: one landmark too few", "Control: degree above t"]
    as_printed: ["Theorem 5 as printed, t = 1", "Theorem 5 as printed, t = 2"]
    erratum: >-
      False as stated: a square part of a full-rank matrix need not be invertible. The landmarks' likelihoods must
      span the homogeneous polynomials of degree t.
  - item: Corollary 6
    says: With the labelled documents as their own landmarks, the task is kernel regression.
    got: >-
      If those documents span, it predicts held-out ones to within
      {check('Corollary 6 on held-out documents').error.max():.0e}. With landmarks cut to t words, as Theorem 5 has
      them, G is asymmetric by {check('Control: symmetry with landmarks cut to one word').error.max():.1f}.
    see: ssl/contrastive.py#self-reference
    holds: [Corollary 6 on held-out documents, The minimised G is symmetric, The minimised G has no negative eigenvalue]
    controls: ["Control: Corollary 6 with too few documents"]
    as_printed: ["Control: symmetry with landmarks cut to one word"]
    erratum: G is a kernel only if f is trained on pairs of whole documents. Inside the sum, read xᵢ for x.

synthetic:
  - item: Figure 1
    says: In a group of four CTM topics, pairs rise together and two topics share words.
    got: We draw our own, from our reconstruction of the generator.
    see: ssl/topic_models.py#the-papers-models-at-full-size
  - item: Table 1, error
    says: The network's total variation from the posterior mean is {their_error.value.min():.3f} to {their_error.value.max():.3f}.
    got: >-
      Our network's is {error.value.min():.3f} to {error.value.max():.3f}. It is lower in {table_1.lower} cells, and in
      {unclipped.lower} without clipping. Its mean ratio to the paper's is {table_1.mean_ratio.max():.2f}.
    see: ssl/synthetic.py#table-1
    table: table_1
    better: lower
    erratum: For Pure at α = 3, the same error has ± 0.0076 here and ± 0.0070 in Table C.1.
  - item: Table 1, major topics
    says: The network recovers {their_major.value.min():.0%} to {their_major.value.max():.0%} of the major topics.
    got: >-
      Ours recovers {major.value.min():.0%} to {major.value.max():.0%}. It is level in {table_1_major.level} cells and
      lower in {table_1_major.lower}.
    see: ssl/synthetic.py#table-1
    table: table_1_major
    better: higher
  - item: Table 1, the paper's networks
    says: A wide residual network and a transformer reach those errors in 200 epochs.
    got: Their error is higher in {rerun.higher} cells, and {rerun.mean_ratio.max():.1f} times the paper's on average.
    reduced: We trained them far narrower, and briefly.
    see: ssl/synthetic.py#table-1
    table: rerun
    better: lower
  - item: Table 2, error
    says: The error of inference under each wrong prior, at α = 1.
    got: >-
      Ours is level in {table_2.level} cells, and differs by at most {table_2.gap.abs().max():.3f}. The paper does not
      say how CTM's and PAM's topics share words, so a gap in their columns may come from our guess.
    see: ssl/synthetic.py#wrong-priors-tables-2-and-c1
    table: table_2
  - item: Table 2, major topics
    says: The major topics that inference recovers under each prior, at α = 1.
    got: Ours is level in {t2_major.level} cells.
    see: ssl/synthetic.py#major-topics-tables-c2-and-c3
    table: t2_major
  - item: Figure C.1
    says: Examples of PAM's topic proportions.
    got: We draw our own, from our reconstruction of the generator.
    see: ssl/topic_models.py#the-papers-models-at-full-size
  - item: Figure C.2
    says: On CTM and PAM documents, the top four topics overlap the true ones by over 66%, and the top six by over 62%.
    got: >-
      Our network's lowest overlaps are {top_4.value.min():.1%} and {top_6.value.min():.1%}. Allowing for their
      intervals, the top four reach the paper's figure in {top_4.lower == false} cells, and the top six in
      {top_6.lower == false}.
    see: ssl/synthetic.py#major-topics-tables-c2-and-c3
    claim: top_4.lower == false, top_6.lower == false
    cases: 20
  - item: Table C.1, Pure and LDA documents
    says: The error of inference under each wrong prior, at five values of α.
    got: Ours is level in {c1_given.level} cells, and differs by at most {c1_given.gap.abs().max():.3f}.
    see: ssl/synthetic.py#wrong-priors-tables-2-and-c1
    table: c1_given
  - item: Table C.1, CTM and PAM documents
    says: The same, on documents with correlated topics.
    got: >-
      Ours is level in {c1_guessed.level} cells and lower in {c1_guessed.lower}, and differs by at most
      {c1_guessed.gap.abs().max():.3f}. As in Table 2, a gap may come from our guess at these topics.
    see: ssl/synthetic.py#wrong-priors-tables-2-and-c1
    table: c1_guessed
  - item: Table C.1, few documents
    says: The network's error from only 120,000 training documents.
    got: Our network's is lower in {fixed_error.lower} cells.
    see: ssl/synthetic.py#less-training-and-fewer-documents
    table: fixed_error
    better: lower
  - item: Table C.2
    says: The major topics that MCMC recovers under each prior, at five values of α.
    got: Ours is level in {table_c2.level} cells, and differs by at most {100 * table_c2.gap.abs().max():.0f} points.
    see: ssl/synthetic.py#major-topics-tables-c2-and-c3
    table: table_c2
  - item: Table C.3
    says: The same under variational inference, on 200 documents.
    got: >-
      On at most {mixture.vi_documents.max()} documents, ours is level in {table_c3.level} cells. We left out
      {table_c3.missing.max()}.
    see: ssl/synthetic.py#major-topics-tables-c2-and-c3
    table: table_c3
  - item: Table C.4
    says: The error after an eighth, a quarter, a half and all of the training.
    got: At the same shares of its own, shorter training, our network's is lower in {table_c4.lower} cells.
    see: ssl/synthetic.py#less-training-and-fewer-documents
    table: table_c4
    better: lower
    erratum: >-
      Its rows for 200 epochs should repeat Table 1, but {printed_twice.gap != 0} cells differ, by up to
      {printed_twice.gap.abs().max():.4f}.
  - item: Figure C.3
    says: The attention network's architecture.
    got: We implement and draw it from its description.
    see: ssl/ablations.py#the-papers-networks-and-recipe
  - item: Table C.5
    says: On LDA documents, six fully connected layers fail without residual connections.
    got: >-
      Residual connections lower the error of six layers at {skips.lower} widths.
      Our error is higher in {c5.higher} cells, and {c5.mean_ratio.max():.1f} times the paper's on average.
    reduced: We trained at 1/32 of the width, for a few epochs.
    see: ssl/ablations.py#tables-c5-to-c8
    table: c5
    better: lower
  - item: Table C.6
    says: On CTM documents, fully connected networks do poorly at any depth.
    got: >-
      Our errors run from {c6.value.min():.2f} to {c6.value.max():.2f}, and the paper's in the same cells from
      {c6.value_theirs.min():.2f} to {c6.value_theirs.max():.2f}.
    reduced: We trained at 1/32 of the width, for a few epochs.
    see: ssl/ablations.py#tables-c5-to-c8
    table: c6
    better: lower
  - item: Table C.7
    says: The transformer's error on CTM documents, by depth and width.
    got: >-
      Our error is higher in {c7.higher} cells, and {c7.mean_ratio.max():.1f} times the paper's on average.
    reduced: We trained at 1/32 of the width, for a few epochs.
    see: ssl/ablations.py#tables-c5-to-c8
    table: c7
    better: lower
  - item: Table C.8
    says: A width of 2,048 is worse than 768 or 1,024.
    got: >-
      Our errors are {c8.mean_ratio.max():.1f} times the paper's on average. At the widest they are
      {c8.query('width == 2048').value.mean():.2f}, and at 768 they are {c8.query('width == 768').value.mean():.2f}.
    reduced: We trained at 1/32 of the width, for a few epochs.
    see: ssl/ablations.py#tables-c5-to-c8
    table: c8
    better: lower
  - item: Figure C.4
    says: κ(A†) is small for every topic matrix used. Our copy lacks the values.
    got: Its mean over our matrices runs from {kappas.min():.0f} to {kappas.max():.0f}, by prior and α.
    see: ssl/reconstruction.py#how-loose-is-the-bound-at-the-papers-size
  - item: Figure C.5
    says: On PAM documents, the network's estimates are better than the LDA prior's.
    got: Our network's error is lower at {figure_c5.lower} values of α.
    see: ssl/synthetic.py#against-inference-under-other-priors
    claim: figure_c5.lower
    cases: 5

real:
  - item: It beats bags of words
    says: On AG News, reconstruction gives a better representation than word counts, above all with few labels.
    got: >-
      Our recipe's paired gain is {100 * over_counts_4000.value.max():+.1f} ± {100 * over_counts_4000.half_width.max():.1f}
      points at 4,000 labels. It is higher at {over_counts.higher} smaller sizes, by up to
      {100 * over_counts.value.max():.0f} points. For the paper's own recipe, see Figure 2 below.
    see: ssl/ag_news.py#figure-2
    claim: over_counts.higher, over_counts_4000.higher
    cases: 5
  - item: It beats word2vec
    says: It is also better than word2vec, by a small margin.
    got: >-
      Our recipe's paired gain is {100 * over_vectors_4000.value.max():+.1f} ± {100 * over_vectors_4000.half_width.max():.1f}
      points at 4,000 labels, and {100 * over_vectors[over_vectors.labels == '40'].value.max():+.1f} at 40. It is higher at
      {over_vectors[over_vectors.labels != '40'].higher} sizes between. The corrected claim starts at 120 labels.
      Word2vec has gensim's five epochs; with fifteen, the gain at 4,000 is
      {100 * over_longer_vectors.value.max():+.1f} ± {100 * over_longer_vectors.half_width.max():.1f}.
    see: ssl/ag_news.py#figure-2
    claim: over_vectors.higher, over_vectors_4000.higher, over_longer_vectors.higher
    weaker: over_vectors[over_vectors.labels != '40'].higher, over_vectors_4000.higher, over_longer_vectors.higher
    cases: 6
  - item: Section 6, reconstruction
    says: With 4,000 labels it reaches 87.1%.
    got: Our recipe reaches {reconstructed.value.max():.1%} ± {100 * reconstructed.half_width.max():.1f}.
    see: ssl/ag_news.py#figure-2
    table: reconstructed
    better: higher
    erratum: Appendix D.1 gives the test set 19,000 texts in each class. It has 1,900.
  - item: Section 6, contrastive
    says: Its rerun of Tosh et al.'s contrastive method reaches 86%, against their 87.5%.
    got: >-
      Our own version's two representations reach {contrasted.value.min():.1%} and {contrasted.value.max():.1%}, each
      ± {100 * contrasted.half_width.max():.1f}.
    see: ssl/ag_news.py#figure-2
    table: contrasted
    better: higher
  - item: Figure 2
    says: The paper's own recipe lies above both baselines. Our copy lacks the curves.
    got: >-
      At 4,000 labels, that recipe's paired gain is {100 * recipe_over_counts.value.max():+.1f} points over bags of words
      and {100 * recipe_over_vectors.value.max():+.1f} over word2vec.
    reduced: We trained it at 1/32 of the width, for a few of its 150 epochs.
    see: ssl/ag_news.py#figure-2
    claim: recipe_over_counts.higher, recipe_over_vectors.higher
  - item: Table D.1
    says: A softmax of the second-to-last layer scores 86.2% to 87.1%, and the prediction times word2vec 84.5% to 85.1%.
    got: >-
      At their best depths they score {extracted[extracted.method == 'softmax+second2last layer'].value.max():.1%} and
      {extracted[extracted.method == 'word2vec+last layer'].value.max():.1%}. Ours is lower in {d1.lower} cells.
    reduced: These networks are as small as Figure 2's.
    see: ssl/ag_news.py#table-d1-and-figure-d1
    table: d1
    better: higher
  - item: Figure D.1
    says: Wider networks give better representations. Our copy lacks the values.
    got: The widest scores above the narrowest at {widening.gap > 0} depths, by {100 * widening.gap.mean():+.1f} points on average.
    reduced: These networks are as small as Figure 2's.
    see: ssl/ag_news.py#table-d1-and-figure-d1
    claim: widening.gap > 0
    cases: 3
