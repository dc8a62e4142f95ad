"""Prepare, fit, backtest, calibrate and forecast; comparisons; a forecast's stored run."""
