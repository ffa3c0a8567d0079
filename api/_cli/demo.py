"""``lossary demo``: two weighted evaluations on data that come with scikit-learn."""

import numpy as np

import lossary as lo


def demo() -> None:
    """Run a first weighted evaluation on bundled data."""
    from sklearn.datasets import load_breast_cancer, load_diabetes
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    cancer = load_breast_cancer()
    diagnosis = cancer.target_names[cancer.target]
    print("Breast cancer: is a tumour malignant? A malignant case counts three times.\n")
    classified = lo.evaluate(
        make_pipeline(StandardScaler(), LogisticRegression()),
        cancer.data,
        diagnosis,
        resampling=lo.StratifiedCV(nfolds=5, rng=1),
        measure=[lo.ZeroOneLoss(), lo.L1HingeLoss(), lo.SigmoidLoss(), "log_loss", "auc", "recall"],
        weights=np.where(diagnosis == "malignant", 3, 1),
        positive="malignant",
    )
    print(classified)

    diabetes = load_diabetes(scaled=False)
    age = diabetes.data[:, diabetes.feature_names.index("age")]
    print("\n\nDiabetes: how far will it have progressed in a year? Patients count by their age.\n")
    regressed = lo.evaluate(
        make_pipeline(StandardScaler(), Ridge()),
        diabetes.data,
        diabetes.target,
        resampling=lo.CV(nfolds=5, rng=1),
        measure=["mae", "rms", "r2"],
        weights=age,
        fit_weights=True,
    )
    print(regressed)

    print(
        "\n\nNext, look a measure up, or evaluate a model on a file of your own:\n\n"
        "  lossary info L1HingeLoss\n"
        "  lossary evaluate FILE --target COLUMN --model sklearn.linear_model.Ridge -m rms"
    )
