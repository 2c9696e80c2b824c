"""What signatures do not show of a library's changes. build_library_tables.py adds the rest.

A function is given by a pattern for its library and its own name, as in `sklearn KFold`. Arguments
are given as code, where `numpy:float32` stands for that name of NumPy.
"""

# Where a function lost the first parameter and gained the second, these mean the same.
RENAMED = """
    affinity:metric base_estimator:estimator eigvals:subset_by_index
    filter:filter_name fit_params:params
    h_range:harmonics inplace:in_place interpolation:method iter:epochs iterations:num_iter
    max_iter:max_num_iter max_iterations:max_num_iter mode:method moment:order n_iter:max_iter
    neighbourhood:neighborhood normed:density output:out selem:footprint size:vector_size
    skip_footer:skipfooter sparse:sparse_output store_cv_values:store_cv_results tol:rtol
    visualise:visualize flatten:as_gray
"""
# Parameters that an old function took from its `**kwargs`.
HIDDEN = {"gensim Doc2Vec": "size iter"}
# Lost parameters that the start-up call takes.
RESTORED = {
    "pandas read_(csv|table)": "prefix squeeze",
    "scipy sqrtm": "blocksize disp",
    "sklearn log_loss": "eps",
}
# A lost parameter that had no bearing on the result.
IDLE = """
    behaviour bias ddof fix_imports mono n_jobs precompute_distances presort verbose warn_bad_lines
"""
# By function and parameter, the arguments that stand for an old value. None are needed for some.
VALUES = {
    ("skimage .*", "multichannel"): {"True": "channel_axis=-1", "False": "channel_axis=None"},
    ("skimage .*", "neighbors"): {"4": "connectivity=1", "8": "connectivity=2"},
    ("pandas read_.*", "error_bad_lines"): {"False": "on_bad_lines='warn'"},
    ("scipy solve", "sym_pos"): {"True": "assume_a='pos'"},
    ("librosa mel", "norm"): {"1": "norm='slaney'"},
    ("scipy .*|librosa .*", "window"): {"'hanning'": "window='hann'"},
    ("sklearn .*Forest.*|sklearn .*Tree.*", "max_features"): {"'auto'": ""},
    ("sklearn .*Regressor", "criterion"): {
        "'mse'": "criterion='squared_error'",
        "'mae'": "criterion='absolute_error'",
    },
    ("sklearn (SGD|GradientBoosting).*", "loss"): {
        **dict.fromkeys(["'log'", "'deviance'"], "loss='log_loss'"),
        **dict.fromkeys(["'ls'", "'squared_loss'"], "loss='squared_error'"),
        "'lad'": "loss='absolute_error'",
    },
    ("sklearn (Logistic|SGD).*", "penalty"): {"'none'": "penalty=None"},
    ("sklearn make_scorer", "needs_proba"): {
        "True": "response_method='predict_proba'",
        "False": "",
    },
    ("sklearn make_scorer", "needs_threshold"): {
        "True": "response_method=('decision_function', 'predict_proba')",
        "False": "",
    },
    ("sklearn KMeans", "algorithm"): {"'auto'": "", "'full'": "algorithm='lloyd'"},
    ("sklearn GridSearchCV|sklearn RandomizedSearchCV", "iid"): {"False": ""},
}
# Where the default of such a parameter has changed, the old one is written into the call.
MATTERING = {
    "librosa": "pad_mode dtype",
    "scipy": "atol btol maxiter",
    "skimage": "bg_label threshold threshold_rel",
    "sklearn": "batch_size dual eps init learning_rate n_init random_state strategy subsample tol",
}
# Old defaults that the old signatures hide.
DEFAULTS = {
    "librosa (melspectrogram|mfcc|spectral_.*|poly_features|chroma_stft)": "pad_mode='reflect'",
    "numpy (loadtxt|genfromtxt)": "encoding='bytes'",
    "scipy mode": "keepdims=True",
    "skimage slic": "start_label=0",
    "sklearn (Random|Extra)(Forest|Trees).*": "n_estimators=10",
    "sklearn (Group)?KFold|sklearn TimeSeriesSplit": "n_splits=3",
    "sklearn (cross_val.*|GridSearchCV|RandomizedSearchCV|\\w+_curve|Logistic.*CV|RFECV)": "cv=3",
    "sklearn (Nu)?SV[CR]|sklearn OneClassSVM": "gamma='auto'",
    "sklearn LogisticRegression": "solver='liblinear' multi_class='ovr'",
    "sklearn LogisticRegressionCV": "multi_class='ovr'",
    "sklearn normalized_mutual_info_score": "average_method='geometric'",
    "sklearn adjusted_mutual_info_score": "average_method='max'",
}
# A default matters only to a call that has one of these arguments, or with `!` has none of them.
ONLY_WITH = {
    "encoding": "converters dtype=None",
    "gamma": "! kernel='linear' kernel='precomputed'",
    "multi_class": "solver",
    "pad_mode": "! S center=False",
}
# It was ignored unless the other was true, and is now refused.
NEEDS = {"sklearn (Stratified)?KFold": {"random_state": "shuffle"}}
# What no argument restores. Each is said of a call that has the argument, with the fix.
NOTES = {
    "sklearn (MiniBatch)?KMeans|sklearn k_means": (
        "random_state",
        "A seed now gives other starting centres, so the clusters may differ.",
        "Pass the old run's centres as `init` if you need those clusters.",
    ),
    "sklearn cross_val.*|sklearn GridSearchCV|sklearn RandomizedSearchCV": (
        "",
        "For a classifier, a number as `cv` now gives other folds.",
        "For the old ones, pass `StratifiedKFold(n)` of `tfmigrate_compat.old_sklearn`.",
    ),
}
