"""Publications and manuals that several entries cite."""

BARTLETT = (
    "Bartlett, Jordan and McAuliffe (2006), Convexity, classification, and risk bounds, "
    "Journal of the American Statistical Association 101(473)"
)
DEEKS = "Deeks and Altman (2004), Diagnostic tests 4: likelihood ratios, BMJ 329(7458)"
FAWCETT = "Fawcett (2006), An introduction to ROC analysis, Pattern Recognition Letters 27(8)"
FRIEDMAN = (
    "Friedman, Hastie and Tibshirani (2000), Additive logistic regression: "
    "a statistical view of boosting, Annals of Statistics 28(2)"
)
GNEITING = (
    "Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation, "
    "Journal of the American Statistical Association 102(477)"
)
HYNDMAN = (
    "Hyndman and Koehler (2006), Another look at measures of forecast accuracy, "
    "International Journal of Forecasting 22(4)"
)
JORGENSEN = "Jørgensen (1997), The Theory of Dispersion Models, Chapman and Hall"
KOENKER = (
    "Koenker and Machado (1999), Goodness of fit and related inference processes for quantile "
    "regression, Journal of the American Statistical Association 94(448)"
)
LOSSFUNCTIONS = "The manual of LossFunctions.jl, under the same name"
MLR3 = "The manual of mlr3measures"
POWERS = (
    "Powers (2011), Evaluation: from precision, recall and F-measure to ROC, informedness, "
    "markedness and correlation, Journal of Machine Learning Technologies 2(1)"
)
SKLEARN = "The user guide of scikit-learn, Metrics and scoring"
SKLEARN_DEVIANCE = f"{SKLEARN}: half the Tweedie deviance, without its terms in the truth alone"
YARDSTICK = "The manual of yardstick"
ZHANG = (
    "Zhang (1997), Parameter estimation techniques: a tutorial with application to conic fitting, "
    "Image and Vision Computing 15(1)"
)
