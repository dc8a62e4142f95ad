"""The way of `forecast`: plan, fit, backtest, calibrate and forecast, a part at a time."""
