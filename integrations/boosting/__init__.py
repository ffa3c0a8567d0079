"""Training LightGBM and XGBoost on any loss, and watching any measure."""
